#include "collector/session/session.h"

#include <signal.h>

#include "base/clock.h"
#include "base/number.h"
#include "collector/process/proc/proc.h"
#include "collector/session/describe.h"
#include "collector/session/session_state.h"

enum {
	/* A record is in its ring this long after its time, at the latest, as a rule. */
	SETTLE_NS = 10 * NS_PER_MS,
	SLICE_NS = 5 * NS_PER_MS, /* of records between two drains of the side band */
	MOST_SLICES = 64,
	CHECKPOINT_NS = 250 * NS_PER_MS, /* how often the rows so far are handed to the writer */
	/* Naps are short: a page's node and a thread's TLS can be had only while they exist. */
	BUSY_NAP_MS = 1,
	NAP_MS = 5,
	IDLE_NAP_MS = 50,
	IDLE_AFTER_NS = 200 * NS_PER_MS,
	/* A window is open for hours, and waking costs more than the samples that have come. */
	WINDOW_NAP_MS = 100,
	ENDING_NAPS = 60,
	FIRST_TURN_NS = 400 * NS_PER_MS,
};

/* Of one CPU, for all of our process: a turn waits until the last one has been paid for. */
static const double WINDOW_CPU_SHARE = 0.045;

struct error *session_create(const struct session_options *options, struct session **session)
{
	TRY_ALLOC(*session = malloc(sizeof(**session)));
	**session = (struct session){ *options, .waiter = WAITER_INIT };
	return NULL;
}

static void close_events(struct session *session)
{
	counters_close(&session->counters);
	rings_close(&session->rings);
}

/* The program's tracker learns that nobody listens. */
static void close_heap(struct session *session)
{
	if (!session->heap)
		return;
	session->had_tracker = heap_tracker_was_loaded(session->heap);
	heap_free(TAKE(session->heap));
}

/* The program runs on unobserved. */
static void let_go(struct session *session)
{
	close_events(session);
	close_heap(session);
	pipeline_free(TAKE(session->pipeline));
	size_probe_clear(&session->size_probe);
	output_close(TAKE(session->output));
	window_free(TAKE(session->window));
}

void session_free(struct session *session)
{
	if (!session)
		return;
	let_go(session);
	launch_clear(&session->launch);
	waiter_close(&session->waiter);
	cgroups_close(&session->cgroups);
	vec_free(&session->pids);
	vec_free(&session->newcomers.unknown);
	plan_clear(&session->plan);
	topology_free(session->topology);
	free(session);
}

static int nap_ms(const struct session *session, uint64_t now_ns)
{
	uint64_t nap =
		now_ns - session->active_ns < IDLE_AFTER_NS || session->heap ? NAP_MS : IDLE_NAP_MS;
	if (session->window && !session->heap)
		nap = WINDOW_NAP_MS;
	uint64_t left = (session->deadline_ns - MIN(now_ns, session->deadline_ns)) / NS_PER_MS + 1;
	return (int)MIN(session->heap_busy ? BUSY_NAP_MS : nap, left);
}

struct error *session_gather(struct session *session)
{
	TRY(rings_drain(&session->rings, true, NULL, NULL));
	if (session->heap)
		TRY(heap_poll(session->heap, &session->heap_busy));
	return rings_drain(&session->rings, false, NULL, NULL);
}

/* A burst of frees can take long to apply, and the small rings must not overflow meanwhile. */
static struct error *process_until(struct session *session, uint64_t time_ns)
{
	uint64_t from_ns = MIN(session->processed_ns, time_ns);
	uint64_t slice_ns = MAX((uint64_t)SLICE_NS, (time_ns - from_ns) / MOST_SLICES);
	for (; time_ns - from_ns >= 2 * slice_ns; from_ns += slice_ns) {
		TRY(pipeline_flush(session->pipeline, from_ns + slice_ns));
		TRY(rings_drain(&session->rings, true, NULL, NULL));
	}
	session->processed_ns = time_ns;
	return pipeline_flush(session->pipeline, time_ns);
}

static bool is_turn_due(const struct session *session, uint64_t now_ns)
{
	const struct window_options *window = &session->options.window;
	uint64_t last_ns = MAX(session->checkpoint_ns, session->started_ns);
	uint64_t age_ns = last_ns - session->started_ns, pause_ns = now_ns - last_ns;
	/* The first turns come sooner, so that there is something to see. */
	if (age_ns < window->interval_ns)
		return pause_ns >= MIN(MAX(age_ns, FIRST_TURN_NS), window->interval_ns);
	double cpu_ns = (double)(clock_process_cpu_ns() - session->turn_cpu_ns);
	double recording_ns = (double)(clock_thread_cpu_ns() - session->turn_recording_ns);
	/* If recording alone takes most of the share, fewer turns cannot save it. */
	if (recording_ns > WINDOW_CPU_SHARE / 2 * (double)pause_ns)
		cpu_ns -= recording_ns;
	return pause_ns >= window->longest_interval_ns ||
	       (pause_ns >= window->interval_ns && cpu_ns <= WINDOW_CPU_SHARE * (double)pause_ns);
}

static struct error *turn(struct session *session, uint64_t now_ns)
{
	session->checkpoint_ns = now_ns;
	session->turn_cpu_ns = clock_process_cpu_ns();
	session->turn_recording_ns = clock_thread_cpu_ns();
	return pipeline_turn(session->pipeline, session->processed_ns);
}

