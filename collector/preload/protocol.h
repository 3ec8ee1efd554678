/*
 * The memory that the preloaded library and the collector share: one System V segment for all the
 * processes of a recording. It has no name in any file system and needs no descriptor.
 *
 * A thread takes a vacant chunk, appends events to it without locks, and takes another when it is
 * full. The collector merges the chunks by time and makes them vacant again. Neither side takes an
 * index or a length from here unchecked.
 */
#pragma once

#include <stdalign.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/arch/cache_line.h"

/*
 * "ID:TOKEN:FILTERS", in hex. The token tells the segment from a later one that got the same id.
 * FILTERS counts the seccomp filters that the recorder itself runs under.
 */
#define SEGMENT_VARIABLE "LOADSTONE_HEAP"
#define TRACKER_LIBRARY "libloadstone-heap.so"
/* The loader's choice of folder, and the one that it makes for the tracker. See CMakeLists.txt. */
#define ANY_PLATFORM "/platforms/$PLATFORM"
#define OWN_PLATFORM "/platforms////x86_64"

enum {
	PROTOCOL_VERSION = 2,
	CHUNK_COUNT = 8192,
	CHUNK_WORDS = 1016, /* 8 KiB with the header */
	CHUNK_MASKS = CHUNK_COUNT / 64,
	STACK_DEPTH = 32,
	STACK_SLOTS = 1 << 15,
	DOUBT_SLOTS = 1 << 16,
	NAME_WORDS = 32, /* of a range's name, and of its type */
};

/*
 * An event is a time in ticks, a word with the kind in its top byte and an address below, and then
 * the words listed here. A `stack` is a hash that an earlier EVENT_STACK explains. `entered` is
 * when the call began. Within one `epoch`, an address is always the same code.
 */
enum event_kind {
	EVENT_START = 1, /* it only carries its chunk's owner, whose coverage is new */
	EVENT_STACK,	 /* stack, allocator, epoch, return addresses; the address counts them */
	EVENT_ALLOCATE,	 /* size, stack */
	EVENT_FREE,	 /* written before the block is released */
	EVENT_PREPARE,	 /* size, stack: the call that will return this block begins */
	EVENT_REPLACE,	 /* size, stack, entered, old address; either address may be 0 */
	EVENT_MAP,	 /* size, stack, enum mapped_kind */
	EVENT_UNMAP,	 /* size */
	EVENT_REMAP,	 /* size, stack, entered, old address, old size */
	EVENT_NAME,	 /* size, a number of words, and in those two strings: name and type */
	EVENT_FORGET,	 /* size */
	EVENT_INTEREST,	 /* the address is 1 at the beginning of a region, 0 at its end */
	EVENT_KIND_LIMIT,
};

enum {
	EVENT_KIND_SHIFT = 56
};
#define EVENT_ADDRESS_MASK ((UINT64_C(1) << EVENT_KIND_SHIFT) - 1)

enum allocator {
	ALLOCATOR_MALLOC,
	ALLOCATOR_CALLOC,
	ALLOCATOR_REALLOC,
	ALLOCATOR_ALIGNED,
	ALLOCATOR_NEW,
	ALLOCATOR_MMAP,	   /* from here on, mappings */
	ALLOCATOR_RESERVE, /* mmap with PROT_NONE */
	ALLOCATOR_MREMAP,
	ALLOCATOR_ARENA, /* a mapping that the allocator makes for itself */
	ALLOCATOR_LIMIT,
};

enum mapped_kind {
	MAPPED_OTHER, /* a file or a stack: it only replaces what was there */
	MAPPED_PRIVATE,
	MAPPED_SHARED,
};

