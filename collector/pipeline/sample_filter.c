#include "collector/pipeline/sample_filter.h"

#include <assert.h>

/*
 * Linux 6.12 prepares one sample for all the events that count a page fault, so each of them
 * delivers the id and time of whichever came first. One such copy is kept, whatever its id.
 */
static bool is_duplicate(struct chosen_stream *stream, const struct perf_event_attr *attr,
			 const struct perf_record *record)
{
	bool copy = attr->type == PERF_TYPE_SOFTWARE && record->sample.addr &&
		    record->sample.addr == stream->last.addr && record->id == stream->last.id &&
		    record->time_ns == stream->last.time_ns;
	bool duplicate = copy ? stream->last.kept : record->id != stream->id;
	stream->last.id = record->id;
	stream->last.time_ns = record->time_ns;
	stream->last.addr = record->sample.addr;
	stream->last.kept = copy || !duplicate;
	return duplicate;
}

/* Of the events that cover a task on a CPU, the first to be heard from is believed. */
static struct error *check_duplicate(struct task *task, const struct known_event *known,
				     const struct perf_record *record, bool *duplicate)
{
	size_t i = 0;
	while (i < task->streams.count && (task->streams.items[i].event != known->index ||
					   task->streams.items[i].cpu != record->cpu))
		i++;
	if (i == task->streams.count)
		TRY_ALLOC(
			vec_push(&task->streams,
				 (struct chosen_stream){ known->index, record->cpu, record->id }));
	*duplicate = is_duplicate(&task->streams.items[i], &known->event.attr, record);
	return NULL;
}

/* One wide access trips each breakpoint that it covers, in one trap and so with equal registers. */
static bool repeats_last_trap(struct task *task, const struct known_event *known,
			      const struct sample *sample)
{
	uint64_t digest = 0, value;
	for (unsigned number = 0; number < 64; number++)
		if (sample_user_register(&known->event.attr, sample, number, &value))
			digest = (digest ^ value) * UINT64_C(0x100000001b3);
	if (digest && digest == task->last_trap.registers && known->index != task->last_trap.event)
		return true;
	task->last_trap.event = known->index;
	task->last_trap.registers = digest;
	return false;
}

/* A process that has gone is taken to be where it was, or where its parent was. */
static bool is_in_wanted_cgroup(const struct sample_filter *filter, const struct tasks *tasks,
				pid_t pid, uint64_t time_ns)
{
	const uint64_t pause_ns = 40 * NS_PER_MS;
	struct process *process = tasks_process(tasks, pid);
	if (process && time_ns >= process->cgroup_due_ns) {
		process->cgroup_due_ns = time_ns + pause_ns;
		filter->ask_member(filter->context, pid, &process->is_in_cgroup);
	}
	return process && process->is_in_cgroup;
}

struct error *sample_filter_check(const struct sample_filter *filter, const struct side_band *band,
				  const struct known_event *known, struct task *task,
				  const struct perf_record *record, bool *unwanted)
{
	assert(!filter->paused || band->heap);
	const struct event *event = &known->event;
	*unwanted = (band->held_pid && task->pid == band->held_pid) || event->role == EVENT_LEADER;
	if (!*unwanted && filter->ask_member)
		*unwanted = !is_in_wanted_cgroup(filter, band->tasks, task->pid, record->time_ns);
	if (!*unwanted && !event_is_background(event))
		*unwanted = (filter->tids && !pid_list_has(filter->tids, task->tid)) ||
			    (filter->paused &&
			     !heap_in_region_of_interest(band->heap, task->pid, record->time_ns));
	if (!*unwanted && band->coverage == COVERAGE_OVERLAPPING && !event->takes_turns)
		TRY(check_duplicate(task, known, record, unwanted));
	if (!*unwanted && event->shares_traps)
		*unwanted = repeats_last_trap(task, known, &record->sample);
	return NULL;
}
