#include "collector/heap/inbox.h"

#include <errno.h>
#include <inttypes.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/shm.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/number.h"

enum {
	BUSY_CHUNKS = CHUNK_COUNT / 16,
	FIRST_IDLE_CHECK_MS = 10,
	LATEST_IDLE_CHECK_MS = 1000,
	ADDRESS_BITS = 52,
};

/* Our own account of a chunk. */
struct reader {
	struct chunk_owner owner;
	uint32_t read, used; /* in words */
	bool taken, full, queued, damaged;
	uint64_t active_at, check_at; /* when it last grew; when to ask whether its thread lives */
};

struct queued {
	uint64_t time; /* of the chunk's next event */
	uint32_t chunk;
};

struct inbox {
	struct segment *segment;
	char address[32];
	struct inbox_totals totals;
	uint64_t polled_at, damaged_at;
	struct heap_event event;
	size_t open_count, queue_count;
	uint32_t open[CHUNK_COUNT];	  /* the chunks that may still grow */
	struct queued queue[CHUNK_COUNT]; /* a binary heap of those with unread events */
	struct reader readers[CHUNK_COUNT];
};

DEFINE_AUTO(struct inbox, inbox_free);

static struct error *create_segment(struct inbox *inbox, uint64_t token)
{
	int id = shmget(IPC_PRIVATE, sizeof(struct segment), IPC_CREAT | SHM_NORESERVE | 0600);
	if (id < 0)
		return error_errno(errno, "cannot create System V shared memory");
	void *memory = shmat(id, NULL, 0);
	int code = errno;
	/* It now goes with its last user, however that ends. Linux still lets others attach. */
	shmctl(id, IPC_RMID, NULL);
	if (memory == (void *)-1)
		return error_errno(code, "cannot attach System V shared memory");
	inbox->segment = memory;
	snprintf(inbox->address, sizeof(inbox->address), "%x:%" PRIx64, (unsigned)id, token);
	return NULL;
}

struct error *inbox_create(struct segment_settings settings, struct inbox **out)
{
	struct stat pid_namespace;
	if (stat("/proc/self/ns/pid", &pid_namespace) != 0)
		return error_errno(errno, "cannot read /proc/self/ns/pid");
	if (getrandom(&settings.token, sizeof(settings.token), 0) != sizeof(settings.token))
		return error_errno(errno, "cannot get random bytes");
	settings.version = PROTOCOL_VERSION;
	settings.pid_namespace = pid_namespace.st_ino;

	AUTO(inbox_free) struct inbox *inbox = calloc(1, sizeof(*inbox));
	TRY_ALLOC(inbox);
	TRY(create_segment(inbox, settings.token));
	inbox->segment->settings = settings;
	for (size_t i = 0; i < CHUNK_MASKS; i++)
		inbox->segment->vacant[i] = UINT64_MAX;
	*out = TAKE(inbox);
	return NULL;
}

void inbox_free(struct inbox *inbox)
{
	if (inbox && inbox->segment) {
		struct segment *segment = inbox->segment;
		segment->closed = true;
		for (size_t i = 0; i < CHUNK_MASKS; i++)
			segment->vacant[i] = 0;
		/* A daemon keeps the segment, but need not keep its pages. */
		madvise(segment->chunks, sizeof(segment->chunks), MADV_REMOVE);
		shmdt(segment);
	}
	free(inbox);
}

const char *inbox_address(const struct inbox *inbox)
{
	return inbox->address;
}

static const volatile uint64_t *unread_words(const struct inbox *inbox, uint32_t chunk)
{
	return inbox->segment->chunks[chunk].words + inbox->readers[chunk].read;
}

static void enqueue(struct inbox *inbox, uint32_t chunk)
{
	struct queued item = { *unread_words(inbox, chunk), chunk };
	size_t at = inbox->queue_count++;
	for (; at && inbox->queue[(at - 1) / 2].time > item.time; at = (at - 1) / 2)
		inbox->queue[at] = inbox->queue[(at - 1) / 2];
	inbox->queue[at] = item;
	inbox->readers[chunk].queued = true;
}

