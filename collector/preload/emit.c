#include "collector/preload/emit.h"

#include "collector/preload/loader.h"

enum {
	STACK_HEAD_WORDS = 5,
	/* A stack's explanation, and the longest run of events that one call writes after it. */
	CALL_WORDS = STACK_HEAD_WORDS + STACK_DEPTH + 10,
	/* Compilers and interpreters seldom repeat a deep stack, and each new one costs a walk. */
	MANY_STACKS = 4096,
	LONG_REACH = 8,
	SHORT_REACH = 4,
};

static _Atomic unsigned stacks_explained; /* up to MANY_STACKS */

/* Large blocks are few and matter most, so they keep their long stacks. */
INLINE unsigned reach_of(const struct call *call)
{
	/* An arena serves many callers: only the allocator's own frame says what it is. */
	if (call->allocator == ALLOCATOR_ARENA)
		return 0;
	bool is_small = !call->entered && call->allocator < ALLOCATOR_MMAP;
	return is_small && stacks_explained >= MANY_STACKS ? SHORT_REACH : LONG_REACH;
}

INLINE uint64_t stack_name(uint64_t hash, uint64_t epoch, enum allocator allocator)
{
	return unwind_mix(hash, epoch + allocator) | 1;
}

INLINE _Atomic uint64_t *slot_of(uint64_t stack)
{
	return &channel.segment->explained[stack_slot(stack)];
}

/* Names the call's stack, and explains the name first unless that was done lately. */
INLINE uint64_t *put_stack(struct chunk_lane *lane, uint64_t *at, const struct call *call,
			   uint64_t *stack)
{
	*stack = 0;
	if (!call->entry)
		return at;
	uint64_t generation = loader_generation();
	uint64_t epoch = channel_thread.seed + generation * ALLOCATOR_LIMIT;
	uint64_t hash = unwind_recognise(call->entry, generation);
	*stack = stack_name(hash, epoch, call->allocator);
	if (LIKELY(hash && *slot_of(*stack) == *stack))
		return at;

	size_t count;
	hash = unwind(call->entry, generation, reach_of(call), at + STACK_HEAD_WORDS, &count);
	*stack = stack_name(hash, epoch, call->allocator);
	if (*slot_of(*stack) == *stack)
		return at;
	if (stacks_explained < MANY_STACKS)
		stacks_explained++;
	at = channel_put(at, call->entered ? call->entered : channel_ticks(), EVENT_STACK, count);
	*at++ = *stack;
	*at++ = call->allocator;
	*at++ = epoch;
	/* Before any other thread can rely on it. */
	channel_publish(lane, at + count);
	atomic_store_explicit(slot_of(*stack), *stack, memory_order_release);
	return at + count;
}

INLINE uint64_t *put_block(uint64_t *at, uint64_t ticks, enum event_kind kind, const void *start,
			   size_t size, uint64_t stack)
{
	at = channel_put(at, ticks, kind, (uintptr_t)start);
	at[0] = size;
	at[1] = stack;
	return at + 2;
}

void emit_allocate(const struct call *call, const void *block, size_t size)
{
	struct chunk_lane *lane;
	uint64_t stack, *at = channel_reserve(&lane, CALL_WORDS);
	if (UNLIKELY(!at)) {
		channel_drop_block(NULL);
		return;
	}
	at = put_stack(lane, at, call, &stack);
	channel_commit(lane, put_block(at, channel_ticks(), EVENT_ALLOCATE, block, size, stack));
}

void emit_replace(const struct call *call, const void *old, const void *block, size_t size)
{
	struct chunk_lane *lane;
	uint64_t stack = 0, *at = channel_reserve(&lane, CALL_WORDS);
	if (UNLIKELY(!at)) {
		channel_drop_block(old);
		return;
	}
	if (block) {
		at = put_stack(lane, at, call, &stack);
		at = put_block(at, call->entered, EVENT_PREPARE, block, size, stack);
	}
	at = put_block(at, channel_ticks(), EVENT_REPLACE, block, size, stack);
	*at++ = call->entered;
	*at++ = (uintptr_t)old;
	channel_commit(lane, at);
}

void emit_free(const void *block)
{
	struct chunk_lane *lane;
	uint64_t *at = channel_reserve(&lane, 2);
	if (LIKELY(at))
		channel_commit(lane,
			       channel_put(at, channel_ticks(), EVENT_FREE, (uintptr_t)block));
	else
		channel_drop_block(block);
}

/* Loss of one of these could leave a mapping or a named range that outlives its memory. */
static uint64_t *begin_span(struct chunk_lane **lane, size_t words)
{
	uint64_t *at = channel_reserve(lane, words);
	if (!at)
		channel_drop_span();
	return at;
}

void emit_map(const struct call *call, const void *start, size_t size, enum mapped_kind kind)
{
	struct chunk_lane *lane;
	uint64_t stack, *at = begin_span(&lane, CALL_WORDS);
	if (!at)
		return;
	at = put_stack(lane, at, call, &stack);
	at = put_block(at, channel_ticks(), EVENT_MAP, start, size, stack);
	*at++ = kind;
	channel_commit(lane, at);
}

void emit_remap(const struct call *call, const void *old, size_t old_size, const void *start,
		size_t size)
{
	struct chunk_lane *lane;
	uint64_t stack, *at = begin_span(&lane, CALL_WORDS);
	if (!at)
		return;
	at = put_stack(lane, at, call, &stack);
	at = put_block(at, channel_ticks(), EVENT_REMAP, start, size, stack);
	*at++ = call->entered;
	*at++ = (uintptr_t)old;
	*at++ = old_size;
	channel_commit(lane, at);
}

static void end_span(uint64_t ticks, enum event_kind kind, const void *start, size_t size)
{
	struct chunk_lane *lane;
	uint64_t *at = begin_span(&lane, 3);
	if (!at)
		return;
	at = channel_put(at, ticks, kind, (uintptr_t)start);
	*at++ = size;
	channel_commit(lane, at);
}

void emit_unmap(uint64_t entered, const void *start, size_t size)
{
	end_span(entered, EVENT_UNMAP, start, size);
}

void emit_forget(const void *start, size_t size)
{
	if (!channel.has_left) /* else the clock may be forbidden */
		end_span(channel_ticks(), EVENT_FORGET, start, size);
}

static char *put_string(char *out, const char *text)
{
	for (size_t i = 0; text && text[i] && i < NAME_WORDS * sizeof(uint64_t) - 1; i++)
		*out++ = text[i];
	*out++ = '\0';
	return out;
}

void emit_name(const void *start, size_t size, const char *name, const char *type)
{
	struct chunk_lane *lane;
	uint64_t *at = begin_span(&lane, 4 + 2 * NAME_WORDS);
	if (!at)
		return;
	char *text = (char *)(at + 4), *end = put_string(put_string(text, name), type);
	size_t words = (size_t)(end - text + 7) / sizeof(uint64_t);
	at = put_block(at, channel_ticks(), EVENT_NAME, start, size, words);
	channel_commit(lane, at + words);
}

void emit_interest(int begins)
{
	struct chunk_lane *lane;
	uint64_t *at = channel_reserve(&lane, 2);
	if (at)
		channel_commit(lane, channel_put(at, channel_ticks(), EVENT_INTEREST, begins != 0));
	else
		channel_drop_block(NULL);
}
