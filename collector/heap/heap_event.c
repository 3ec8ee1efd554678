#include "collector/heap/heap_event.h"

#include "base/number.h"

/* The words of each kind, without its `word_count`. */
static const uint8_t fixed_words[EVENT_KIND_LIMIT] = {
	[EVENT_START] = 2,  [EVENT_STACK] = 5,	  [EVENT_PREPARE] = 4,	[EVENT_REPLACE] = 6,
	[EVENT_MAP] = 5,    [EVENT_UNMAP] = 3,	  [EVENT_REMAP] = 7,	[EVENT_NAME] = 4,
	[EVENT_FORGET] = 3, [EVENT_INTEREST] = 2, [EVENT_ALLOCATE] = 4, [EVENT_FREE] = 2,
};

static size_t parse_tail(const volatile uint64_t *words, size_t left, uint64_t count, size_t limit,
			 struct heap_event *event)
{
	size_t length = fixed_words[event->kind];
	if (count > limit || count > left - length)
		return 0;
	event->word_count = count;
	for (size_t i = 0; i < count; i++)
		event->words[i] = words[length + i];
	return length + count;
}

/* The event's length in words, or 0. */
static size_t parse(const volatile uint64_t *words, size_t left, struct heap_event *event)
{
	uint64_t head = words[1], kind = head >> EVENT_KIND_SHIFT;
	size_t length = kind < EVENT_KIND_LIMIT ? fixed_words[kind] : 0;
	if (!length || length > left)
		return 0;
	event->kind = (enum event_kind)kind;
	heap_event_clamp(head & EVENT_ADDRESS_MASK, length > 2 ? words[2] : 0, &event->address,
			 &event->size);
	switch (event->kind) {
	case EVENT_STACK:
		event->stack = words[2];
		event->variant = words[3];
		event->epoch = words[4];
		return event->variant < ALLOCATOR_LIMIT
			       ? parse_tail(words, left, event->address, STACK_DEPTH, event)
			       : 0;
	case EVENT_NAME:
		return parse_tail(words, left, words[3], COUNT_OF(event->words), event);
	case EVENT_ALLOCATE:
	case EVENT_PREPARE:
		event->stack = words[3];
		return length;
	case EVENT_MAP:
		event->stack = words[3];
		event->variant = words[4];
		return length;
	case EVENT_REPLACE:
	case EVENT_REMAP:
		event->stack = words[3];
		event->entered = words[4];
		heap_event_clamp(words[5], kind == EVENT_REMAP ? words[6] : 0, &event->old_address,
				 &event->old_size);
		return length;
	default:
		return length;
	}
}

bool heap_event_next(struct event_run *run, struct heap_event *event)
{
	if (!run->left)
		return false;
	event->time = run->words[0];
	if (event->time > run->until)
		return false;
	size_t length = run->left >= 2 && event->time ? parse(run->words, run->left, event) : 0;
	run->damaged |= !length;
	run->words += length;
	run->left -= length;
	run->events += length != 0;
	return length;
}
