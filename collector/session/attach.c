/*
 * A new thread inherits its creator's events as they were early in clone(), and shows in /proc only
 * later. So threads are listed and opened until no new one turns up. Opening one that has inherited
 * doubles its samples, which the pipeline undoes by event id; but in a chain of threads the copies
 * would pile up, so FORK records are used to tell which ones need nothing.
 */
#include "collector/session/attach.h"

#include <errno.h>

#include "base/clock.h"
#include "base/cursor.h"
#include "base/number.h"
#include "collector/process/proc/proc.h"

enum {
	SETTLE_US = 20000, /* for a clone() that was under way */
	GIVE_UP_SECONDS = 10,
};

struct thread_state {
	pid_t tid;
	uint64_t opened_ns; /* when we began to; 0 if we have not */
	bool covered;	    /* it needs no opening */
	bool passes_on;	    /* its next child is sure to inherit everything */
};

struct birth {
	uint64_t time_ns;
	pid_t creator, tid;
};

struct attach {
	struct rings *rings;
	struct counters *counters;
	const struct attach_request *request;
	struct notes *notes;
	struct map threads;
	VEC(struct birth) births;
	bool rescanning;
};

struct error *attach_find_process(pid_t id, pid_t *pid)
{
	struct error *error = proc_process_of(id, pid);
	if (!error || error == &error_no_memory)
		return error;
	error_free(error);
	return error_code(ESRCH, "no such process: %d; 'pgrep NAME' finds a program's pid", id);
}

static struct error *note_births(void *context, const void *records, size_t size)
{
	struct attach *attach = context;
	const struct perf_event_attr *attr = NULL;
	VEC_FOREACH(event, &attach->rings->plan->events)
		if (event->role == EVENT_SIDE_BAND)
			attr = &event->attr;
	struct cursor rest = cursor_over(records, size);
	struct perf_record record;
	for (struct cursor bytes; attr && perf_record_next(&rest, &bytes);)
		if (perf_record_parse(attr, bytes.at, cursor_left(&bytes), &record) &&
		    record.type == PERF_RECORD_FORK)
			TRY_ALLOC(vec_push(
				&attach->births,
				(struct birth){ record.time_ns, record.parent.tid, record.tid }));
	return NULL;
}

static int by_time(const void *a, const void *b)
{
	return COMPARE(((const struct birth *)a)->time_ns, ((const struct birth *)b)->time_ns);
}

/*
 * A FORK record proves that its creator has all the sampling events. If we had not opened it, they
 * were inherited, and all its children have them. Otherwise only its later children surely do.
 */
static struct error *learn_from_births(struct attach *attach)
{
	TRY(rings_drain(attach->rings, true, note_births, attach));
	vec_sort(&attach->births, by_time);
	VEC_FOREACH(birth, &attach->births) {
		struct thread_state *creator = map_insert(&attach->threads, &birth->creator, NULL);
		struct thread_state *child = map_insert(&attach->threads, &birth->tid, NULL);
		TRY_ALLOC(creator && child);
		if (!creator->opened_ns || birth->time_ns < creator->opened_ns)
			creator->covered = creator->passes_on = true;
		if (creator->passes_on)
			child->covered = child->passes_on = true;
		creator->passes_on = true;
	}
	attach->births.count = 0;
	return NULL;
}

static struct error *open_thread(struct attach *attach, pid_t pid, struct thread_state *thread)
{
	bool first = !attach->counters->list.count;
	thread->covered = true;
	thread->opened_ns = clock_monotonic_ns();
	struct error *error = counters_open(attach->counters, thread->tid, 0, START_NOW);
	if (!error)
		return NULL;
	struct proc_stat stat;
	bool gone =
		error->code == ESRCH || !proc_stat_read(pid, thread->tid, &stat) || stat.has_exited;
	/* No breakpoint is free because it has inherited ours. */
	bool has_ours = error->code == ENOSPC && !first;
	bool is_child = !pid_list_has(attach->request->pids, pid);
	bool may_go_without = (is_child || attach->request->are_optional) &&
			      (error->code == EACCES || error->code == EPERM);
	if (error->code == EMFILE || !(gone || has_ours || may_go_without))
		return error;
	error_free(error);
	if (gone || has_ours)
		return NULL;
	return notes_add(attach->notes,
			 "%sprocess %d (%s) is not sampled: it is not yours to profile",
			 is_child ? "child " : "", pid, stat.comm);
}

static struct error *open_new_threads(struct attach *attach, pid_t pid, bool *found)
{
	AUTO_VEC pid_list tids = { 0 };
	TRY(proc_threads(pid, &tids));
	TRY(learn_from_births(attach));
	VEC_FOREACH(tid, &tids) {
		struct thread_state *thread = map_insert(&attach->threads, tid, NULL);
		TRY_ALLOC(thread);
		if (thread->covered)
			continue;
		/* Opening takes time, in which threads that were listed may prove to be covered. */
		if (*found && attach->rescanning)
			TRY(learn_from_births(attach));
		*found = true;
		if (!thread->covered)
			TRY(open_thread(attach, pid, thread));
	}
	return NULL;
}