/* How much a process reports. */
enum heap_coverage {
	COVERAGE_FULL,
	COVERAGE_NOT_ASKED,	/* only loadstone.h's calls */
	COVERAGE_SANITIZER,	/* likewise */
	COVERAGE_OWN_ALLOCATOR, /* those, and what is unmapped */
	/* From here on it reports nothing, for good. Each is a reason to stand down. */
	COVERAGE_LOW_LIMIT,	/* the tracker's memory would take too much of a resource limit */
	COVERAGE_LOCKED_MEMORY, /* it made mlockall fail */
	COVERAGE_SECCOMP,
	COVERAGE_NO_TSC,
	COVERAGE_CLONE,	      /* a task has no thread-local storage of its own */
	COVERAGE_UNREACHABLE, /* the segment cannot be attached, or pids mean something else */
	COVERAGE_NONE,	      /* the tracker is not in the process */
	COVERAGE_LIMIT,
};

static inline bool coverage_is_silent(uint32_t coverage)
{
	return coverage >= COVERAGE_LOW_LIMIT;
}

/*
 * A tracker that never attaches the segment says why through the kernel's record of a mapping: it
 * maps a page of its own file, at the offset REFUSAL_OFFSET + coverage * REFUSAL_STEP.
 */
enum {
	REFUSAL_OFFSET = 1 << 30,
	REFUSAL_STEP = 4096,
};

struct chunk_owner {
	uint64_t instance; /* when the process first ran the tracker after its fork or exec */
	uint64_t thread_pointer;
	int32_t pid, tid;
	uint32_t coverage;
};

enum {
	CHUNK_FULL = 1 << 16 /* a flag in `used` */
};

struct chunk {
	_Atomic uint32_t used;	/* words published */
	_Atomic uint32_t lease; /* changes when the collector takes the chunk back */
	struct chunk_owner owner;
	alignas(CACHE_LINE_BYTES) uint64_t words[CHUNK_WORDS];
};

struct segment_settings {
	uint64_t version, token;
	uint64_t pid_namespace; /* its inode: pids from another would be misread */
	uint32_t use_tsc;	/* else ticks are CLOCK_MONOTONIC's nanoseconds */
	uint32_t track_blocks;
};

struct segment {
	struct segment_settings settings;

	/* From the collector. */
	alignas(CACHE_LINE_BYTES) _Atomic uint64_t polled_at;
	_Atomic uint64_t ticks_per_ms;
	_Atomic uint32_t closed;

	/*
	 * What was lost. Whatever was born before one of these times may have ended unseen: any
	 * block, any mapping or named range, or a block whose start has such a time in both
	 * tables. Many lost frees fill the one by address, but seldom the one by page.
	 */
	alignas(CACHE_LINE_BYTES) _Atomic uint64_t dropped;
	_Atomic uint32_t abandoned; /* a process took the collector for dead */
	_Atomic uint32_t collided;  /* two writers had one place */
	_Atomic uint64_t blocks_doubted_at, spans_doubted_at;
	_Atomic uint64_t doubts_by_page[DOUBT_SLOTS], doubts_by_address[DOUBT_SLOTS];

	/* A bit for each chunk. The thread that takes a chunk clears its bit. */
	alignas(CACHE_LINE_BYTES) _Atomic uint64_t vacant[CHUNK_MASKS];
	_Atomic uint64_t started[CHUNK_MASKS];	 /* set by that thread once `owner` is filled */
	_Atomic uint64_t explained[STACK_SLOTS]; /* the stacks last sent, by their slot */

	alignas(4096) struct chunk chunks[CHUNK_COUNT];
};

static inline uint32_t page_doubt_slot(uint64_t address)
{
	return (uint32_t)((address >> 12) ^ (address >> 28)) % DOUBT_SLOTS;
}

static inline uint32_t address_doubt_slot(uint64_t address)
{
	return (uint32_t)((address * 0x9e3779b97f4a7c15) >> 40) % DOUBT_SLOTS;
}

static inline uint32_t stack_slot(uint64_t stack)
{
	return (uint32_t)(stack >> 40) % STACK_SLOTS;
}
