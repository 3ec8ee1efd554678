#include "collector/preload/channel.h"

enum {
	/* A thread waits for room this long in all, plus a share of its running time. */
	WAIT_ALLOWANCE_MS = 250,
	WAIT_SHARE_DIVISOR = 16,
	WAIT_STEP_NS = 500 * 1000,
	STALLED_MS = 500,     /* nobody waits for a collector that has been silent this long */
	ABANDONED_MS = 10000, /* and after this long it is taken for dead */
};

_Static_assert(offsetof(struct chunk, words[CHUNK_WORDS]) == sizeof(struct chunk),
	       "a lane finds its chunk from the end of the words");

struct channel channel;
struct channel_process channel_process;
THREAD_LOCAL struct channel_thread channel_thread;

static enum heap_coverage process_coverage;
static THREAD_LOCAL uint64_t thread_instance; /* the process that `thread_id` is of */
static THREAD_LOCAL int32_t thread_id;
static THREAD_LOCAL uint64_t waited_until; /* moves on by a multiple of each wait */

COLD bool channel_enter(void)
{
	if (!channel.segment || channel.has_left)
		return false;
	channel_process.entered++;
	if (!channel.has_left)
		return true;
	channel_exit();
	return false;
}

COLD void channel_exit(void)
{
	channel_process.entered--;
}

static void identify_process(int32_t pid)
{
	atomic_store(&channel_process.pid, pid);
	uint64_t unset = 0;
	atomic_compare_exchange_strong(&channel_process.instance, &unset, channel_ticks());
}

static int32_t process_id(void)
{
	return (int32_t)system_call(SYS_getpid, 0, 0, 0, 0);
}

static void stop_tracking(void)
{
	channel.tracks_blocks = channel.tracks_mappings = false;
}

/*
 * The first process of a new pid namespace still has its parent's /proc, which knows it by the
 * collector's number. Under that, it says that it leaves. Its descendants say nothing.
 */
static int32_t leave_as_foreigner(void)
{
	char link[16] = "";
	if (process_coverage != COVERAGE_UNREACHABLE)
		system_call(SYS_readlink, (long)"/proc/self", (long)link, sizeof(link) - 1, 0);
	process_coverage = COVERAGE_UNREACHABLE;
	stop_tracking();
	return (int32_t)read_number(&(const char *){ link }, 10);
}

static void identify_child(void)
{
	/* A parent in another pid namespace reads as 0. */
	bool is_foreign = process_coverage == COVERAGE_UNREACHABLE ||
			  system_call(SYS_getppid, 0, 0, 0, 0) == 0;
	identify_process(is_foreign ? leave_as_foreigner() : process_id());
}

static void doubt(_Atomic uint64_t *doubted_at)
{
	uint64_t now = channel_ticks(), seen = atomic_load(doubted_at);
	while (seen < now && !atomic_compare_exchange_weak(doubted_at, &seen, now))
		;
}

COLD void channel_drop_block(const void *block)
{
	if (!channel_enter())
		return;
	struct segment *segment = channel.segment;
	if (block) {
		doubt(&segment->doubts_by_page[page_doubt_slot((uintptr_t)block)]);
		doubt(&segment->doubts_by_address[address_doubt_slot((uintptr_t)block)]);
	}
	segment->dropped++;
	channel_exit();
}

COLD void channel_drop_span(void)
{
	if (!channel_enter())
		return;
	doubt(&channel.segment->spans_doubted_at);
	channel.segment->dropped++;
	channel_exit();
}

static void doubt_all(void)
{
	doubt(&channel.segment->blocks_doubted_at);
	doubt(&channel.segment->spans_doubted_at);
}

COLD void channel_collide(void)
{
	if (!channel_enter())
		return;
	channel.segment->collided = true;
	doubt_all();
	channel_exit();
}

static uint64_t bit_of(size_t index)
{
	return UINT64_C(1) << index % 64;
}

/* Its index, or CHUNK_COUNT if there is none. */
static size_t claim_vacant(void)
{
	struct segment *segment = channel.segment;
	/* Lowest first, so that few pages are ever touched. */
	for (size_t i = 0; i < CHUNK_MASKS; i++) {
		uint64_t mask = atomic_load_explicit(&segment->vacant[i], memory_order_relaxed);
		while (mask)
			if (atomic_compare_exchange_weak(&segment->vacant[i], &mask,
							 mask & (mask - 1)))
				return i * 64 + (size_t)__builtin_ctzll(mask);
	}
	return CHUNK_COUNT;
}

/* Sleeps briefly, if the collector is at work and this thread has not yet waited too much. */
static bool wait_for_collector(void)
{
	struct segment *segment = channel.segment;
	uint64_t now = channel_ticks(), ms = atomic_load(&segment->ticks_per_ms);
	uint64_t polled_at = atomic_load(&segment->polled_at);
	if (now > polled_at + ABANDONED_MS * ms && channel.tracks_mappings) {
		stop_tracking();
		segment->abandoned = true;
		doubt_all();
	}
	if (waited_until < now)
		waited_until = now;
	if (now > polled_at + STALLED_MS * ms || channel.has_left ||
	    waited_until - now >= WAIT_ALLOWANCE_MS * ms * WAIT_SHARE_DIVISOR)
		return false;
	system_call(SYS_nanosleep, (long)&(struct timespec){ 0, WAIT_STEP_NS }, 0, 0, 0);
	waited_until += (channel_ticks() - now) * WAIT_SHARE_DIVISOR;
	return true;
}

