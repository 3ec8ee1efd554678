#include "collector/pipeline/cpu_meter.h"

#include "base/clock.h"
#include "base/number.h"

enum {
	/* So much can be missed of a process that somebody else reaps. */
	SHORTEST_PAUSE_NS = 20 * NS_PER_MS,
	/* Each process and thread makes a reading dearer. These keep it near 0.5% of a CPU. */
	PAUSE_PER_PROCESS_NS = 3 * NS_PER_MS,
	PAUSE_PER_TASK_NS = NS_PER_MS / 10,
};

struct metered_process {
	pid_t pid;
	struct process_times last;
	uint64_t peak_pages; /* resident at any reading */
	bool is_gone;
};

void cpu_meter_init(struct cpu_meter *meter)
{
	*meter = (struct cpu_meter){ MAP_OF(struct metered_process, pid) };
}

void cpu_meter_clear(struct cpu_meter *meter)
{
	map_clear(&meter->processes);
}

static void add_growth(struct cpu_time *sum, struct cpu_time from, struct cpu_time to)
{
	sum->user_ns += to.user_ns - MIN(from.user_ns, to.user_ns);
	sum->kernel_ns += to.kernel_ns - MIN(from.kernel_ns, to.kernel_ns);
	sum->faults += to.faults - MIN(from.faults, to.faults);
}

static struct error *add(struct cpu_meter *meter, const struct tasks *tasks, pid_t pid)
{
	if (!map_count(&meter->processes))
		meter->stolen_before_ns = tasks->spaces->inspector->stolen_ns();
	struct process_times times;
	if (!tasks->spaces->inspector->read_times(pid, meter->has_threads, &times))
		return NULL;
	struct metered_process *process = map_insert(&meter->processes, &pid, NULL);
	TRY_ALLOC(process);
	process->last = times;
	process->peak_pages = times.resident_pages;
	return NULL;
}

struct error *cpu_meter_adopt(struct cpu_meter *meter, const struct tasks *tasks, pid_t pid)
{
	return tasks->hides_unsampled ? NULL : add(meter, tasks, pid);
}

struct error *cpu_meter_choose_threads(struct cpu_meter *meter, const struct tasks *tasks,
				       const pid_list *tids)
{
	meter->has_threads = true;
	VEC_FOREACH(tid, tids)
		TRY(add(meter, tasks, *tid));
	return NULL;
}

/* A first touch makes the process larger than it has ever been. Other faults are repeats. */
static void count_repeats(struct cpu_meter *meter, struct metered_process *process,
			  const struct process_times *now)
{
	if (!now->resident_pages) /* it has exited, and may have grown before that */
		return;
	uint64_t faults = now->own.faults - MIN(process->last.own.faults, now->own.faults);
	uint64_t growth = now->resident_pages - MIN(process->peak_pages, now->resident_pages);
	process->peak_pages += growth;
	meter->repeated_faults += faults - MIN(growth, faults);
}

static void read_process(struct cpu_meter *meter, const struct inspector *inspector,
			 struct metered_process *process)
{
	struct process_times now;
	process->is_gone = !inspector->read_times(process->pid, meter->has_threads, &now);
	if (process->is_gone)
		return;
	meter->works = true;
	count_repeats(meter, process, &now);
	meter->trend.pages += now.resident_pages;
	meter->trend.changed_pages += MAX(now.resident_pages, process->last.resident_pages) -
				      MIN(now.resident_pages, process->last.resident_pages);
	add_growth(&meter->own, process->last.own, now.own);
	add_growth(&meter->reaped, process->last.reaped, now.reaped);
	process->last = now;
}

/* Whether a gone process's time has passed, through its gone ancestors, to one that we read. */
static bool has_heir(const struct cpu_meter *meter, const struct metered_process *process)
{
	for (size_t left = map_count(&meter->processes); left && process; left--) {
		if (!process->is_gone)
			return true;
		process = map_find(&meter->processes, &process->last.parent);
	}
	return false;
}

struct error *cpu_meter_read(struct cpu_meter *meter, const struct tasks *tasks)
{
	MAP_FOREACH(struct process, process, &tasks->processes)
		if (!process->is_hidden && !meter->has_threads)
			TRY_ALLOC(map_insert(&meter->processes, &process->pid, NULL));
	struct memory_trend *trend = &meter->trend;
	uint64_t changed_before = trend->changed_pages;
	trend->pages = 0;
	MAP_FOREACH(struct metered_process, process, &meter->processes)
		read_process(meter, tasks->spaces->inspector, process);
	trend->latest_pages[1] =
		TAKE_OR(trend->latest_pages[0], trend->changed_pages - changed_before);
	/* A parent that reaps a child is handed all of its time, that which we have seen too. */
	MAP_FOREACH(struct metered_process, process, &meter->processes) {
		if (!process->is_gone || meter->has_threads || !has_heir(meter, process))
			continue;
		add_growth(&meter->twice, (struct cpu_time){ 0 }, process->last.own);
		add_growth(&meter->twice, (struct cpu_time){ 0 }, process->last.reaped);
	}
	MAP_FOREACH(struct metered_process, process, &meter->processes)
		if (process->is_gone)
			map_remove(&meter->processes, process);
	return NULL;
}

struct error *cpu_meter_poll(struct cpu_meter *meter, const struct tasks *tasks)
{
	const struct inspector *inspector = tasks->spaces->inspector;
	uint64_t now_ns = inspector_now_ns(inspector), pause_ns = 0;
	if (!inspector->read_times || now_ns < meter->next_ns)
		return NULL;
	MAP_FOREACH(struct process, process, &tasks->processes)
		if (!process->is_hidden)
			pause_ns += PAUSE_PER_PROCESS_NS +
				    (uint64_t)process->live_tasks * PAUSE_PER_TASK_NS;
	meter->next_ns = now_ns + MAX(pause_ns, SHORTEST_PAUSE_NS);
	return cpu_meter_read(meter, tasks);
}

struct error *cpu_meter_stop(struct cpu_meter *meter, const struct tasks *tasks)
{
	uint64_t stolen_ns = tasks->spaces->inspector->stolen_ns();
	meter->stolen_ns = stolen_ns - MIN(meter->stolen_before_ns, stolen_ns);
	meter->next_ns = UINT64_MAX;
	return cpu_meter_read(meter, tasks);
}

struct cpu_time cpu_meter_total(const struct cpu_meter *meter)
{
	struct cpu_time total = meter->own;
	add_growth(&total, meter->twice, meter->reaped);
	return total;
}