struct error *session_step(struct session *session, bool *done)
{
	const struct session_options *options = &session->options;
	TRY(waiter_sleep(&session->waiter, nap_ms(session, clock_monotonic_ns())));
	uint64_t now_ns = clock_monotonic_ns();
	bool command_ended = options->command && launch_has_exited(&session->launch);
	session->program_ended =
		options->target.kind == TARGET_COMMAND
			? command_ended
			: options->target.ids.count && !session->waiter.targets.count;
	*done = session->program_ended || command_ended || session->waiter.stop_signal ||
		now_ns >= session->deadline_ns;
	if (*done)
		return NULL;

	uint64_t drained_bytes = session->rings.drained_bytes;
	TRY(session_gather(session));
	if (session->rings.drained_bytes != drained_bytes)
		session->active_ns = now_ns;
	TRY(process_until(session, now_ns - SETTLE_NS));
	TRY(pipeline_survey(session->pipeline, session->processed_ns, false));
	TRY(session_follow_target(session, done));
	*done |= pipeline_has_enough(session->pipeline);
	if (session->window)
		return is_turn_due(session, now_ns) ? turn(session, now_ns) : NULL;
	if (now_ns - session->checkpoint_ns < CHECKPOINT_NS)
		return NULL;
	session->checkpoint_ns = now_ns;
	return pipeline_checkpoint(session->pipeline);
}

/* The kernel's count also has samples that it never took. LOST records tell only of full rings. */
static struct error *count_losses(struct session *session, struct counter_totals *counted,
				  uint64_t *lost_in_rings)
{
	TRY(counters_read(&session->counters, counted));
	const struct pipeline_totals *told = pipeline_totals(session->pipeline);
	uint64_t samples = told->lost_in_rings, others = told->lost_other;
	TRY(rings_add_last_losses(&session->rings, &samples, &others));
	*lost_in_rings = samples;
	if (counted->knows_losses)
		pipeline_set_losses(session->pipeline, counted->lost_samples, counted->lost_others);
	else
		pipeline_set_losses(session->pipeline, samples, others);
	return NULL;
}

struct error *session_stop(struct session *session)
{
	struct pipeline *pipeline = session->pipeline;
	counters_disable(&session->counters);
	uint64_t end_ns = clock_monotonic_ns();
	TRY(pipeline_stop_clock(pipeline));
	TRY(session_gather(session));
	TRY(pipeline_flush(pipeline, UINT64_MAX));
	TRY(pipeline_survey(pipeline, end_ns, true));
	struct counter_totals counted;
	uint64_t lost_in_rings;
	TRY(count_losses(session, &counted, &lost_in_rings));

	struct session_outcome outcome = { &session->plan, pipeline_totals(pipeline),
					   .ring_pages = session->rings.sample_pages,
					   .lost_in_rings = lost_in_rings,
					   .program_ended =
						   session->program_ended &&
						   session->options.target.kind != TARGET_THREADS };
	/* A CPU-wide timer counts every process's time. */
	outcome.cpu_ns = session->counters.cpu_wide ? 0 : counted.cpu_ns;
	close_events(session);
	/* What the books have missed in all the run must not count for a window's last seconds. */
	TRY(pipeline_take_census(pipeline, end_ns, session->window ? 0 : outcome.cpu_ns,
				 &outcome.census));
	if (session->heap)
		TRY(heap_finish(session->heap));
	TRY(describe_outcome(&outcome, session->options.notes));
	TRY(pipeline_finish(pipeline, true));
	close_heap(session);
	return NULL;
}

struct error *session_commit(struct session *session)
{
	return output_commit(session->output);
}

/* Reaches what Ctrl-C would, since a shell does not pass the signal on. */
static void signal_program(pid_t program, int number)
{
	AUTO_VEC pid_list family = { 0 };
	if (vec_push(&family, program))
		error_free(proc_add_descendants(&family));
	pid_t group = getpgid(program);
	kill(program, number);
	VEC_FOREACH(pid, &family)
		if (*pid != program && getpgid(*pid) == group)
			kill(*pid, number);
}

bool session_end_program(struct session *session)
{
	waiter_read_signals(&session->waiter);
	if (!session_program_runs(session))
		return false;
	signal_program(session->launch.pid, session->waiter.stop_signal = SIGTERM);
	for (int naps = 0; naps < ENDING_NAPS && !launch_has_exited(&session->launch); naps++)
		usleep(NAP_MS * 1000);
	return !launch_has_exited(&session->launch);
}

int session_wait(struct session *session)
{
	let_go(session);
	if (session->launch.held)
		return 0;
	waiter_outlast(&session->waiter, &session->launch);
	return launch_reap(&session->launch);
}

struct output *session_output(struct session *session)
{
	return session->output;
}

bool session_read_signals(struct session *session)
{
	waiter_read_signals(&session->waiter);
	return session->waiter.was_pressed_again;
}

const struct pipeline *session_pipeline(const struct session *session)
{
	return session->pipeline;
}

const struct source *session_source(const struct session *session)
{
	return session->plan.source;
}

bool session_program_runs(const struct session *session)
{
	return !session->launch.held && !session->waiter.stop_signal &&
	       !launch_has_exited(&session->launch);
}

int session_peek_status(const struct session *session)
{
	return launch_peek_status(&session->launch);
}

int session_exec_status(const struct session *session)
{
	return session->launch.failure_status;
}

struct session_ending session_ending(const struct session *session)
{
	return (struct session_ending){ session->launch.fatal_signal, session->had_tracker,
					.has_ended = session->program_ended,
					.was_stopped = session->waiter.stop_signal != 0 };
}
