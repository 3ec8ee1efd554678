#include "collector/preload/retreat.h"

#include <sys/resource.h>
#include <unistd.h>

#include "collector/preload/channel.h"
#include "collector/preload/own_status.h"
#include "collector/preload/unwind.h"

enum {
	LIMIT_DIVISOR = 8, /* the tracker may take this part of a limit */
	/* Waits have an end, as a handler may have jumped out of what they wait for. */
	NAP_NS = 1000 * 1000,
	MOST_NAPS = 250,
	MOST_SPINS = 1 << 25,
};

static uint64_t limit_of(int resource)
{
	struct rlimit limit = { RLIM_INFINITY };
	system_call(SYS_prlimit64, 0, resource, 0, (long)&limit);
	return limit.rlim_cur;
}

static size_t own_bytes(void)
{
	return sizeof(struct segment) + unwind_table_bytes;
}

/* A child of vfork runs in its parent's memory, but has limits of its own. */
static bool borrows_memory(void)
{
	return channel_process.pid && system_call(SYS_getpid, 0, 0, 0, 0) != channel_process.pid;
}

/* Whether no other thread, and no interrupted call of this one, can be inside the tracker. */
static bool is_alone(void)
{
	for (size_t i = 0; i < LANES; i++)
		if (channel_thread.lanes[i].writing)
			return false;
	struct own_status status;
	return !channel_process.entered && !borrows_memory() && own_status_read(&status) &&
	       status.threads == 1;
}

static void unmap(const void *start, size_t size)
{
	if (size)
		system_call(SYS_munmap, (long)start, (long)size, 0, 0);
}

static void unmap_idle_chunks(void)
{
	size_t first = 0;
	for (size_t i = 0; i <= CHUNK_COUNT; i++) {
		if (i < CHUNK_COUNT && !(channel.held[i / 64] >> i % 64 & 1))
			continue;
		unmap(&channel.segment->chunks[first], (i - first) * sizeof(struct chunk));
		first = i + 1;
	}
}

static void leave(enum heap_coverage reason)
{
	/* First, so that the collector gives up the live blocks before one is freed unseen. */
	channel_announce(reason);
	channel.tracks_blocks = channel.tracks_mappings = false;
	channel.has_left = true;
	channel_process.instance = 1; /* no lane has room any more */
	for (int naps = 0; channel_process.entered > 0 && naps < MOST_NAPS; naps++)
		system_call(SYS_nanosleep, (long)&(struct timespec){ 0, NAP_NS }, 0, 0, 0);
	if (is_alone()) {
		unmap(channel.segment, sizeof(*channel.segment));
		unmap(channel.tables, unwind_table_bytes);
	} else {
		unmap_idle_chunks();
	}
}

/* To expand a path with a '$', the next program's loader would call readlink. */
static void spell_out_platform(void)
{
	_Static_assert(sizeof(ANY_PLATFORM) == sizeof(OWN_PLATFORM), "it is replaced in place");
	for (char **variable = environ; variable && *variable; variable++) {
		if (!after_prefix(*variable, "LD_"))
			continue;
		for (char *at = *variable; *at; at++)
			if (after_prefix(at, ANY_PLATFORM))
				__builtin_memcpy(at, OWN_PLATFORM, sizeof(OWN_PLATFORM) - 1);
	}
}

COLD void retreat(enum heap_coverage reason)
{
	if (reason == COVERAGE_SECCOMP)
		spell_out_platform();
	if (!channel.segment)
		return;
	/* A thread that comes second cannot sleep: by then the first may have forbidden that. */
	for (int spins = 0; atomic_exchange(&channel_process.is_leaving, true); spins++) {
		if (spins == MOST_SPINS)
			return;
		__builtin_ia32_pause();
	}
	if (!channel.has_left)
		leave(reason);
	channel_process.is_leaving = false;
}

bool retreat_limits_are_low(void)
{
	return limit_of(RLIMIT_AS) / LIMIT_DIVISOR < own_bytes() ||
	       limit_of(RLIMIT_DATA) / LIMIT_DIVISOR < unwind_table_bytes;
}

void retreat_if_limited(void)
{
	if (!channel_enter())
		return;
	bool is_limited = retreat_limits_are_low() && !borrows_memory();
	channel_exit();
	if (is_limited)
		retreat(COVERAGE_LOW_LIMIT);
}

static bool could_fit(int resource, size_t bytes)
{
	uint64_t limit = limit_of(resource);
	return limit != RLIM_INFINITY && bytes <= limit;
}

COLD bool retreat_to_make_room(size_t wanted_bytes)
{
	if (!wanted_bytes)
		return false;
	/* Otherwise another thread is making room already. */
	if (channel_enter()) {
		bool may_help =
			could_fit(RLIMIT_AS, wanted_bytes) || could_fit(RLIMIT_DATA, wanted_bytes);
		channel_exit();
		if (!may_help)
			return false;
	}
	retreat(COVERAGE_LOW_LIMIT);
	return true;
}

/* mlockall fails if all that is mapped exceeds the limit. */
bool retreat_to_allow_locking(void)
{
	if (!channel_enter())
		return false;
	struct own_status status;
	bool may_help = !own_status_read(&status) ||
			status.mapped_bytes - own_bytes() <= limit_of(RLIMIT_MEMLOCK);
	channel_exit();
	if (may_help)
		retreat(COVERAGE_LOCKED_MEMORY);
	return may_help;
}

void retreat_from_locked_memory(void)
{
	if (!channel_enter())
		return;
	system_call(SYS_munlock, (long)channel.segment, sizeof(*channel.segment), 0, 0);
	system_call(SYS_munlock, (long)channel.tables, (long)unwind_table_bytes, 0, 0);
	channel_exit();
}
