/* Starts a recording: plans its events, opens the capture, and launches or attaches. */
#include <errno.h>
#include <inttypes.h>

#include "base/clock.h"
#include "base/number.h"
#include "collector/process/proc/proc.h"
#include "collector/session/describe.h"
#include "collector/session/session_state.h"
#include "collector/session/watch_launch.h"

enum {
	/* About a million samples: what a disk may fall behind by before the rings feel it. */
	QUEUE_BYTES = 80 << 20,
};

static struct error *make_plan(struct session *session)
{
	struct session_options *options = &session->options;
	TRY(topology_read(&session->topology));
	/* Trapping every page fault of a host would slow programs that nobody asked about. */
	bool is_whole_host = options->target.kind == TARGET_CPUS && !options->target.cgroups;
	options->events.first_touch =
		options->first_touch == FIRST_TOUCH_ON ||
		(options->first_touch == FIRST_TOUCH_ON_NUMA && !is_whole_host &&
		 topology_node_count(session->topology) > 1);
	options->events.is_frugal = options->window.length_ns;
	node_watch_start(&session->node_watch, session->topology);
	options->events.is_balanced = node_watch_is_balanced(&session->node_watch);
	return plan_build(&options->events, options->notes, &session->plan);
}

static struct error *fork_program(struct session *session)
{
	const struct session_options *options = &session->options;
	struct heap_options heap = { options->track_heap, options->paused };
	if (options->target.kind == TARGET_COMMAND && (options->track_heap || options->paused))
		TRY(heap_create(&heap, options->notes, &session->heap));
	return launch_fork(&session->launch, options->command,
			   session->heap ? heap_environment(session->heap) : environ,
			   options->streams);
}

static uint64_t read_clock(void *context)
{
	(void)context;
	return clock_monotonic_ns();
}

static struct error *drain_side_band(void *context)
{
	struct session *session = context;
	return rings_drain(&session->rings, true, NULL, NULL);
}

static struct error *drain_all(void *context)
{
	return session_gather(context);
}

static struct inspector make_inspector(struct session *session)
{
	struct inspector inspector = proc_inspector;
	inspector.pages = page_probe_start(&session->page_probe, session->topology);
	session->page_probe.may_hide = node_watch_is_balanced(&session->node_watch);
	inspector.sizes = size_probe_start(&session->size_probe);
	inspector.context = session;
	inspector.now_ns = read_clock;
	inspector.catch_up = drain_side_band;
	inspector.keep_up = drain_all;
	return inspector;
}

static bool samples_kernel(const struct plan *plan)
{
	VEC_FOREACH(event, &plan->events)
		if (event->role == EVENT_SAMPLES && !event->attr.exclude_kernel &&
		    !event->only_counts_kernel)
			return true;
	return plan->breakpoint.source && !plan->breakpoint.attr.exclude_kernel;
}

static struct error *open_pipeline(struct session *session)
{
	const struct session_options *options = &session->options;
	const struct sampled_target *target = &options->target;
	session->descriptor_limit = counters_raise_limit();
	TRY(options->window.length_ns
		    ? window_create(&options->window, &session->window)
		    : output_create(options->output, OUTPUT_LIVE, &session->output));
	struct pipeline_options pipeline = {
		.db = session->window ? window_db(session->window) : output_db(session->output),
		.window = session->window,
		.topology = session->topology,
		.notes = options->notes,
		.inspector = make_inspector(session),
		.heap = session->heap,
		.filter = { .paused = options->paused,
			    .memory_only = true,
			    .stop_after = options->stop_after,
			    .tids = target->kind == TARGET_THREADS ? &target->ids : NULL },
		.is_host_wide = target->kind == TARGET_CPUS,
		.descriptor_limit = session->descriptor_limit,
		.node_watch = &session->node_watch,
		.queue_bytes = QUEUE_BYTES,
	};
	bool confines = session->cgroups.count && cgroups_confine_events(&session->cgroups);
	if (session->cgroups.count && !confines) {
		pipeline.filter.ask_member = cgroups_ask_member;
		pipeline.filter.context = &session->cgroups;
		TRY(notes_add(
			options->notes,
			"the kernel has no perf_event controller for this cgroup, so all CPUs are sampled and other processes dropped; for 50 ms after a process enters or leaves it, that can err"));
	}
	TRY(pipeline_create(&pipeline, &session->pipeline));
	TRY(pipeline_store_topology(session->pipeline));
	if (samples_kernel(&session->plan))
		TRY(pipeline_load_kernel_names(session->pipeline));
	TRY(describe_start(session->pipeline, &session->plan, options));

	size_t fixed = counters_needed(&session->plan, 0);
	session->rings = (struct rings){ &session->plan, session->pipeline };
	session->counters = (struct counters){ &session->rings, .most = SIZE_MAX,
					       .tids = pipeline.filter.tids, .cpus = &target->cpus,
					       .cgroups = confines ? &session->cgroups : NULL };
	if (target->kind != TARGET_COMMAND)
		session->counters.most =
			session->descriptor_limit - MIN(session->descriptor_limit, fixed);
	TRY(rings_open(&session->rings, options->ring_pages, options->notes));
	TRY(waiter_add_rings(&session->waiter, &session->rings));
	return pipeline_start(session->pipeline);
}

struct error *session_plan_watch(struct session *session)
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
	TRY(session_plan_watch(session));
	AUTO_VEC pid_list tids = { 0 };
	TRY(proc_threads(session->launch.pid, &tids));
	VEC_FOREACH(tid, &tids)
		TRY(counters_open(&session->counters, *tid, first, START_NOW));
	return NULL;
}

static struct error *release_program(struct launch *launch)
{
	TRY(launch_release(launch));
	return launch_check_exec(launch);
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
	if (!session->options.events.watch)
		return release_program(launch);
	TRY(watch_launch_stop(launch, &session->options.watch, &session->watched));
	error = watch_stopped_program(session);
	(error ? watch_launch_abandon : watch_launch_resume)(launch);
	return error;
}

static struct error *start_attached(struct session *session)
{
	TRY(session_attach(session));
	return session->options.command ? release_program(&session->launch) : NULL;
}

struct error *session_start(struct session *session)
{
	struct session_options *options = &session->options;
	bool is_launch = options->target.kind == TARGET_COMMAND;
	if (is_launch) /* it inherits our own affinity */
		proc_add_allowed_cpus(0, &options->events.target_cpus);
	else
		TRY(session_find_target(session));
	TRY(make_plan(session));
	if (options->command)
		TRY(fork_program(session));
	TRY(waiter_open(&session->waiter, session->launch.pid));
	TRY(open_pipeline(session));
	TRY(is_launch ? start_program(session) : start_attached(session));
	if (session->output)
		output_confirm(session->output);
	session->started_ns = session->processed_ns = session->active_ns = clock_monotonic_ns();
	session->deadline_ns =
		options->duration_ns ? session->active_ns + options->duration_ns : UINT64_MAX;
	return NULL;
}
