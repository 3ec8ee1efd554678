#include "collector/perf/order.h"

#include <assert.h>

#include "base/arch/cache_line.h"
#include "base/number.h"

enum {
	CHUNK_BYTES = 120 << 10, /* holds any record, and is too small for malloc to mmap */
	LINES_AHEAD = 2,
};

struct order_chunk {
	uint32_t users; /* runs, and the order itself while it fills the chunk */
	uint32_t used;
	uint8_t bytes[CHUNK_BYTES];
};

static void chunk_release(struct order *order, struct order_chunk *chunk)
{
	if (chunk && --chunk->users == 0) {
		order->bytes -= sizeof(*chunk);
		free(chunk);
	}
}

static uint32_t stored_size(uint32_t size)
{
	return (uint32_t)(sizeof(struct ordered_record) + align_up(size, sizeof(uint64_t)));
}

static struct ordered_record *record_at(struct order_chunk *chunk, uint32_t at)
{
	return (void *)&chunk->bytes[at];
}

/* Without a branch, which for interleaved runs would be mispredicted half the time. */
static inline bool precedes(const struct order_run *a, const struct order_run *b)
{
	return ((unsigned __int128)a->time_ns << 64 | a->serial) <
	       ((unsigned __int128)b->time_ns << 64 | b->serial);
}

/* Room in the heap was reserved when the run was opened. */
static void close_run(struct order *order)
{
	if (!order->open.chunk)
		return;
	struct order_run *heap = order->heap.items;
	assert(order->heap.count < order->heap.capacity);
	size_t at = order->heap.count++;
	for (; at && precedes(&order->open, &heap[(at - 1) / 2]); at = (at - 1) / 2)
		heap[at] = heap[(at - 1) / 2];
	heap[at] = order->open;
	order->open.chunk = NULL;
}

static void replace_first(struct order *order, struct order_run run)
{
	struct order_run *heap = order->heap.items;
	size_t at = 0, count = order->heap.count;
	for (size_t child; (child = 2 * at + 1) < count; at = child) {
		if (child + 1 < count)
			child += precedes(&heap[child + 1], &heap[child]);
		if (!precedes(&heap[child], &run))
			break;
		heap[at] = heap[child];
	}
	heap[at] = run;
}

static struct error *start_chunk(struct order *order)
{
	struct order_chunk *chunk = malloc(sizeof(*chunk));
	TRY_ALLOC(chunk);
	chunk->users = 1;
	chunk->used = 0;
	order->bytes += sizeof(*chunk);
	close_run(order);
	chunk_release(order, order->filling);
	order->filling = chunk;
	return NULL;
}

struct error *order_add(struct order *order, uint64_t time_ns, uint32_t tag, const void *bytes,
			uint16_t size)
{
	if (!order->filling || order->filling->used + stored_size(size) > CHUNK_BYTES)
		TRY(start_chunk(order));
	struct order_chunk *chunk = order->filling;
	if (time_ns < order->open_last_ns)
		close_run(order);
	if (!order->open.chunk) {
		TRY_ALLOC(vec_reserve(&order->heap, order->heap.count + 1));
		order->open = (struct order_run){ time_ns, order->runs++, chunk, chunk->used };
		chunk->users++;
	}
	struct ordered_record *record = record_at(chunk, chunk->used);
	*record = (struct ordered_record){ time_ns, tag, size };
	memcpy(record->bytes, bytes, size);
	order->open.end = chunk->used += stored_size(size);
	order->open_last_ns = time_ns;
	return NULL;
}

const struct ordered_record *order_take(struct order *order, uint64_t limit_ns)
{
	chunk_release(order, TAKE(order->spent));
	close_run(order);
	if (!order->heap.count || order->heap.items[0].time_ns > limit_ns)
		return NULL;
	struct order_run run = order->heap.items[0];
	const struct ordered_record *record = record_at(run.chunk, run.at);
	run.at += stored_size(record->size);
	if (run.at < run.end) {
		run.time_ns = record_at(run.chunk, run.at)->time_ns;
		/* The hardware cannot follow hundreds of runs, so ask for what comes next. */
		for (uint32_t line = 1; line <= LINES_AHEAD; line++)
			__builtin_prefetch(
				&run.chunk->bytes[MIN(run.at + line * CACHE_LINE_BYTES, run.end)]);
	} else {
		order->spent = run.chunk;
		run = order->heap.items[--order->heap.count];
	}
	replace_first(order, run);
	return record;
}

void order_clear(struct order *order)
{
	close_run(order);
	VEC_FOREACH(run, &order->heap)
		chunk_release(order, run->chunk);
	chunk_release(order, order->spent);
	chunk_release(order, order->filling);
	vec_free(&order->heap);
	assert(order->bytes == 0); /* every chunk had exactly its users */
	*order = (struct order){ 0 };
}
