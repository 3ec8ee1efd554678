/* Finds what a recording is to sample, where that is not a program that it launches. */
#include <errno.h>

#include "base/clock.h"
#include "base/number.h"
#include "collector/process/proc/proc.h"
#include "collector/session/attach.h"
#include "collector/session/session_state.h"

enum {
	/* Longer than a new process's FORK record takes to be applied. */
	SHORTEST_LOOK_PAUSE_NS = 30 * NS_PER_MS,
	PAUSE_PER_LOOK_COST = 100,
};

static struct error *find_cpus(struct session *session)
{
	struct session_options *options = &session->options;
	struct kernel_facts facts;
	kernel_read_facts(&facts);
	ID_SET_FOREACH(cpu, &options->target.cpus) {
		if (id_set_has(&facts.online, cpu))
			continue;
		AUTO_FREE char *online = id_set_format(&facts.online);
		TRY_ALLOC(online);
		return error_new("CPU %d is not online; this machine has %s", cpu, online);
	}
	options->events.cpu_wide = true;
	options->events.target_cpus = options->target.cpus;
	return options->target.cgroups ? cgroups_open(options->target.cgroups, &session->cgroups)
				       : NULL;
}

struct error *session_find_target(struct session *session)
{
	const struct sampled_target *target = &session->options.target;
	if (target->kind == TARGET_CPUS)
		return find_cpus(session);
	VEC_FOREACH(id, &target->ids) {
		pid_t pid;
		TRY(attach_find_process(*id, &pid));
		TRY_ALLOC(vec_push(&session->pids, pid));
	}
	AUTO_VEC pid_list tids = { 0 };
	if (target->kind == TARGET_PROCESSES)
		TRY(attach_list_threads(&(struct attach_request){ &session->pids }, &tids));
	VEC_FOREACH(tid, target->kind == TARGET_THREADS ? &target->ids : &tids)
		proc_add_allowed_cpus(*tid, &session->options.events.target_cpus);
	return NULL;
}

/* Listed first, since what is born after the events are opened has records of its own. */
static struct error *attach_to_cpus(struct session *session)
{
	AUTO_VEC pid_list pids = { 0 };
	TRY(session->cgroups.count ? cgroups_list_processes(&session->cgroups, &pids)
				   : proc_processes(&pids));
	struct error *error = counters_open(&session->counters, ALL_TASKS, 0, START_NOW);
	if (error && error->code == EMFILE)
		return error_wrap(error, "recording needs %zu file descriptors; raise 'ulimit -Hn'",
				  counters_needed(&session->plan, MAX(session->cgroups.count, 1)));
	TRY(error);
	if (session->cgroups.count && !pids.count)
		TRY(notes_add(session->options.notes, "the cgroup had no process at the start"));
	/* Outside the cgroup, its exec would go unseen. */
	if (pid_list_has(&pids, session->launch.pid))
		TRY(pipeline_adopt_held(session->pipeline, session->launch.pid, COVERAGE_ALL));
	VEC_FOREACH(pid, &pids) {
		TRY(pipeline_adopt_running(session->pipeline, *pid, COVERAGE_ALL));
		TRY(session_gather(session));
	}
	if (proc_sees_all_processes())
		return NULL;
	return notes_add(
		session->options.notes,
		"loadstone runs in a pid namespace, so the processes outside it are left out; run it on the host, or in a container with --pid=host");
}

/* A child that runs another program has something else at the watched address. */
static bool has_watched_variable(void *context, pid_t pid)
{
	const struct session *session = context;
	struct watch_target target = { 0 };
	error_free(watch_resolve(&session->options.watch, pid, &target));
	return target.address == session->watched.address;
}

static bool is_users(void *context, pid_t pid)
{
	const struct session *session = context;
	return proc_belongs_to(pid, session->options.target.user);
}

static bool is_never_wanted(void *context, pid_t pid)
{
	(void)context, (void)pid;
	return false;
}

static struct error *find_watched(struct session *session)
{
	const struct watch_spec *watch = &session->options.watch;
	pid_t first = session->pids.items[0];
	TRY(watch_resolve(watch, first, &session->watched));
	VEC_FOREACH(pid, &session->pids)
		if (!has_watched_variable(session, *pid))
			return error_new(
				"process %d does not have %s where process %d has it; watch each in a recording of its own",
				*pid, watch->symbol, first);
	return session_plan_watch(session);
}