static struct error *list_family(const struct attach_request *request, pid_list *pids)
{
	AUTO_VEC pid_list all = { 0 };
	VEC_FOREACH(pid, request->pids)
		TRY_ALLOC(pid_list_has(&all, *pid) || vec_push(&all, *pid));
	size_t named = all.count;
	TRY(proc_add_descendants(&all));
	/* A process may be named and also descend from another. */
	for (size_t i = 0; i < all.count; i++)
		if (i < named || (!pid_list_has(request->pids, all.items[i]) &&
				  (!request->wants_child ||
				   request->wants_child(request->context, all.items[i]))))
			TRY_ALLOC(vec_push(pids, all.items[i]));
	return NULL;
}

static struct error *scan(struct attach *attach, bool *found)
{
	AUTO_VEC pid_list pids = { 0 };
	*found = false;
	TRY(list_family(attach->request, &pids));
	VEC_FOREACH(pid, &pids)
		TRY(open_new_threads(attach, *pid, found));
	return NULL;
}

static struct error *open_each_thread(struct attach *attach)
{
	bool found = false;
	VEC_FOREACH(pid, attach->request->pids)
		TRY(open_new_threads(attach, *pid, &found));
	attach->rescanning = true;
	uint64_t deadline_ns = clock_monotonic_ns() + GIVE_UP_SECONDS * NS_PER_SECOND;
	for (int quiet = 0; quiet < 2; quiet = found ? 0 : quiet + 1) {
		if (clock_monotonic_ns() > deadline_ns)
			return notes_add(
				attach->notes,
				"new threads kept appearing while attaching, so some may not be sampled; launch the program under 'loadstone record' instead");
		if (quiet)
			usleep(SETTLE_US);
		TRY(scan(attach, &found));
	}
	if (!attach->counters->list.count && !attach->request->are_optional)
		return error_code(ESRCH, "process %d has exited", attach->request->pids->items[0]);
	return NULL;
}

struct error *attach_list_threads(const struct attach_request *request, pid_list *tids)
{
	AUTO_VEC pid_list pids = { 0 };
	TRY(list_family(request, &pids));
	VEC_FOREACH(pid, &pids)
		TRY(proc_threads(*pid, tids));
	return NULL;
}

static struct error *open_cpu_wide_instead(struct attach *attach)
{
	const struct plan *plan = attach->rings->plan;
	AUTO_VEC pid_list tids = { 0 };
	counters_close(attach->counters);
	TRY(attach_list_threads(attach->request, &tids));
	size_t threads = tids.count, limit = attach->request->descriptor_limit;
	size_t needed = MAX(counters_needed(plan, threads), limit + 1);
	struct error *error = counters_open(attach->counters, ALL_TASKS, 0, START_NOW);
	if (!error)
		return notes_add(
			attach->notes,
			"%zu threads would need %zu file descriptors and the limit is %zu, so all CPUs are sampled and other processes' samples dropped; 'lost' counts theirs too",
			threads, needed, limit);
	error_free(error);
	return error_code(
		EMFILE,
		"attaching to %zu threads on %d CPUs needs %zu file descriptors, but the hard limit (ulimit -Hn, RLIMIT_NOFILE) is %zu; raise it to %zu, or run with CAP_PERFMON to sample CPU-wide",
		threads, id_set_count(&plan->cpus), needed, limit, needed);
}

static struct error *open_events(struct attach *attach, enum coverage *coverage)
{
	*coverage = COVERAGE_CPU_WIDE;
	if (attach->counters->cpu_wide)
		return NULL;
	if (attach->rings->plan->cpu_wide_only)
		return counters_open(attach->counters, ALL_TASKS, 0, START_NOW);
	AUTO_VEC pid_list tids = { 0 };
	VEC_FOREACH(pid, attach->request->pids)
		TRY(proc_threads(*pid, &tids));
	if (counters_needed(attach->rings->plan, tids.count) > attach->request->descriptor_limit)
		return open_cpu_wide_instead(attach);
	struct error *error = open_each_thread(attach);
	if (!error || error->code != EMFILE) {
		*coverage = COVERAGE_OVERLAPPING;
		return error;
	}
	error_free(error);
	return open_cpu_wide_instead(attach);
}

static void attach_clear(struct attach *attach)
{
	map_clear(&attach->threads);
	vec_free(&attach->births);
}

struct error *attach_all(struct rings *rings, struct counters *counters,
			 const struct attach_request *request, struct notes *notes)
{
	CLEANUP(attach_clear)
	struct attach attach = { rings, counters, request, notes,
				 MAP_OF(struct thread_state, tid) };
	enum coverage coverage;
	TRY(open_events(&attach, &coverage));
	AUTO_VEC pid_list pids = { 0 };
	TRY(list_family(request, &pids));
	VEC_FOREACH(pid, &pids)
		TRY(pipeline_adopt_running(rings->pipeline, *pid, coverage));
	return NULL;
}
