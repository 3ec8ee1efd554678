/* Applies the records that are not samples: mappings, names, births, deaths and losses. */
#include "base/number.h"
#include "base/text.h"
#include "collector/process/sighting.h"

enum {
	MISC_LOST_TO_FILTER = 1 << 15, /* perf's BPF filter dropped them, as the user asked */
	/* The two records of a task that was attached twice over are no further apart. */
	ECHO_NS = 10 * NS_PER_MS,
};

static bool is_foreign(const struct pipeline *pipeline, pid_t pid)
{
	return pipeline->live.coverage == COVERAGE_CPU_WIDE &&
	       !tasks_process(&pipeline->tasks, pid);
}

struct error *side_band_task(struct pipeline *pipeline, const struct perf_record *record,
			     struct task **task)
{
	pid_t pid = record->has_task ? record->pid : NO_TASK;
	pid_t tid = record->has_task ? record->tid : NO_TASK;
	*task = tasks_find(&pipeline->tasks, tid, record->time_ns);
	/* A task is still sampled for a moment after its exit record. */
	if (*task && ((*task)->pid == pid || tid < 0) &&
	    record->time_ns - MIN(record->time_ns, (*task)->died_ns) < NS_PER_SECOND)
		return NULL;
	*task = NULL;
	if (is_foreign(pipeline, pid))
		return NULL;
	struct proc_stat stat = { .comm = "swapper" };
	bool named = pipeline->options.live ? proc_stat_read(pid, tid, &stat) : tid == 0;
	TRY(tasks_adopt(&pipeline->tasks, pid, tid, named ? stat.comm : NULL, task));
	pipeline->totals.tasks = pipeline->tasks.totals.seen;
	return NULL;
}

static struct error *apply_mmap(struct pipeline *pipeline, const struct perf_record *record)
{
	struct mmap_record map = record->mmap;
	uint16_t mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	if (mode == PERF_RECORD_MISC_GUEST_KERNEL || mode == PERF_RECORD_MISC_GUEST_USER)
		return NULL;
	if (record->pid < 0 || mode == PERF_RECORD_MISC_KERNEL) {
		/* perf appends the symbol that the mapping starts at. */
		if (text_starts_with(map.name, "[kernel.kallsyms]"))
			map.name = "[kernel.kallsyms]";
		return space_map(pipeline->kernel_space, &map, 0, 0);
	}
	struct task *task;
	TRY(side_band_task(pipeline, record, &task));
	if (!task)
		return NULL;
	return space_map(task_phase_at(task, record->time_ns)->space, &map, record->tid,
			 record->time_ns);
}

static struct error *apply_exec(struct pipeline *pipeline, const struct perf_record *record)
{
	const struct process *process = tasks_process(&pipeline->tasks, record->pid);
	bool echo = pipeline->live.coverage == COVERAGE_OVERLAPPING && process &&
		    !process->space->unreported && !process->space->maps.current.count;
	if (echo || is_foreign(pipeline, record->pid))
		return NULL;
	pipeline->live.before_exec = false;
	TRY(tasks_exec(&pipeline->tasks, record));
	struct heap *heap = pipeline->live.options.heap;
	return heap ? heap_process_execed(heap, record->pid, record->comm, record->time_ns) : NULL;
}

static struct error *apply_comm(struct pipeline *pipeline, const struct perf_record *record)
{
	/* Without a time it is perf's account of a process that was running already. */
	if ((record->misc & PERF_RECORD_MISC_COMM_EXEC) && (record->time_ns || !record->has_time))
		return apply_exec(pipeline, record);
	struct task *task;
	TRY(side_band_task(pipeline, record, &task));
	return task ? tasks_rename(&pipeline->tasks, task, record->comm, record->time_ns) : NULL;
}

static bool is_known_birth(struct pipeline *pipeline, const struct perf_record *record)
{
	const struct task *task = tasks_find(&pipeline->tasks, record->tid, STILL_ALIVE);
	if (!task || task->pid != record->pid || task->died_ns != STILL_ALIVE)
		return false;
	if (task->born_ns)
		return record->time_ns - task->born_ns < ECHO_NS;
	return !pipeline->options.live || record->time_ns <= pipeline->live.adopted_ns;
}

static struct error *apply_fork(struct pipeline *pipeline, const struct perf_record *record)
{
	if (is_foreign(pipeline, record->parent.pid) || is_known_birth(pipeline, record))
		return NULL;
	TRY(tasks_fork(&pipeline->tasks, record));
	if (record->pid == record->parent.pid)
		return locate_idle_stack(pipeline,
					 tasks_find(&pipeline->tasks, record->tid, STILL_ALIVE),
					 record->time_ns);
	struct heap *heap = pipeline->live.options.heap;
	return heap ? heap_process_forked(heap, record->parent.pid, record->pid, record->time_ns)
		    : NULL;
}

static struct error *apply_exit(struct pipeline *pipeline, const struct perf_record *record)
{
	struct task *task = tasks_find(&pipeline->tasks, record->tid, record->time_ns);
	if (!task || task->pid != record->pid)
		TRY(side_band_task(pipeline, record, &task));
	if (!task || task->died_ns != STILL_ALIVE)
		return NULL;
	TRY(tasks_exit(&pipeline->tasks, task, record->time_ns));
	struct heap *heap = pipeline->live.options.heap;
	if (!heap || tasks_process(&pipeline->tasks, record->pid))
		return NULL;
	return heap_process_exited(heap, record->pid, record->time_ns);
}

static void count_loss(struct pipeline *pipeline, const struct event *event,
		       const struct perf_record *record)
{
	struct pipeline_totals *totals = &pipeline->totals;
	uint64_t in_rings = MAX(totals->lost_in_rings, pipeline->lost_in_all);
	if (record->type == PERF_RECORD_LOST) {
		bool side_band = pipeline->options.live && event->role == EVENT_SIDE_BAND;
		*(side_band ? &totals->lost_other : &totals->lost_in_rings) += record->lost;
	} else if (!(record->misc & MISC_LOST_TO_FILTER)) {
		bool closing = record->has_time && !record->time_ns;
		*(closing ? &pipeline->lost_in_all : &totals->lost) += record->lost;
	}
	totals->lost += MAX(totals->lost_in_rings, pipeline->lost_in_all) - in_rings;
}

static struct error *dispatch(struct pipeline *pipeline, const struct event *event,
			      const struct perf_record *record)
{
	switch (record->type) {
	case PERF_RECORD_MMAP2:
		return apply_mmap(pipeline, record);
	case PERF_RECORD_COMM:
		return apply_comm(pipeline, record);
	case PERF_RECORD_FORK:
		return apply_fork(pipeline, record);
	case PERF_RECORD_EXIT:
		return apply_exit(pipeline, record);
	case PERF_RECORD_LOST:
	case PERF_RECORD_LOST_SAMPLES:
		if (!pipeline_has_enough(pipeline))
			count_loss(pipeline, event, record);
		return NULL;
	case PERF_RECORD_THROTTLE:
		pipeline->totals.throttled++;
		return NULL;
	default:
		return NULL;
	}
}

struct error *side_band_apply(struct pipeline *pipeline, const struct event *event,
			      const struct perf_record *record)
{
	TRY(dispatch(pipeline, event, record));
	pipeline->totals.tasks = pipeline->tasks.totals.seen;
	return NULL;
}
