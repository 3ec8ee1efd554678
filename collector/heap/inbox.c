#include "collector/heap/inbox.h"

#include <errno.h>
#include <inttypes.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/shm.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "base/number.h"
#include "collector/heap/shared_segment.h"

enum {
	BUSY_CHUNKS = CHUNK_COUNT / 16,
	FIRST_IDLE_CHECK_MS = 10,
	LATEST_IDLE_CHECK_MS = 1000,
};

/* Our own account of a chunk. */
struct chunk_reader {
	struct chunk_owner owner;
	uint32_t read, used; /* in words */
	bool taken, full, queued, damaged, orphaned;
	uint64_t active_at, check_at; /* when it last grew; when to ask whether its thread lives */
};

struct queued {
	uint64_t time; /* of the chunk's next event */
	uint32_t chunk;
};

struct inbox {
	struct segment *segment;
	int segment_id;
	char address[48];
	struct inbox_totals totals;
	uint64_t polled_at, damaged_at;
	size_t open_count, queue_count;
	uint32_t open[CHUNK_COUNT];	  /* the chunks that may still grow */
	struct queued queue[CHUNK_COUNT]; /* a binary heap of those with unread events */
	struct chunk_reader readers[CHUNK_COUNT];
};

DEFINE_AUTO(struct inbox, inbox_free);

/* A container's filter holds for us too. One that the program adds is unknown ground. */
static struct error *count_seccomp_filters(unsigned long *count)
{
	AUTO_FREE char *status = NULL;
	TRY(file_read(&status, NULL, "/proc/self/status"));
	const char *filters = strstr(status, "\nSeccomp_filters:");
	const char *line = filters ?: strstr(status, "\nSeccomp:");
	*count = line ? strtoul(strchr(line, ':') + 1, NULL, 10) : 0;
	if (!filters) /* before Linux 5.9 */
		*count = *count != 0;
	return NULL;
}

static struct error *create_segment(struct inbox *inbox, const struct segment_settings *settings)
{
	unsigned long filters;
	TRY(count_seccomp_filters(&filters));
	void *memory;
	int id;
	TRY(shared_segment_create(sizeof(struct segment), &memory, &id));
	inbox->segment = memory;
	inbox->segment_id = id;
	inbox->segment->settings = *settings;
	for (size_t i = 0; i < CHUNK_MASKS; i++)
		inbox->segment->vacant[i] = UINT64_MAX;
	snprintf(inbox->address, sizeof(inbox->address), "%x:%" PRIx64 ":%lx", (unsigned)id,
		 settings->token, filters);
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
	TRY(create_segment(inbox, &settings));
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

int inbox_segment_id(const struct inbox *inbox)
{
	return inbox->segment_id;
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
				(struct chunk_reader){ segment->chunks[index].owner, .taken = true,
						       .active_at = inbox->polled_at };
			inbox->open[inbox->open_count++] = index;
		}
	}
}

/* Threads do not hand in their last chunk: they free memory to the very end, or are killed. */
static bool has_lost_its_thread(struct chunk_reader *reader, uint64_t now, uint64_t ticks_per_ms)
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
	struct chunk_reader *reader = &inbox->readers[index];
	reader->orphaned |= has_lost_its_thread(reader, inbox->polled_at, ticks_per_ms);
	uint32_t state =
		atomic_load_explicit(&inbox->segment->chunks[index].used, memory_order_acquire);
	uint32_t used = MIN(state & ~(uint32_t)CHUNK_FULL, CHUNK_WORDS);
	reader->full = reader->orphaned || (state & CHUNK_FULL);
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

void inbox_end_process(struct inbox *inbox, int32_t pid, uint64_t instance)
{
	for (size_t i = 0; i < inbox->open_count; i++) {
		struct chunk_reader *reader = &inbox->readers[inbox->open[i]];
		reader->orphaned |= reader->owner.pid == pid && reader->owner.instance == instance;
	}
}

static void dequeue_first(struct inbox *inbox)
{
	uint32_t index = inbox->queue[0].chunk;
	replace_first(inbox, inbox->queue[--inbox->queue_count]);
	inbox->readers[index].queued = false;
	if (inbox->readers[index].full)
		release(inbox, index);
}

bool inbox_begin_run(struct inbox *inbox, uint64_t until, struct event_run *run)
{
	const struct queued *queue = inbox->queue;
	if (!inbox->queue_count || queue[0].time > until)
		return false;
	for (size_t child = 1; child <= 2 && child < inbox->queue_count; child++)
		until = MIN(until, queue[child].time);
	const struct chunk_reader *reader = &inbox->readers[queue[0].chunk];
	*run = (struct event_run){ unread_words(inbox, queue[0].chunk), reader->used - reader->read,
				   until, &reader->owner, .opens_chunk = reader->read == 0 };
	return true;
}

void inbox_end_run(struct inbox *inbox, const struct event_run *run)
{
	uint32_t index = inbox->queue[0].chunk;
	struct chunk_reader *reader = &inbox->readers[index];
	reader->read = reader->used - (uint32_t)run->left;
	inbox->totals.events += run->events;
	if (run->damaged) {
		reader->damaged = true;
		inbox->damaged_at = inbox->polled_at;
		inbox->totals.damaged_chunks++;
	}
	if (run->left && !run->damaged)
		replace_first(inbox, (struct queued){ *run->words, index });
	else
		dequeue_first(inbox);
}

bool inbox_doubts_block(const struct inbox *inbox, uint64_t start, uint64_t born)
{
	const struct segment *segment = inbox->segment;
	return born <= inbox->damaged_at || born <= segment->blocks_doubted_at ||
	       (born <= segment->doubts_by_page[page_doubt_slot(start)] &&
		born <= segment->doubts_by_address[address_doubt_slot(start)]);
}

bool inbox_doubts_span(const struct inbox *inbox, uint64_t born)
{
	return born <= inbox->damaged_at || born <= inbox->segment->spans_doubted_at;
}

struct inbox_totals inbox_totals(const struct inbox *inbox)
{
	struct inbox_totals totals = inbox->totals;
	totals.dropped = inbox->segment->dropped;
	totals.damaged_chunks += inbox->segment->collided != 0;
	totals.abandoned = inbox->segment->abandoned;
	return totals;
}