static void identify_thread(void)
{
	if (!channel_process.instance)
		identify_child();
	uint64_t instance = channel_process.instance;
	if (thread_instance == instance)
		return;
	channel_thread.seed = instance * 0x9e3779b97f4a7c15 ^ (uint64_t)channel_process.pid << 32;
	thread_id = (int32_t)system_call(SYS_gettid, 0, 0, 0, 0);
	atomic_signal_fence(memory_order_seq_cst);
	thread_instance = instance;
}

/* A handler may jump away at any point, so a lane has its instance only while all else is valid. */
static void leave_chunk(struct chunk_lane *lane)
{
	bool is_ours = lane->instance == thread_instance;
	lane->instance = UINT64_MAX;
	atomic_signal_fence(memory_order_seq_cst);
	if (!is_ours || lane->lease != lane_chunk(lane)->lease)
		return;
	struct chunk *chunk = lane_chunk(lane);
	size_t index = (size_t)(chunk - channel.segment->chunks);
	/* Before the chunk can go to another thread, which sets the bit again. */
	channel.held[index / 64] &= ~bit_of(index);
	chunk->used |= CHUNK_FULL;
}

static bool enter_chunk(struct chunk_lane *lane, size_t index)
{
	struct segment *segment = channel.segment;
	/* A thread that unmaps the segment sees this bit, or else we see that it has begun. */
	channel.held[index / 64] |= bit_of(index);
	if (channel.has_left) {
		segment->vacant[index / 64] |= bit_of(index);
		return false;
	}
	struct chunk *chunk = &segment->chunks[index];
	chunk->owner.instance = thread_instance;
	__asm__("mov %%fs:0, %0" : "=r"(chunk->owner.thread_pointer));
	chunk->owner.pid = channel_process.pid;
	chunk->owner.tid = thread_id;
	chunk->owner.coverage = process_coverage;
	lane->lease = chunk->lease;
	lane->next = chunk->words;
	lane->end = chunk->words + CHUNK_WORDS;
	segment->started[index / 64] |= bit_of(index);
	lane->instance = thread_instance;
	return true;
}

static bool replace_chunk(struct chunk_lane *lane)
{
	identify_thread();
	leave_chunk(lane);
	if (channel.segment->closed) {
		stop_tracking();
		return false;
	}
	if (!channel_process.pid)
		return false;
	size_t index;
	while ((index = claim_vacant()) == CHUNK_COUNT)
		if (!wait_for_collector())
			return false;
	return enter_chunk(lane, index);
}

COLD uint64_t *channel_take_chunk(struct chunk_lane *lane)
{
	bool has_chunk = false;
	if (channel_enter()) {
		has_chunk = replace_chunk(lane);
		channel_exit();
	}
	lane->writing = has_chunk;
	return has_chunk ? lane->next : NULL;
}

COLD struct chunk_lane *channel_change_lane(void)
{
	struct channel_thread *self = &channel_thread;
	size_t current = self->lane ? (size_t)(self->lane - self->lanes) : 0;
	for (size_t step = 1; step < LANES; step++) {
		struct chunk_lane *lane = &self->lanes[(current + step) % LANES];
		if (!lane->writing)
			return self->lane = lane;
	}
	/* Lanes are taken in turn, so the next one has been stuck for longest. */
	return self->lane = &self->lanes[(current + 1) % LANES];
}

/* The coverage is a chunk's, so this takes a new one. */
void channel_announce(enum heap_coverage coverage)
{
	if (process_coverage != COVERAGE_UNREACHABLE)
		process_coverage = coverage;
	struct chunk_lane *lane = channel_change_lane();
	lane->writing = true;
	uint64_t *at = channel_take_chunk(lane);
	if (at) {
		channel_commit(lane, channel_put(at, channel_ticks(), EVENT_START, 0));
	} else if (channel_process.pid && channel_enter()) {
		channel.segment->dropped++;
		if (coverage_is_silent(coverage))
			doubt_all();
		channel_exit();
	}
}

void channel_forked(void)
{
	if (!channel_enter())
		return;
	identify_child();
	channel_exit();
	if (process_coverage == COVERAGE_UNREACHABLE)
		channel_announce(COVERAGE_UNREACHABLE);
}

void channel_open(struct segment *segment, enum heap_coverage coverage)
{
	channel.segment = segment;
	identify_process(process_id());
	channel_announce(coverage);
	channel.tracks_blocks = coverage == COVERAGE_FULL;
	channel.tracks_mappings = coverage == COVERAGE_FULL || coverage == COVERAGE_OWN_ALLOCATOR;
}
