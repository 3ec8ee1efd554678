#include "collector/session/session.h"

#include <errno.h>
#include <inttypes.h>

#include "base/clock.h"
#include "base/number.h"
#include "collector/process/proc/page_probe.h"
#include "collector/process/proc/proc.h"
#include "collector/session/attach.h"
#include "collector/session/describe.h"
#include "collector/session/waiter.h"
#include "collector/session/watch_launch.h"
#include "schema/output.h"

enum {
	/* A record is in its ring this long after its time, at the latest, as a rule. */
	SETTLE_NS = 10 * NS_PER_MS,
	SLICE_NS = 5 * NS_PER_MS,
	MOST_SLICES = 64,
	CHECKPOINT_NS = 250 * NS_PER_MS,
	/* Short naps, since a page's node and a thread's TLS can be asked for only while they
	 * exist. */
	BUSY_NAP_MS = 1,
	NAP_MS = 5,
	IDLE_NAP_MS = 50,
	IDLE_AFTER_NS = 200 * NS_PER_MS,
	/* About a million samples: what a disk may fall behind by before the rings feel it. */
	QUEUE_BYTES = 80 << 20,
};

struct session {
	struct session_options options;
	struct topology *topology;
	struct page_probe page_probe;
	struct plan plan;
	struct heap *heap;
	struct launch launch;
	struct waiter waiter;
	struct output *output;
	struct pipeline *pipeline;
	struct rings rings;
	struct counters counters;
	struct watch_target watched;
	size_t descriptor_limit;
	uint64_t deadline_ns, checkpoint_ns, active_ns, processed_ns;
	bool heap_busy, program_ended;
};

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

/* The program runs on unobserved, and its tracker learns that nobody listens. */
static void let_go(struct session *session)
{
	close_events(session);
	if (session->heap)
		heap_free(TAKE(session->heap));
	pipeline_free(TAKE(session->pipeline));
	output_close(TAKE(session->output));
}

void session_free(struct session *session)
{
	if (!session)
		return;
	let_go(session);
	launch_clear(&session->launch);
	waiter_close(&session->waiter);
	plan_clear(&session->plan);
	topology_free(session->topology);
	free(session);
}

static struct error *make_plan(struct session *session)
{
	struct session_options *options = &session->options;
	TRY(topology_read(&session->topology));
	options->events.first_touch = options->first_touch == FIRST_TOUCH_ON ||
				      (options->first_touch == FIRST_TOUCH_ON_NUMA &&
				       topology_node_count(session->topology) > 1);
	return plan_build(&options->events, options->notes, &session->plan);
}

static struct error *fork_program(struct session *session)
{
	const struct session_options *options = &session->options;
	struct heap_options heap = { options->track_heap, options->paused };
	if (options->track_heap || options->paused)
		TRY(heap_create(&heap, options->notes, &session->heap));
	return launch_fork(&session->launch, options->command,
			   session->heap ? heap_environment(session->heap) : environ);
}

static uint64_t read_clock(void *context)
{
	const struct session *session = context;
	return plan_now_ns(&session->plan);
}

static struct error *drain_side_band(void *context)
{
	struct session *session = context;
	return rings_drain(&session->rings, true, NULL, NULL);
}

static struct inspector make_inspector(struct session *session)
{
	struct inspector inspector = proc_inspector;
	inspector.pages = page_probe_start(&session->page_probe, session->topology);
	inspector.context = session;
	inspector.now_ns = read_clock;
	inspector.catch_up = drain_side_band;
	return inspector;
}

static struct error *open_pipeline(struct session *session)
{
	const struct session_options *options = &session->options;
	TRY(output_create(options->output, OUTPUT_LIVE, &session->output));
	struct pipeline_options pipeline = {
		.db = output_db(session->output),
		.topology = session->topology,
		.notes = options->notes,
		.inspector = make_inspector(session),
		.heap = session->heap,
		.filter = { .paused = options->paused,
			    .memory_only = true,
			    .stop_after = options->stop_after },
		.queue_bytes = QUEUE_BYTES,
	};
	TRY(pipeline_create(&pipeline, &session->pipeline));
	TRY(pipeline_store_topology(session->pipeline));
	TRY(describe_start(session->pipeline, &session->plan, options->command, options->pid));