static inline void replace_first(struct inbox *inbox, struct queued item)
{
	struct queued *queue = inbox->queue;
	size_t at = 0;
	for (size_t child; (child = 2 * at + 1) < inbox->queue_count; at = child) {
		child +=
			child + 1 < inbox->queue_count && queue[child + 1].time < queue[child].time;
		if (queue[child].time >= item.time)
			break;
		queue[at] = queue[child];
	}
	queue[at] = item;
}

static void release(struct inbox *inbox, uint32_t index)
{
	struct chunk *chunk = &inbox->segment->chunks[index];
	inbox->readers[index].taken = false;
	atomic_store_explicit(&chunk->used, 0, memory_order_relaxed);
	atomic_fetch_add(&chunk->lease, 1);
	atomic_fetch_or(&inbox->segment->vacant[index / 64], UINT64_C(1) << index % 64);
}

static void open_started_chunks(struct inbox *inbox)
{
	struct segment *segment = inbox->segment;
	for (uint32_t i = 0; i < CHUNK_MASKS; i++) {
		uint64_t mask = segment->started[i] ? atomic_exchange(&segment->started[i], 0) : 0;
		for (; mask; mask &= mask - 1) {
			uint32_t index = i * 64 + (uint32_t)__builtin_ctzll(mask);
			if (inbox->readers[index].taken)
				continue;
			inbox->readers[index] =
				(struct reader){ segment->chunks[index].owner, .taken = true,
						 .active_at = inbox->polled_at };
			inbox->open[inbox->open_count++] = index;
		}
	}
}

/* Threads do not hand in their last chunk: they free memory to the very end, or are killed. */
static bool has_lost_its_thread(struct reader *reader, uint64_t now, uint64_t ticks_per_ms)
{
	uint64_t idle = now - reader->active_at;
	if (idle < FIRST_IDLE_CHECK_MS * ticks_per_ms || now < reader->check_at)
		return false;
	reader->check_at = now + MIN(idle, LATEST_IDLE_CHECK_MS * ticks_per_ms);
	return reader->owner.tid <= 0 ||
	       (sched_getscheduler(reader->owner.tid) < 0 && errno == ESRCH);
}

static void refresh(struct inbox *inbox, uint32_t index, uint64_t ticks_per_ms)
{
	struct reader *reader = &inbox->readers[index];
	bool orphaned = has_lost_its_thread(reader, inbox->polled_at, ticks_per_ms);
	uint32_t state =
		atomic_load_explicit(&inbox->segment->chunks[index].used, memory_order_acquire);
	uint32_t used = MIN(state & ~(uint32_t)CHUNK_FULL, CHUNK_WORDS);
	reader->full = orphaned || (state & CHUNK_FULL);
	if (used > reader->used) {
		reader->used = used;
		reader->active_at = inbox->polled_at;
		if (reader->damaged)
			inbox->damaged_at = inbox->polled_at;
		else if (!reader->queued)
			enqueue(inbox, index);
	}
	if (reader->full && !reader->queued)
		release(inbox, index);
}

bool inbox_poll(struct inbox *inbox, uint64_t now, uint64_t ticks_per_ms)
{
	inbox->polled_at = now;
	inbox->segment->polled_at = now;
	inbox->segment->ticks_per_ms = ticks_per_ms;
	/* In this order, a thread's chunk is never seen without the end of its previous one. */
	open_started_chunks(inbox);
	size_t kept = 0;
	for (size_t i = 0; i < inbox->open_count; i++) {
		uint32_t index = inbox->open[i];
		refresh(inbox, index, ticks_per_ms);
		if (!inbox->readers[index].full)
			inbox->open[kept++] = index;
	}
	inbox->open_count = kept;
	return inbox->queue_count > BUSY_CHUNKS;
}

