#include "collector/heap/processes.h"

#include <stdio.h>

#include "base/number.h"
#include "base/text.h"

enum {
	INTEREST_CHANGES = 1 << 16 /* when there are this many, the older half is dropped */
};

struct live_entry {
	pid_t pid;
	struct heap_process *process;
};

static void process_free(struct heap_process *process)
{
	if (!process)
		return;
	memory_clear(&process->memory);
	vec_free(&process->interest_changes);
	free(process);
}
DEFINE_AUTO(struct heap_process, process_free);

void processes_init(struct processes *processes, struct memory_context *context)
{
	*processes = (struct processes){ context, MAP_OF(struct live_entry, pid) };
}

void processes_clear(struct processes *processes)
{
	MAP_FOREACH(struct live_entry, entry, &processes->live)
		process_free(entry->process);
	map_clear(&processes->live);
	for (size_t i = 0; i < ENDED_PROCESSES; i++)
		process_free(processes->ended[i]);
}

static struct heap_process *find_live(const struct processes *processes, pid_t pid)
{
	const struct live_entry *entry = map_find(&processes->live, &pid);
	return entry ? entry->process : NULL;
}

struct heap_process *processes_find(const struct processes *processes, pid_t pid, uint64_t time)
{
	struct heap_process *process = find_live(processes, pid);
	if (process && process->memory.born <= time)
		return process;
	for (size_t i = 0; i < MIN(processes->ended_count, ENDED_PROCESSES); i++) {
		process = processes->ended[i];
		if (process->pid == pid && process->memory.born <= time &&
		    time < process->memory.died)
			return process;
	}
	return NULL;
}

static void add_to_census(struct census *all, const struct heap_process *process)
{
	struct census *census = &all[process->coverage];
	census->count++;
	for (size_t i = 0; i < census->name_count; i++)
		if (text_equal(census->names[i], process->comm))
			return;
	if (census->name_count < NAMED_PROCESSES)
		memcpy(census->names[census->name_count++], process->comm, PROCESS_NAME_BYTES);
	else
		census->has_more_names = true;
}

void processes_count(const struct processes *processes, struct census census[COVERAGE_LIMIT])
{
	memcpy(census, processes->ended_census, sizeof(processes->ended_census));
	MAP_FOREACH(struct live_entry, entry, &processes->live)
		add_to_census(census, entry->process);
}

static struct error *end(struct processes *processes, pid_t pid, uint64_t time, bool by_exec)
{
	struct live_entry *entry = map_find(&processes->live, &pid);
	if (!entry)
		return NULL;
	struct heap_process *process = entry->process;
	map_remove(&processes->live, entry);
	processes->last_found = NULL;
	struct heap_process **place = &processes->ended[processes->ended_count++ % ENDED_PROCESSES];
	process_free(*place);
	*place = process;

	if (process->instance)
		inbox_end_process(processes->context->inbox, pid, process->instance);
	/* Fork and exec together start one process. */
	bool is_passing = by_exec && process->is_forked;
	if (!is_passing)
		add_to_census(processes->ended_census, process);
	struct error *error = memory_end(&process->memory, time);
	/* Holding on to the parent's tables would make the parent copy them. */
	if (is_passing)
		memory_clear(&process->memory);
	return error;
}

/* A process as it is after exec, or as a copy of `parent`. NULL when memory ran out. */
static struct heap_process *process_create(struct processes *processes, pid_t pid,
					   struct heap_process *parent, uint64_t time)
{
	struct heap_process *process = malloc(sizeof(*process));
	if (!process)
		return NULL;
	*process = (struct heap_process){ pid, "?", COVERAGE_NONE, .is_forked = parent != NULL };
	if (parent) {
		memcpy(process->comm, parent->comm, PROCESS_NAME_BYTES);
		process->coverage = parent->coverage;
		process->has_left = parent->has_left;
		process->interest_depth = parent->interest_depth;
		process->began_in_interest = parent->interest_depth > 0;
	}
	memory_init(&process->memory, processes->context,
		    parent && !parent->has_left ? &parent->memory : NULL, time);
	return process;
}

/* Takes the process, and ends the one that had its pid. */
static struct error *start(struct processes *processes, struct heap_process *created, bool by_exec)
{
	AUTO(process_free) struct heap_process *process = created;
	TRY_ALLOC(process);
	TRY(end(processes, process->pid, process->memory.born, by_exec));
	struct live_entry *entry = map_insert(&processes->live, &process->pid, NULL);
	TRY_ALLOC(entry);
	entry->process = TAKE(process);
	return NULL;
}

struct error *processes_fork(struct processes *processes, pid_t parent_pid, pid_t child,
			     uint64_t time)
{
	/* A record that comes late must not undo what came in time, nor copy a later heap. */
	const struct heap_process *known = find_live(processes, child);
	if (known && known->memory.born >= time)
		return NULL;
	struct heap_process *parent = find_live(processes, parent_pid);
	if (!parent || parent->memory.born > time)
		return end(processes, child, time, false);
	TRY(memory_settle(processes->context));
	return start(processes, process_create(processes, child, parent, time), false);
}