	session->descriptor_limit = counters_raise_limit();
	size_t fixed = counters_needed(&session->plan, 0);
	session->rings = (struct rings){ &session->plan, session->pipeline };
	session->counters = (struct counters){ &session->rings, .most = SIZE_MAX };
	if (!options->command)
		session->counters.most =
			session->descriptor_limit - MIN(session->descriptor_limit, fixed);
	TRY(rings_open(&session->rings, options->ring_pages, options->notes));
	TRY(waiter_add_rings(&session->waiter, &session->rings));
	return pipeline_start(session->pipeline);
}

static struct error *plan_watch(struct session *session)
{
	const struct watch_spec *spec = &session->options.watch;
	const struct watch_target *target = &session->watched;
	struct notes *notes = session->options.notes;
	if (!spec->has_offset && !spec->size && target->size < target->symbol_size)
		TRY(notes_add(notes,
			      "only the first %" PRIu64 " of the %" PRIu64
			      " bytes of %s are watched; choose others with %s+OFFSET/BYTES",
			      target->size, target->symbol_size, spec->symbol, spec->symbol));
	return plan_add_watch(&session->plan, target->address, target->size, spec->reads_too,
			      notes);
}

static struct error *watch_stopped_program(struct session *session)
{
	size_t first = session->plan.events.count;
	TRY(plan_watch(session));
	AUTO_VEC pid_list tids = { 0 };
	TRY(proc_threads(session->launch.pid, &tids));
	VEC_FOREACH(tid, &tids)
		TRY(counters_open(&session->counters, *tid, first, START_NOW));
	return NULL;
}

static struct error *start_program(struct session *session)
{
	struct launch *launch = &session->launch;
	bool cpu_wide = session->plan.cpu_wide_only;
	TRY(pipeline_adopt_held(session->pipeline, launch->pid,
				cpu_wide ? COVERAGE_CPU_WIDE : COVERAGE_ONCE));
	struct error *error = counters_open(&session->counters, cpu_wide ? ALL_TASKS : launch->pid,
					    0, cpu_wide ? START_NOW : START_AT_EXEC);
	if (error && error->code == EMFILE)
		return error_wrap(error, "recording needs %zu file descriptors; raise 'ulimit -Hn'",
				  counters_needed(&session->plan, 1));
	TRY(error);
	if (!session->options.events.watch) {
		TRY(launch_release(launch));
		return launch_check_exec(launch);
	}
	TRY(watch_launch_stop(launch, &session->options.watch, &session->watched));
	error = watch_stopped_program(session);
	(error ? watch_launch_abandon : watch_launch_resume)(launch);
	return error;
}

/* A child that runs another program has something else at the watched address. */
static bool has_watched_variable(void *context, pid_t pid)
{
	const struct session *session = context;
	struct watch_target target = { 0 };
	error_free(watch_resolve(&session->options.watch, pid, &target));
	return target.address == session->watched.address;
}

static struct error *attach_to_process(struct session *session)
{
	const struct session_options *options = &session->options;
	struct attach_request request = { options->pid, session->descriptor_limit,
					  .context = session };
	if (options->events.watch) {
		TRY(watch_resolve(&options->watch, options->pid, &session->watched));
		TRY(plan_watch(session));
		request.wants_child = has_watched_variable;
	}
	TRY(waiter_add_target(&session->waiter, options->pid));
	TRY(attach_all(&session->rings, &session->counters, &request, options->notes));
	if (!options->track_heap)
		return NULL;
	return notes_add(
		options->notes,
		"with -p, heap blocks cannot be traced to their allocation, so the heap is shown by mapping; launch the program to name them");
}

