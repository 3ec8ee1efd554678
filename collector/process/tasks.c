#include "collector/process/tasks.h"

#include <assert.h>
#include <stdio.h>

#include "base/number.h"
#include "collector/process/space.sql.h"

enum {
	MOST_ENDED = 4096,
	MOST_PHASES = 64, /* of one task: thread pools rename their threads without end */
};

struct tid_entry {
	pid_t tid;
	struct task *latest;
};

void tasks_init(struct tasks *tasks, struct spaces *spaces)
{
	*tasks = (struct tasks){
		.spaces = spaces,
		.by_tid = MAP_OF(struct tid_entry, tid),
		.processes = MAP_OF(struct process, pid),
	};
}

static void free_phases(struct phase *phase)
{
	while (phase) {
		struct phase *earlier = phase->earlier;
		space_release(phase->space);
		free(phase);
		phase = earlier;
	}
}

static void task_free(struct task *task)
{
	free_phases(task->phase);
	thread_memory_clear(&task->memory);
	vec_free(&task->streams);
	free(task);
}
DEFINE_AUTO(struct task, task_free);

void tasks_clear(struct tasks *tasks)
{
	MAP_FOREACH(struct tid_entry, entry, &tasks->by_tid) {
		for (struct task *task; (task = entry->latest);) {
			entry->latest = task->earlier;
			task_free(task);
		}
	}
	MAP_FOREACH(struct process, process, &tasks->processes)
		space_release(process->space);
	map_clear(&tasks->by_tid);
	map_clear(&tasks->processes);
	vec_free(&tasks->ended);
}

struct task *tasks_find(struct tasks *tasks, pid_t tid, uint64_t time_ns)
{
	struct task *task = tasks->last_found;
	if (!task || task->tid != tid) {
		const struct tid_entry *entry = map_find(&tasks->by_tid, &tid);
		task = tasks->last_found = entry ? entry->latest : NULL;
	}
	while (task && task->earlier && task->born_ns > time_ns)
		task = task->earlier;
	return task;
}

struct process *tasks_process(const struct tasks *tasks, pid_t pid)
{
	return map_find(&tasks->processes, &pid);
}

struct task *tasks_next_live(const struct tasks *tasks, size_t *position)
{
	for (int lap = 0; lap < 2; lap++, *position = 0)
		for (const struct tid_entry *entry; (entry = map_next(&tasks->by_tid, position));)
			if (entry->latest->died_ns == STILL_ALIVE && !entry->latest->is_hidden)
				return entry->latest;
	return NULL;
}

pid_t tasks_live_tid(struct tasks *tasks, pid_t pid)
{
	const struct task *first = tasks_find(tasks, pid, STILL_ALIVE);
	if (first && first->died_ns == STILL_ALIVE)
		return pid;
	MAP_FOREACH(struct tid_entry, entry, &tasks->by_tid)
		if (entry->latest->pid == pid && entry->latest->died_ns == STILL_ALIVE)
			return entry->tid;
	return pid;
}

struct phase *task_phase_at(const struct task *task, uint64_t time_ns)
{
	struct phase *phase = task->phase;
	while (phase->earlier && phase->since_ns > time_ns)
		phase = phase->earlier;
	return phase;
}

static bool is_left_out(const struct tasks *tasks, const struct task *task)
{
	return tasks->chosen_tids && !pid_list_has(tasks->chosen_tids, task->tid);
}

static struct error *store(struct tasks *tasks, struct task *task)
{
	struct catalog *catalog = tasks->spaces->catalog;
	task->stored_samples = task->samples;
	if (task->is_hidden)
		return NULL;
	return writer_put(catalog_writer(catalog), sql_store_task, DB_INT(task->id),
			  DB_INT(WRITER_RECORDING_ID), DB_INT_IF(task->pid != NO_TASK, task->pid),
			  DB_INT_IF(task->tid != NO_TASK, task->tid), DB_TEXT(task->phase->comm),
			  DB_INT_IF(task->parent_tid > 0, task->parent_tid),
			  catalog_time(catalog, task->born_ns),
			  catalog_time(catalog, task->died_ns == STILL_ALIVE ? 0 : task->died_ns),
			  DB_INT(task->samples), DB_ID(is_left_out(tasks, task)));
}

static struct error *begin_phase(struct task *task, struct space *space, const char *comm,
				 uint64_t time_ns)
{
	struct phase *phase = malloc(sizeof(*phase));
	TRY_ALLOC(phase);
	*phase = (struct phase){ task->phase, task, space_hold(space), time_ns };
	snprintf(phase->comm, sizeof(phase->comm), "%s", comm ? comm : "");
	task->phase = phase;
	for (int kept = 1; phase->earlier && kept < MOST_PHASES; kept++)
		phase = phase->earlier;
	free_phases(TAKE(phase->earlier));
	return NULL;
}

