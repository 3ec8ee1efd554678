#include "collector/preload/channel.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <sys/stat.h>

#include "collector/preload/loaded_symbols.h"

enum {
	/* A thread waits for room this long in all, plus a share of its running time. */
	WAIT_ALLOWANCE_MS = 250,
	WAIT_SHARE_DIVISOR = 16,
	WAIT_STEP_NS = 500 * 1000,
	STALLED_MS = 500,	   /* nobody waits for a collector that has been silent this long */
	ABANDONED_MS = 10000,	   /* and after this long it is taken for dead */
	ADDRESS_SPACE_DIVISOR = 8, /* the segment may take this part of RLIMIT_AS */
};

struct channel channel;
THREAD_LOCAL struct channel_thread channel_thread;

/* The kernel clears this page in a child, however it was forked. */
static struct {
	alignas(PAGE_BYTES) _Atomic uint64_t instance;
	_Atomic int32_t pid; /* 0 if the collector knows this process by another number */
} identity;

static enum heap_coverage process_coverage;
static THREAD_LOCAL int32_t thread_id;
static THREAD_LOCAL uint64_t waited_until; /* moves on by a multiple of each wait */

static void identify_process(int32_t pid)
{
	atomic_store(&identity.pid, pid);
	uint64_t unset = 0;
	atomic_compare_exchange_strong(&identity.instance, &unset, channel_ticks());
}

static int32_t process_id(void)
{
	return (int32_t)system_call(SYS_getpid, 0, 0, 0, 0);
}

static bool read_pid_namespace(uint64_t *inode)
{
	struct stat status;
	status.st_ino = 0;
	long failed = system_call(SYS_stat, (long)"/proc/self/ns/pid", (long)&status, 0, 0);
	*inode = status.st_ino;
	return !failed;
}

/* Steps over the digits and the character after them. */
static uint64_t read_number(const char **text, unsigned base)
{
	uint64_t value = 0;
	for (char digit; (digit = **text) && (++*text, digit != ':');)
		value = value * base + (uint64_t)(digit <= '9' ? digit - '0' : digit - 'a' + 10);
	return value;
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
	if (process_coverage != COVERAGE_NONE)
		system_call(SYS_readlink, (long)"/proc/self", (long)link, sizeof(link) - 1, 0);
	process_coverage = COVERAGE_NONE;
	stop_tracking();
	return (int32_t)read_number(&(const char *){ link }, 10);
}

static void identify_child(void)
{
	/* A parent in another pid namespace reads as 0. */
	bool is_foreign =
		process_coverage == COVERAGE_NONE || system_call(SYS_getppid, 0, 0, 0, 0) == 0;
	identify_process(is_foreign ? leave_as_foreigner() : process_id());
}

static struct chunk *claim_vacant(void)
{
	struct segment *segment = channel.segment;
	/* Lowest first, so that few pages are ever touched. */
	for (size_t i = 0; i < CHUNK_MASKS; i++) {
		uint64_t mask = atomic_load_explicit(&segment->vacant[i], memory_order_relaxed);
		while (mask)
			if (atomic_compare_exchange_weak(&segment->vacant[i], &mask,
							 mask & (mask - 1)))
				return &segment->chunks[i * 64 + (size_t)__builtin_ctzll(mask)];
	}
	return NULL;
}

/* Sleeps briefly, if the collector is at work and this thread has not yet waited too much. */
static bool wait_for_collector(void)
{
	struct segment *segment = channel.segment;
	uint64_t now = channel_ticks(), ms = atomic_load(&segment->ticks_per_ms);
	uint64_t polled_at = atomic_load(&segment->polled_at);
	if (now > polled_at + ABANDONED_MS * ms && channel.tracks_mappings) {
		stop_tracking();
		channel_doubt(&segment->blocks_doubted_at);
		channel_doubt(&segment->spans_doubted_at);
	}
	if (waited_until < now)
		waited_until = now;
	if (now > polled_at + STALLED_MS * ms ||
	    waited_until - now >= WAIT_ALLOWANCE_MS * ms * WAIT_SHARE_DIVISOR)
		return false;
	system_call(SYS_nanosleep, (long)&(struct timespec){ 0, WAIT_STEP_NS }, 0, 0, 0);
	waited_until += (channel_ticks() - now) * WAIT_SHARE_DIVISOR;
	return true;
}

static void leave_chunk(struct channel_thread *self)
{
	if (!atomic_load(&identity.instance))
		identify_child();
	uint64_t instance = atomic_load(&identity.instance);
	if (self->instance != instance) {
		self->instance = instance;
		self->seed = instance * 0x9e3779b97f4a7c15 ^ (uint64_t)identity.pid << 32;
		thread_id = (int32_t)system_call(SYS_gettid, 0, 0, 0, 0);
	} else if (self->chunk && self->lease == atomic_load(&self->chunk->lease)) {
		atomic_store(&self->chunk->used, self->used | CHUNK_FULL);
	}
	self->chunk = NULL;
}

