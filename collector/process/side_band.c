#include "collector/process/side_band.h"

#include "base/number.h"
#include "collector/process/kernel/kernel_names.h"
#include "collector/process/sighting.h"

enum {
	/* A task is sampled for a moment after its exit record. Later, the tid is reused. */
	AFTERLIFE_NS = NS_PER_SECOND,
	/* The two records of a task that was attached twice over are no further apart. */
	ECHO_NS = 10 * NS_PER_MS,
};

void side_band_init(struct side_band *band, struct tasks *tasks, struct heap *heap)
{
	/* perf makes up FORK records for the tasks that it found running, at any time. */
	*band = (struct side_band){ .tasks = tasks, .heap = heap, .adopted_ns = UINT64_MAX };
}

static bool is_foreign(const struct side_band *band, pid_t pid)
{
	/* The idle task has pid 0, and so has every task outside our pid namespace. */
	if (band->coverage == COVERAGE_ALL)
		return pid == band->own_pid || pid <= 0;
	return band->coverage == COVERAGE_CPU_WIDE && !tasks_process(band->tasks, pid);
}

/* A process can turn up without a birth: it has entered the cgroup, or was born as we began. */
static struct error *meet_process(struct side_band *band, pid_t pid, uint64_t time_ns)
{
	return band->coverage == COVERAGE_ALL ? adopt_running_process(band, pid, time_ns) : NULL;
}

struct error *side_band_task(struct side_band *band, const struct perf_record *record,
			     struct task **task)
{
	pid_t pid = record->has_task ? record->pid : NO_TASK;
	pid_t tid = record->has_task ? record->tid : NO_TASK;
	*task = tasks_find(band->tasks, tid, record->time_ns);
	if (*task && ((*task)->pid == pid || tid < 0) &&
	    record->time_ns - MIN(record->time_ns, (*task)->died_ns) < AFTERLIFE_NS)
		return NULL;
	*task = NULL;
	if (is_foreign(band, pid))
		return NULL;
	TRY(meet_process(band, pid, record->time_ns));
	struct task *met = tasks_find(band->tasks, tid, STILL_ALIVE);
	if (met && met->pid == pid && met->died_ns == STILL_ALIVE) {
		*task = met;
		return NULL;
	}
	const struct spaces *all = band->tasks->spaces;
	struct proc_stat stat;
	bool named = all->inspector->read_stat && all->inspector->read_stat(pid, tid, &stat) &&
		     upcoming_change(&all->upcoming, pid, record->time_ns, 0, 0) != UPCOMING_EXEC;
	const char *idle_name = tid == 0 ? "swapper" : NULL;
	return tasks_adopt(band->tasks, pid, tid, named ? stat.comm : idle_name, task);
}

static struct error *apply_mmap(struct side_band *band, const struct perf_record *record)
{
	struct mmap_record map = record->mmap;
	uint16_t mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	if (mode == PERF_RECORD_MISC_GUEST_KERNEL || mode == PERF_RECORD_MISC_GUEST_USER)
		return NULL;
	if (record->pid < 0 || mode == PERF_RECORD_MISC_KERNEL)
		return kernel_names_map(band->tasks->spaces->kernel_names, map);
	struct task *task;
	TRY(side_band_task(band, record, &task));
	if (!task)
		return NULL;
	if (band->heap && module_is_tracker(map.name)) {
		TRY(heap_tracker_mapped(band->heap, record->pid, map.offset, record->time_ns));
		if (!map.prot) /* a message, or a gap between its segments */
			return NULL;
	}
	struct heap_renewal renewal;
	TRY(space_map(task_phase_at(task, record->time_ns)->space, &map, record->tid,
		      record->time_ns, &renewal));
	return band->heap && renewal.size
		       ? heap_memory_renewed(band->heap, record->pid, &renewal, record->time_ns)
		       : NULL;
}

static struct error *apply_exec(struct side_band *band, const struct perf_record *record)
{
	const struct process *process = tasks_process(band->tasks, record->pid);
	/* The second report of an exec finds the space that the first made, still empty. */
	bool echo = band->coverage == COVERAGE_OVERLAPPING && process &&
		    !process->space->unreported && !process->space->maps.current.count;
	if (echo || is_foreign(band, record->pid))
		return NULL;
	if (record->pid == band->held_pid)
		band->held_pid = 0;
	TRY(tasks_exec(band->tasks, record));
	return band->heap
		       ? heap_process_execed(band->heap, record->pid, record->comm, record->time_ns)
		       : NULL;
}

static struct error *apply_comm(struct side_band *band, const struct perf_record *record)
{
	/* Without a time it is perf's account of a process that was running already. */
	if ((record->misc & PERF_RECORD_MISC_COMM_EXEC) && (record->time_ns || !record->has_time))
		return apply_exec(band, record);
	struct task *task;
	TRY(side_band_task(band, record, &task));
	return task ? tasks_rename(band->tasks, task, record->comm, record->time_ns) : NULL;
}

static bool is_known_birth(struct side_band *band, const struct perf_record *record)
{
	const struct task *task = tasks_find(band->tasks, record->tid, STILL_ALIVE);
	if (!task || task->pid != record->pid || task->died_ns != STILL_ALIVE)
		return false;
	if (task->born_ns)
		return record->time_ns - task->born_ns < ECHO_NS;
	return record->time_ns <= band->adopted_ns;
}

static struct error *apply_fork(struct side_band *band, const struct perf_record *record)
{
	if (is_foreign(band, record->parent.pid))
		return NULL;
	TRY(meet_process(band, record->parent.pid, record->time_ns));
	if (is_known_birth(band, record))
		return NULL;
	TRY(tasks_fork(band->tasks, record));
	if (record->pid == record->parent.pid)
		return sighting_find_idle_stack(tasks_find(band->tasks, record->tid, STILL_ALIVE),
						record->time_ns);
	return band->heap ? heap_process_forked(band->heap, record->parent.pid, record->pid,
						record->time_ns)
			  : NULL;
}

static struct error *apply_exit(struct side_band *band, const struct perf_record *record)
{
	struct task *task = tasks_find(band->tasks, record->tid, record->time_ns);
	if (!task || task->pid != record->pid)
		TRY(side_band_task(band, record, &task));
	if (!task || task->died_ns != STILL_ALIVE)
		return NULL;
	TRY(tasks_exit(band->tasks, task, record->time_ns));
	if (!band->heap || tasks_process(band->tasks, record->pid))
		return NULL;
	return heap_process_exited(band->heap, record->pid, record->time_ns);
}

struct error *side_band_apply(struct side_band *band, const struct perf_record *record)
{
	switch (record->type) {
	case PERF_RECORD_MMAP2:
		return apply_mmap(band, record);
	case PERF_RECORD_COMM:
		return apply_comm(band, record);
	case PERF_RECORD_FORK:
		return apply_fork(band, record);
	case PERF_RECORD_EXIT:
		return apply_exit(band, record);
	default:
		return NULL;
	}
}