/* `parent` is the space to copy if the process is new. */
static struct error *find_process(struct tasks *tasks, pid_t pid, struct space *parent,
				  uint64_t time_ns, struct process **process)
{
	if ((*process = tasks_process(tasks, pid)))
		return NULL;
	AUTO(space_release) struct space *space = NULL;
	TRY(space_create(tasks->spaces, parent, pid, time_ns, &space));
	space->unreported |= !parent;
	TRY_ALLOC(*process = map_insert(&tasks->processes, &pid, NULL));
	(*process)->space = TAKE(space);
	(*process)->is_hidden = tasks->hides_unsampled;
	return NULL;
}

static struct error *add_task(struct tasks *tasks, struct process *process,
			      const struct task *model, const char *comm, struct task **out)
{
	AUTO(task_free) struct task *task = malloc(sizeof(*task));
	TRY_ALLOC(task);
	*task = *model;
	task->pid = process->pid;
	task->died_ns = STILL_ALIVE;
	TRY(begin_phase(task, process->space, comm, task->born_ns));
	struct tid_entry *entry = map_insert(&tasks->by_tid, &task->tid, NULL);
	TRY_ALLOC(entry);
	task->id = ++tasks->last_id;
	task->is_hidden = process->is_hidden;
	tasks->totals.seen += !task->is_hidden && !is_left_out(tasks, task);
	task->earlier = entry->latest;
	process->live_tasks++;
	if (task->tid == task->pid)
		process->space->main_task_id = task->id;
	*out = tasks->last_found = entry->latest = TAKE(task);
	return store(tasks, *out);
}

static struct error *end_if_alive(struct tasks *tasks, pid_t tid, uint64_t time_ns)
{
	struct task *task = tasks_find(tasks, tid, STILL_ALIVE);
	return task ? tasks_exit(tasks, task, time_ns) : NULL;
}

struct error *tasks_adopt(struct tasks *tasks, pid_t pid, pid_t tid, const char *comm,
			  struct task **task)
{
	struct process *process;
	TRY(find_process(tasks, pid, NULL, 0, &process));
	return add_task(tasks, process, &(struct task){ .tid = tid }, comm, task);
}

struct error *tasks_fork(struct tasks *tasks, const struct perf_record *record)
{
	/* If the tid still seems to be in use, its exit was lost. */
	TRY(end_if_alive(tasks, record->tid, record->time_ns));
	const struct task *parent = tasks_find(tasks, record->parent.tid, record->time_ns);
	const struct process *parent_process = tasks_process(tasks, record->parent.pid);
	struct task model = { .tid = record->tid,
			      .parent_tid = record->parent.tid,
			      .born_ns = record->time_ns };
	/* perf's own records of what existed already are followed by that process's mappings. */
	bool copies = parent_process && record->pid != record->parent.pid &&
		      !(record->misc & PERF_RECORD_MISC_FORK_EXEC);
	if (copies && parent)
		model.memory.thread_pointer = parent->memory.thread_pointer;
	bool is_in_cgroup = parent_process && parent_process->is_in_cgroup;
	struct process *process;
	TRY(find_process(tasks, record->pid, copies ? parent_process->space : NULL, record->time_ns,
			 &process));
	process->is_in_cgroup = is_in_cgroup;
	struct task *task;
	return add_task(tasks, process, &model, parent ? parent->phase->comm : NULL, &task);
}

struct error *tasks_rename(struct tasks *tasks, struct task *task, const char *comm,
			   uint64_t time_ns)
{
	if (strncmp(task->phase->comm, comm, COMM_BYTES - 1) == 0)
		return NULL;
	TRY(begin_phase(task, task->phase->space, comm, time_ns));
	return store(tasks, task);
}

static struct error *end_other_threads(struct tasks *tasks, const struct task *survivor,
				       uint64_t time_ns)
{
	AUTO_VEC VEC(pid_t) others = { 0 };
	MAP_FOREACH(struct tid_entry, entry, &tasks->by_tid)
		if (entry->latest != survivor && entry->latest->pid == survivor->pid)
			TRY_ALLOC(vec_push(&others, entry->tid));
	VEC_FOREACH(tid, &others)
		TRY(end_if_alive(tasks, *tid, time_ns));
	return NULL;
}

struct error *tasks_exec(struct tasks *tasks, const struct perf_record *record)
{
	struct process *process;
	TRY(find_process(tasks, record->pid, NULL, record->time_ns, &process));
	/* A worker that execs takes over the tid of the main thread, which has exited by then. */
	struct task *task = tasks_find(tasks, record->tid, STILL_ALIVE);
	if (!task || task->died_ns != STILL_ALIVE || task->pid != record->pid) {
		struct task model = { .tid = record->tid, .born_ns = record->time_ns };
		TRY(add_task(tasks, process, &model, NULL, &task));
	}
	if (process->live_tasks > 1)
		TRY(end_other_threads(tasks, task, record->time_ns));
	TRY(thread_memory_end(&task->memory, process->space, record->time_ns));
	task->memory = (struct thread_memory){ 0 };