COLD bool channel_take_chunk(void)
{
	struct channel_thread *self = &channel_thread;
	struct segment *segment = channel.segment;
	leave_chunk(self);
	if (atomic_load(&segment->closed)) {
		stop_tracking();
		return false;
	}
	if (!identity.pid)
		return false;
	struct chunk *chunk;
	while (!(chunk = claim_vacant()))
		if (!wait_for_collector())
			return false;

	chunk->owner.instance = self->instance;
	__asm__("mov %%fs:0, %0" : "=r"(chunk->owner.thread_pointer));
	chunk->owner.pid = identity.pid;
	chunk->owner.tid = thread_id;
	chunk->owner.coverage = process_coverage;
	self->lease = atomic_load(&chunk->lease);
	self->used = 0;
	self->chunk = chunk;
	size_t index = (size_t)(chunk - segment->chunks);
	atomic_fetch_or(&segment->started[index / 64], UINT64_C(1) << index % 64);
	return true;
}

COLD void channel_drop(void)
{
	atomic_fetch_add(&channel.segment->dropped, 1);
}

COLD void channel_doubt(_Atomic uint64_t *doubted_at)
{
	uint64_t now = channel_ticks(), seen = atomic_load(doubted_at);
	while (seen < now && !atomic_compare_exchange_weak(doubted_at, &seen, now))
		;
}

uint64_t *channel_begin_rare(struct channel_thread *interrupted, size_t words,
			     _Atomic uint64_t *doubted_at)
{
	*interrupted = channel_thread;
	if (interrupted->writing)
		channel_thread = (struct channel_thread){ 0 };
	uint64_t *at = channel_reserve(words);
	if (!at) {
		channel_drop();
		if (doubted_at)
			channel_doubt(doubted_at);
		if (interrupted->writing)
			channel_thread = *interrupted;
	}
	return at;
}

void channel_end_rare(const struct channel_thread *interrupted, const uint64_t *end)
{
	if (!interrupted->writing) {
		channel_commit(end);
		return;
	}
	channel_publish(end);
	leave_chunk(&channel_thread);
	channel_thread = *interrupted;
}

static void detach(struct segment *segment)
{
	system_call(SYS_shmdt, (long)segment, 0, 0, 0);
}

static struct segment *attach(const char *setting)
{
	long id = (long)read_number(&setting, 16);
	uint64_t token = read_number(&setting, 16), pid_namespace;
	long address = system_call(SYS_shmat, id, 0, 0, 0);
	if (address < 0)
		return NULL;
	struct segment *segment = (struct segment *)address;
	const struct segment_settings *settings = &segment->settings;
	if (settings->token == token && settings->version == PROTOCOL_VERSION &&
	    !atomic_load(&segment->closed) && read_pid_namespace(&pid_namespace) &&
	    pid_namespace == settings->pid_namespace)
		return segment;
	detach(segment);
	return NULL;
}

static bool address_space_is_short(void)
{
	struct rlimit limit = { RLIM_INFINITY };
	system_call(SYS_getrlimit, RLIMIT_AS, (long)&limit, 0, 0);
	return limit.rlim_cur / ADDRESS_SPACE_DIVISOR < sizeof(struct segment);
}

static bool prepare(struct segment *segment)
{
	system_call(SYS_madvise, (long)segment, sizeof(*segment), MADV_DONTDUMP, 0);
	if (!segment->settings.use_tsc) {
		/* Not libc's, which libfaketime and the like replace. */
		channel.clock = symbols_find_from(symbols_first_object(), "__vdso_clock_gettime");
		if (!channel.clock)
			return false;
	}
	return system_call(SYS_madvise, (long)&identity, sizeof(identity), MADV_WIPEONFORK, 0) == 0;
}

static void announce(void)
{
	/* The linker's names for the bounds of this library. */
	/* NOLINTNEXTLINE(bugprone-reserved-identifier) */
	extern __attribute__((visibility("hidden"))) const char __ehdr_start[], _end[];
	uint64_t *at = channel_reserve(4);
	if (!at) {
		channel_drop();
		return;
	}
	at = channel_put(at, channel_ticks(), EVENT_START, (uintptr_t)__ehdr_start);
	*at++ = (uintptr_t)_end - (uintptr_t)__ehdr_start;
	*at++ = process_coverage == COVERAGE_LOW_LIMIT ? 0 : (uintptr_t)channel.segment;
	channel_commit(at);
}

void channel_forked(void)
{
	identify_child();
	if (process_coverage == COVERAGE_NONE && identity.pid)
		announce();
}

bool channel_attach(const char *setting, enum heap_coverage coverage)
{
	struct segment *segment = attach(setting);
	if (!segment)
		return false;
	if (!prepare(segment)) {
		detach(segment);
		return false;
	}
	if (!segment->settings.track_blocks)
		coverage = COVERAGE_NOT_ASKED;
	process_coverage = address_space_is_short() ? COVERAGE_LOW_LIMIT : coverage;
	channel.segment = segment;
	channel.instance = &identity.instance;
	identify_process(process_id());

	announce();
	if (process_coverage == COVERAGE_LOW_LIMIT) {
		channel.segment = NULL;
		detach(segment);
		return false;
	}
	channel.tracks_blocks = coverage == COVERAGE_FULL;
	channel.tracks_mappings = coverage == COVERAGE_FULL || coverage == COVERAGE_OWN_ALLOCATOR;
	return true;
}