struct error *processes_exec(struct processes *processes, pid_t pid, const char *comm,
			     uint64_t time)
{
	struct heap_process *process = find_live(processes, pid);
	if (!process || process->memory.born < time) {
		bool in_interest = process && process->interest_depth;
		uint32_t before = process ? process->coverage : COVERAGE_NONE;
		TRY(start(processes, process_create(processes, pid, NULL, time), true));
		process = find_live(processes, pid);
		/* These outlast exec, and may end the loader before the tracker can say so. */
		if (before == COVERAGE_SECCOMP || before == COVERAGE_NO_TSC)
			process->coverage = before;
		process->interest_depth = process->began_in_interest = in_interest;
	}
	snprintf(process->comm, PROCESS_NAME_BYTES, "%s", comm);
	text_make_printable(process->comm);
	return NULL;
}

struct error *processes_exit(struct processes *processes, pid_t pid, uint64_t time)
{
	const struct heap_process *process = find_live(processes, pid);
	return process && process->memory.born <= time ? end(processes, pid, time, false) : NULL;
}

/* The process that wrote the event; NULL if it has ended. */
static struct error *find_writer(struct processes *processes, const struct heap_event *event,
				 struct heap_process **writer)
{
	const struct chunk_owner *owner = event->owner;
	struct heap_process *process = find_live(processes, owner->pid);
	*writer = NULL;
	if (process && process->instance != owner->instance) {
		if (event->time < process->memory.born || owner->instance < process->instance)
			return NULL;
		/* If so, the record of a fork or an exec was lost. */
		bool has_execed =
			event->kind == EVENT_START && !coverage_is_silent(owner->coverage);
		if (process->instance || (process->is_forked && has_execed))
			process = NULL;
	} else if (!process && processes_find(processes, owner->pid, event->time)) {
		return NULL;
	}
	if (!process) {
		TRY(start(processes, process_create(processes, owner->pid, NULL, event->time),
			  true));
		process = find_live(processes, owner->pid);
	}
	process->instance = owner->instance;
	*writer = process;
	return NULL;
}

struct error *process_leave(struct heap_process *process, uint32_t reason, uint64_t time)
{
	if (TAKE_OR(process->has_left, true))
		return NULL;
	process->coverage = MIN(reason, COVERAGE_NONE);
	return memory_end(&process->memory, time);
}

static struct error *change_interest(struct heap_process *process, bool begins, uint64_t time)
{
	if (!begins && !process->interest_depth)
		return NULL;
	process->interest_depth += begins ? 1 : -1;
	if (process->interest_depth != begins)
		return NULL;
	if (process->interest_changes.count == INTEREST_CHANGES) {
		/* What remains starts with an entry, so that older times read as outside. */
		vec_remove(&process->interest_changes, 0,
			   INTEREST_CHANGES / 2 + process->began_in_interest);
		process->began_in_interest = false;
	}
	TRY_ALLOC(vec_push(&process->interest_changes, time));
	return NULL;
}

bool process_in_interest(const struct heap_process *process, uint64_t time)
{
	size_t changes = process->interest_changes.count;
	while (changes && process->interest_changes.items[changes - 1] > time)
		changes--;
	return process->began_in_interest != (changes % 2 == 1);
}

/* What the event means beyond the process's own tables. */
static struct error *apply_outside(struct processes *processes, struct heap_process *process,
				   const struct heap_event *event)
{
	struct memory_context *context = processes->context;
	const struct heap_hooks *hooks = &context->hooks;
	uint64_t time_ns = ticks_to_ns(&context->ticks, event->time);
	switch (event->kind) {
	case EVENT_STACK:
		return sites_explain(context->sites, event, time_ns);
	case EVENT_INTEREST:
		processes->saw_interest |= event->address != 0;
		return change_interest(process, event->address != 0, event->time);
	case EVENT_UNMAP:
		return hooks->remapped(hooks->context, process->pid, time_ns, event->address,
				       event->size, 0, 0);
	case EVENT_REMAP:
		return hooks->remapped(hooks->context, process->pid, time_ns, event->old_address,
				       event->old_size, event->address, event->size);
	default:
		return NULL;
	}
}

struct error *processes_apply(struct processes *processes, struct event_run *run)
{
	const struct chunk_owner *owner = run->owner;
	struct heap_event event;
	event.owner = owner;
	if (!heap_event_next(run, &event))
		return NULL;
	struct heap_process *process = processes->last_found;
	if (!process || process->pid != owner->pid || process->instance != owner->instance) {
		TRY(find_writer(processes, &event, &process));
		processes->last_found = process;
		if (!process)
			return NULL;
	}
	if (coverage_is_silent(owner->coverage) || process->has_left)
		return process_leave(process, owner->coverage, event.time);
	process->coverage = owner->coverage;
	if (run->opens_chunk) {
		const struct heap_hooks *hooks = &processes->context->hooks;
		TRY(hooks->thread_pointer(hooks->context, owner->pid, owner->tid,
					  owner->thread_pointer));
	}
	do {
		if (!heap_event_is_of_blocks(&event))
			TRY(apply_outside(processes, process, &event));
		TRY(memory_apply(&process->memory, &event, run));
	} while (heap_event_next(run, &event));
	return NULL;
}