static struct error *attach_to_processes(struct session *session)
{
	const struct session_options *options = &session->options;
	struct attach_request request = { &session->pids, session->descriptor_limit,
					  .context = session };
	if (options->events.watch) {
		TRY(find_watched(session));
		request.wants_child = has_watched_variable;
	}
	if (options->target.kind == TARGET_THREADS)
		request.wants_child = is_never_wanted;
	VEC_FOREACH(id,
		    options->target.kind == TARGET_THREADS ? &options->target.ids : &session->pids)
		TRY(waiter_add_target(&session->waiter, *id));
	return attach_all(&session->rings, &session->counters, &request, options->notes);
}

static struct error *list_unknown_of_user(struct session *session, pid_list *pids)
{
	AUTO_VEC pid_list all = { 0 };
	TRY(proc_processes(&all));
	VEC_FOREACH(pid, &all)
		if (!pipeline_knows_process(session->pipeline, *pid) && is_users(session, *pid))
			TRY_ALLOC(vec_push(pids, *pid));
	return NULL;
}

static struct error *attach_to_users(struct session *session, const pid_list *pids)
{
	const struct attach_request request = { pids, session->descriptor_limit, is_users, session,
						.are_optional = true };
	return attach_all(&session->rings, &session->counters, &request, session->options.notes);
}

static struct error *attach_to_user(struct session *session)
{
	const struct sampled_target *target = &session->options.target;
	struct kernel_facts facts;
	kernel_read_facts(&facts);
	if (target->user != geteuid() && !facts.cap_perfmon && !facts.cap_sys_ptrace && geteuid())
		return error_code(
			EACCES,
			"%s are not yours to sample: run as that user or as root, or with CAP_SYS_PTRACE",
			target->phrase);
	TRY(list_unknown_of_user(session, &session->pids));
	if (session->pids.count)
		return attach_to_users(session, &session->pids);
	return notes_add(session->options.notes, "none of %s was running at the start",
			 target->phrase);
}

struct error *session_attach(struct session *session)
{
	const struct session_options *options = &session->options;
	enum target_kind kind = options->target.kind;
	TRY(kind == TARGET_CPUS	  ? attach_to_cpus(session)
	    : kind == TARGET_USER ? attach_to_user(session)
				  : attach_to_processes(session));
	/* At once, to see the pages before automatic balancing moves any more of them. */
	TRY(pipeline_survey(session->pipeline, 0, false));
	if (kind == TARGET_THREADS)
		TRY(notes_add(options->notes, "of its process's threads, only %s %s sampled",
			      options->target.phrase,
			      options->target.ids.count > 1 ? "are" : "is"));
	if (!options->track_heap)
		return NULL;
	return notes_add(
		options->notes,
		"%s, heap blocks cannot be traced to their allocation, so the heap is shown by the types and variables that the code reaches it through; launch the program to see its sites",
		kind == TARGET_PROCESSES ? "with -p" : "in a program that was not launched");
}

/*
 * What the user's processes start inherits their events. A login or a service is started by
 * somebody else, and shows itself by being unknown at two looks in a row.
 */
static struct error *welcome_newcomers(struct session *session)
{
	if (clock_monotonic_ns() < session->newcomers.next_ns)
		return NULL;
	uint64_t began_ns = clock_thread_cpu_ns();
	AUTO_VEC pid_list before = TAKE_OR(session->newcomers.unknown, (pid_list){ 0 }),
			  pids = { 0 };
	TRY(list_unknown_of_user(session, &session->newcomers.unknown));
	VEC_FOREACH(pid, &session->newcomers.unknown)
		TRY_ALLOC(!pid_list_has(&before, *pid) || vec_push(&pids, *pid));
	uint64_t pause_ns = PAUSE_PER_LOOK_COST * (clock_thread_cpu_ns() - began_ns);
	session->newcomers.next_ns = clock_monotonic_ns() + MAX(pause_ns, SHORTEST_LOOK_PAUSE_NS);
	return pids.count ? attach_to_users(session, &pids) : NULL;
}

struct error *session_follow_target(struct session *session, bool *is_gone)
{
	const struct sampled_target *target = &session->options.target;
	*is_gone = cgroups_are_gone(&session->cgroups);
	if (*is_gone)
		return notes_add(
			session->options.notes,
			"the recording ended when its cgroup was removed, as when a service or container stops");
	return target->kind == TARGET_USER ? welcome_newcomers(session) : NULL;
}
