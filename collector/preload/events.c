#include "collector/preload/events.h"

enum {
	/* A stack's explanation, and the longest run of events that one call writes after it. */
	CALL_WORDS = 4 + STACK_DEPTH + 10,
};

/* Gives the hash of the call's stack, and explains it first unless that was done lately. */
INLINE uint64_t *put_stack(uint64_t *at, const struct call *call, uint64_t *hash)
{
	*hash = 0;
	if (!call->entry)
		return at;
	struct call_stack stack;
	uint64_t process = channel_thread.instance ^ (uint64_t)channel_thread.chunk->owner.pid
							     << 40;
	unwind(call->entry, process * ALLOCATOR_LIMIT + call->allocator, &stack);
	*hash = stack.hash;
	_Atomic uint64_t *slot = &channel.segment->explained[stack_slot(stack.hash)];
	if (LIKELY(atomic_load_explicit(slot, memory_order_acquire) == stack.hash))
		return at;

	at = channel_put(at, call->entered ? call->entered : channel_ticks(), EVENT_STACK,
			 stack.count);
	*at++ = stack.hash;
	*at++ = call->allocator;
	for (size_t i = 0; i < stack.count; i++)
		*at++ = stack.addresses[i];
	/* Published before any other thread can rely on it. */
	atomic_store_explicit(&channel_thread.chunk->used,
			      (uint32_t)(at - channel_thread.chunk->words), memory_order_release);
	atomic_store_explicit(slot, stack.hash, memory_order_release);
	return at;
}

INLINE uint64_t *put_block(uint64_t *at, uint64_t ticks, enum event_kind kind, const void *start,
			   size_t size, uint64_t stack)
{
	at = channel_put(at, ticks, kind, (uintptr_t)start);
	at[0] = size;
	at[1] = stack;
	return at + 2;
}

static void drop_free(const void *block)
{
	channel_drop(block ? &channel.segment->doubts[doubt_slot((uintptr_t)block)] : NULL);
}

/* Without it, a mapping or a named range could outlive its memory. */
static uint64_t *reserve_for_span(size_t words)
{
	uint64_t *at = channel_reserve(words);
	if (!at)
		channel_drop(&channel.segment->spans_doubted_at);
	return at;
}

void event_allocate(const struct call *call, const void *block, size_t size)
{
	uint64_t stack, *at = channel_reserve(CALL_WORDS);
	if (UNLIKELY(!at)) {
		channel_drop(NULL);
		return;
	}
	at = put_stack(at, call, &stack);
	channel_commit(put_block(at, channel_ticks(), EVENT_ALLOCATE, block, size, stack));
}

void event_replace(const struct call *call, const void *old, const void *block, size_t size)
{
	uint64_t stack = 0, *at = channel_reserve(CALL_WORDS);
	if (UNLIKELY(!at)) {
		drop_free(old);
		return;
	}
	if (block) {
		at = put_stack(at, call, &stack);
		at = put_block(at, call->entered, EVENT_PREPARE, block, size, stack);
	}
	at = put_block(at, channel_ticks(), EVENT_REPLACE, block, size, stack);
	*at++ = call->entered;
	*at++ = (uintptr_t)old;
	channel_commit(at);
}

void event_free(const void *block)
{
	uint64_t *at = channel_reserve(2);
	if (LIKELY(at))
		channel_commit(channel_put(at, channel_ticks(), EVENT_FREE, (uintptr_t)block));
	else
		drop_free(block);
}

void event_map(const struct call *call, const void *start, size_t size, enum mapping_kind kind)
{
	uint64_t stack, *at = reserve_for_span(CALL_WORDS);
	if (!at)
		return;
	at = put_stack(at, call, &stack);
	at = put_block(at, channel_ticks(), EVENT_MAP, start, size, stack);
	*at++ = kind;
	channel_commit(at);
}

void event_unmap(uint64_t entered, const void *start, size_t size)
{
	uint64_t *at = reserve_for_span(3);
	if (!at)
		return;
	at = channel_put(at, entered, EVENT_UNMAP, (uintptr_t)start);
	*at++ = size;
	channel_commit(at);
}

void event_remap(const struct call *call, const void *old, size_t old_size, const void *start,
		 size_t size)
{
	uint64_t stack, *at = reserve_for_span(CALL_WORDS);
	if (!at)
		return;
	at = put_stack(at, call, &stack);
	at = put_block(at, channel_ticks(), EVENT_REMAP, start, size, stack);
	*at++ = call->entered;
	*at++ = (uintptr_t)old;
	*at++ = old_size;
	channel_commit(at);
}

static char *put_string(char *out, const char *text)
{
	for (size_t i = 0; text && text[i] && i < NAME_WORDS * sizeof(uint64_t) - 1; i++)
		*out++ = text[i];
	*out++ = '\0';
	return out;
}

void event_name(const void *start, size_t size, const char *name, const char *type)
{
	uint64_t *at = reserve_for_span(4 + 2 * NAME_WORDS);
	if (!at)
		return;
	char *text = (char *)(at + 4), *end = put_string(put_string(text, name), type);
	size_t words = (size_t)(end - text + 7) / sizeof(uint64_t);
	channel_commit(put_block(at, channel_ticks(), EVENT_NAME, start, size, words) + words);
}

void event_forget(const void *start, size_t size)
{
	uint64_t *at = reserve_for_span(3);
	if (!at)
		return;
	at = channel_put(at, channel_ticks(), EVENT_FORGET, (uintptr_t)start);
	*at++ = size;
	channel_commit(at);
}

void event_interest(int begins)
{
	uint64_t *at = channel_reserve(2);
	if (at)
		channel_commit(channel_put(at, channel_ticks(), EVENT_INTEREST, begins != 0));
	else
		channel_drop(NULL);
}