struct error *session_start(struct session *session)
{
	struct session_options *options = &session->options;
	if (!options->command)
		TRY(attach_find_process(options->pid, &options->pid));
	TRY(make_plan(session));
	if (options->command)
		TRY(fork_program(session));
	TRY(waiter_open(&session->waiter, session->launch.pid));
	TRY(open_pipeline(session));
	TRY(options->command ? start_program(session) : attach_to_process(session));
	output_confirm(session->output);
	session->processed_ns = session->active_ns = plan_now_ns(&session->plan);
	session->deadline_ns =
		options->duration_ns ? session->active_ns + options->duration_ns : UINT64_MAX;
	return NULL;
}

static int nap_ms(const struct session *session, uint64_t now_ns)
{
	uint64_t nap =
		now_ns - session->active_ns < IDLE_AFTER_NS || session->heap ? NAP_MS : IDLE_NAP_MS;
	uint64_t left = (session->deadline_ns - MIN(now_ns, session->deadline_ns)) / NS_PER_MS + 1;
	return (int)MIN(session->heap_busy ? BUSY_NAP_MS : nap, left);
}

static struct error *gather(struct session *session)
{
	TRY(drain_side_band(session));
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
		TRY(drain_side_band(session));
	}
	session->processed_ns = time_ns;
	return pipeline_flush(session->pipeline, time_ns);
}

struct error *session_step(struct session *session, bool *done)
{
	const struct session_options *options = &session->options;
	TRY(waiter_sleep(&session->waiter, nap_ms(session, plan_now_ns(&session->plan))));
	uint64_t now_ns = plan_now_ns(&session->plan);
	session->program_ended = options->command ? launch_has_exited(&session->launch)
						  : session->waiter.target_ended;
	*done = session->program_ended || session->waiter.stop_signal ||
		now_ns >= session->deadline_ns;
	if (*done)
		return NULL;

	uint64_t drained_bytes = session->rings.drained_bytes;
	TRY(gather(session));
	if (session->rings.drained_bytes != drained_bytes)
		session->active_ns = now_ns;
	TRY(process_until(session, now_ns - SETTLE_NS));
	*done = pipeline_has_enough(session->pipeline);
	if (now_ns - session->checkpoint_ns < CHECKPOINT_NS)
		return NULL;
	session->checkpoint_ns = now_ns;
	return pipeline_checkpoint(session->pipeline);
}

static struct error *count_losses(struct session *session, struct counter_totals *counted)
{
	counters_read(&session->counters, counted);
	if (!counted->knows_losses) {
		const struct pipeline_totals *told = pipeline_totals(session->pipeline);
		counted->lost_samples = told->lost_in_rings;
		counted->lost_others = told->lost_other;
		TRY(rings_add_last_losses(&session->rings, &counted->lost_samples,
					  &counted->lost_others));
	}
	pipeline_set_losses(session->pipeline, counted->lost_samples, counted->lost_others);
	return NULL;
}

struct error *session_stop(struct session *session)
{
	struct pipeline *pipeline = session->pipeline;
	/* Disabling also empties the hardware's own buffers. */
	counters_disable(&session->counters);
	uint64_t end_ns = plan_now_ns(&session->plan);
	TRY(gather(session));
	TRY(pipeline_flush(pipeline, UINT64_MAX));
	struct counter_totals counted;
	TRY(count_losses(session, &counted));

	struct session_outcome outcome = { &session->plan, pipeline_totals(pipeline),
					   .ring_pages = session->rings.sample_pages,
					   .program_ended = session->program_ended };
	/* A CPU-wide timer counts every process's time. */
	outcome.cpu_ns = session->counters.cpu_wide ? 0 : counted.cpu_ns;
	close_events(session);
	TRY(pipeline_take_census(pipeline, end_ns, outcome.cpu_ns, &outcome.census));
	if (session->heap)
		TRY(heap_finish(session->heap));
	TRY(describe_outcome(&outcome, session->options.notes));
	return pipeline_finish(pipeline, true);
}

struct error *session_commit(struct session *session)
{
	return output_commit(session->output);
}

int session_wait(struct session *session)
{
	let_go(session);
	if (session->launch.held)
		return 0;
	waiter_outlast(&session->waiter, &session->launch);
	return launch_reap(&session->launch);
}

struct db *session_db(struct session *session)
{
	return output_db(session->output);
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

int session_exec_status(const struct session *session)
{
	return session->launch.failure_status;
}