	TRY(space_end(process->space, record->time_ns));
	struct space *space;
	TRY(space_create(tasks->spaces, NULL, record->pid, record->time_ns, &space));
	space->main_task_id = task->id;
	space_release(process->space);
	process->space = space;
	process->cgroup_due_ns = 0;
	TRY(begin_phase(task, space, record->comm, record->time_ns));
	return store(tasks, task);
}

static void count_if_unsampled(struct tasks *tasks, const struct task *task, uint64_t end_ns)
{
	if (task->samples || task->is_hidden || is_left_out(tasks, task))
		return;
	tasks->totals.unsampled++;
	/* One that was there before the start is more likely idle than short. */
	if (task->born_ns && end_ns > task->born_ns)
		tasks->totals.unsampled_ns += MIN(end_ns - task->born_ns, tasks->period_ns);
}

static struct error *forget(struct tasks *tasks, struct task *task)
{
	struct error *error = task->samples == task->stored_samples ? NULL : store(tasks, task);
	count_if_unsampled(tasks, task, task->died_ns);
	struct tid_entry *entry = map_find(&tasks->by_tid, &task->tid);
	assert(entry); /* every task is in its tid's list until it is forgotten */
	struct task **link = &entry->latest;
	while (*link != task)
		link = &(*link)->earlier;
	*link = task->earlier;
	if (!entry->latest)
		map_remove(&tasks->by_tid, entry);
	tasks->last_found = NULL;
	task_free(task);
	return error;
}

static struct error *forget_oldest(struct tasks *tasks, uint64_t now_ns)
{
	struct error *error = NULL;
	size_t count = 0;
	for (; count < tasks->ended.count; count++) {
		struct task *task = tasks->ended.items[count];
		if (tasks->ended.count - count < MOST_ENDED && task->died_ns + HORIZON_NS >= now_ns)
			break;
		error = error_first(error, forget(tasks, task));
	}
	vec_remove(&tasks->ended, 0, count);
	return error;
}

struct error *tasks_exit(struct tasks *tasks, struct task *task, uint64_t time_ns)
{
	if (task->died_ns != STILL_ALIVE)
		return NULL;
	TRY(forget_oldest(tasks, time_ns));
	TRY_ALLOC(vec_push(&tasks->ended, task));
	task->died_ns = MIN(time_ns, STILL_ALIVE - 1);
	struct process *process = tasks_process(tasks, task->pid);
	if (process && !--process->live_tasks) {
		TRY(space_end(process->space, time_ns));
		space_release(process->space);
		map_remove(&tasks->processes, process);
	}
	TRY(thread_memory_end(&task->memory, task->phase->space, time_ns));
	return store(tasks, task);
}

static struct error *show(struct tasks *tasks, struct task *task)
{
	tasks->totals.seen += TAKE_OR(task->is_hidden, false) && !is_left_out(tasks, task);
	return store(tasks, task);
}

struct error *tasks_reveal(struct tasks *tasks, struct task *task)
{
	TRY(show(tasks, task));
	struct process *process = tasks_process(tasks, task->pid);
	if (!process || !TAKE_OR(process->is_hidden, false) ||
	    (process->live_tasks == 1 && task->tid == task->pid))
		return NULL;
	/* The sampled thread may use the others' stacks, which go by their names. */
	MAP_FOREACH(struct tid_entry, entry, &tasks->by_tid)
		if (entry->latest->pid == task->pid && entry->latest->is_hidden)
			TRY(show(tasks, entry->latest));
	return NULL;
}

struct error *tasks_phase_id(struct tasks *tasks, struct phase *phase, uint32_t *id)
{
	if (!phase->id) {
		uint32_t space;
		TRY(space_id(phase->space, &space));
		phase->id = ++tasks->phases;
		TRY(writer_put(catalog_writer(tasks->spaces->catalog), sql_add_phase,
			       DB_INT(phase->id), DB_INT(phase->task->id), DB_INT(space),
			       DB_TEXT(phase->comm)));
	}
	*id = phase->id;
	return NULL;
}

struct error *tasks_store_counts(struct tasks *tasks)
{
	MAP_FOREACH(struct tid_entry, entry, &tasks->by_tid)
		for (struct task *task = entry->latest; task; task = task->earlier)
			if (task->samples != task->stored_samples)
				TRY(store(tasks, task));
	return NULL;
}

struct task_census tasks_take_census(struct tasks *tasks, uint64_t end_ns, uint64_t samples,
				     uint64_t cpu_ns)
{
	MAP_FOREACH(struct tid_entry, entry, &tasks->by_tid)
		for (const struct task *task = entry->latest; task; task = task->earlier)
			count_if_unsampled(tasks, task, MIN(task->died_ns, end_ns));
	/* The kernel keeps no time for each task, but each of them ran for less than a period. */
	uint64_t sampled_ns = MIN(cpu_ns, samples * tasks->period_ns);
	return (struct task_census){
		.running_processes = map_count(&tasks->processes),
		.unsampled_tasks = tasks->totals.unsampled,
		.unsampled_cpu_ns = MIN(tasks->totals.unsampled_ns, cpu_ns - sampled_ns),
	};
}