/* The words of each kind, without its `word_count`. */
static const uint8_t fixed_words[EVENT_KIND_LIMIT] = {
	[EVENT_START] = 2,   [EVENT_STACK] = 4,	  [EVENT_ALLOCATE] = 4, [EVENT_FREE] = 2,
	[EVENT_PREPARE] = 4, [EVENT_REPLACE] = 6, [EVENT_MAP] = 5,	[EVENT_UNMAP] = 3,
	[EVENT_REMAP] = 7,   [EVENT_NAME] = 4,	  [EVENT_FORGET] = 3,	[EVENT_INTEREST] = 2,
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

/* Returns the event's length in words, or 0 if it is none. */
static inline size_t parse(const volatile uint64_t *words, size_t left, struct heap_event *event)
{
	uint64_t head = left >= 2 ? words[1] : 0, kind = head >> EVENT_KIND_SHIFT;
	size_t length = kind < EVENT_KIND_LIMIT ? fixed_words[kind] : 0;
	if (!length || length > left)
		return 0;
	event->kind = (enum event_kind)kind;
	event->address = head & EVENT_ADDRESS_MASK;
	if (length == 2)
		return length;
	if (kind == EVENT_STACK) {
		event->stack = words[2];
		event->variant = words[3];
		return event->variant < ALLOCATOR_LIMIT
			       ? parse_tail(words, left, event->address, STACK_DEPTH, event)
			       : 0;
	}
	/* A program may name or forget "everything"; no real block is cut by this. */
	const uint64_t top = UINT64_C(1) << ADDRESS_BITS, size = words[2];
	event->address = MIN(event->address, top);
	event->size = MIN(size, top - event->address);
	if (kind == EVENT_NAME)
		return parse_tail(words, left, words[3], COUNT_OF(event->words), event);
	event->stack = length > 3 ? words[3] : 0;
	if (kind == EVENT_MAP) {
		event->variant = words[4];
	} else if (length > 5) {
		const uint64_t old_address = words[5], old_size = length > 6 ? words[6] : 0;
		event->entered = words[4];
		event->old_address = MIN(old_address, top);
		event->old_size = MIN(old_size, top - event->old_address);
	}
	return length;
}

static void dequeue_first(struct inbox *inbox)
{
	uint32_t index = inbox->queue[0].chunk;
	replace_first(inbox, inbox->queue[--inbox->queue_count]);
	inbox->readers[index].queued = false;
	if (inbox->readers[index].full)
		release(inbox, index);
}

const struct heap_event *inbox_next(struct inbox *inbox, uint64_t until)
{
	struct heap_event *event = &inbox->event;
	while (inbox->queue_count && inbox->queue[0].time <= until) {
		uint32_t index = inbox->queue[0].chunk;
		struct reader *reader = &inbox->readers[index];
		const volatile uint64_t *words = unread_words(inbox, index);
		size_t length = parse(words, reader->used - reader->read, event);
		if (!length) {
			reader->damaged = true;
			inbox->damaged_at = inbox->polled_at;
			inbox->totals.damaged_chunks++;
			dequeue_first(inbox);
			continue;
		}
		event->time = inbox->queue[0].time;
		event->owner = &reader->owner;
		event->opens_chunk = reader->read == 0;
		inbox->totals.events++;
		reader->read += (uint32_t)length;
		if (reader->read < reader->used)
			replace_first(inbox, (struct queued){ words[length], index });
		else
			dequeue_first(inbox);
		return event;
	}
	return NULL;
}

bool inbox_doubts_block(const struct inbox *inbox, uint64_t start, uint64_t born)
{
	const struct segment *segment = inbox->segment;
	return born <= inbox->damaged_at || born <= segment->blocks_doubted_at ||
	       born <= segment->doubts[doubt_slot(start)];
}

bool inbox_doubts_span(const struct inbox *inbox, uint64_t born)
{
	return born <= inbox->damaged_at || born <= inbox->segment->spans_doubted_at;
}

struct inbox_totals inbox_totals(const struct inbox *inbox)
{
	struct inbox_totals totals = inbox->totals;
	totals.dropped = inbox->segment->dropped;
	return totals;
}
