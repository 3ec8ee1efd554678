/*
 * Tells loadstone what it cannot see for itself. For C and C++; there is nothing to link. In a
 * program that `loadstone record` did not launch, each call is a load and a branch.
 *
 * Any thread may call these, also from a signal handler. They leave errno alone. Define
 * LOADSTONE_DISABLE to compile them away.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#ifndef LOADSTONE_H
#define LOADSTONE_H

#include <stddef.h>

/* Not part of the interface. */
struct loadstone_calls_ {
	void (*name)(const void *start, size_t size, const char *name, const char *type);
	void (*forget)(const void *start, size_t size);
	void (*interest)(int begins);
};
#define LOADSTONE_HANDSHAKE_ 0x4c445301

#if defined(__linux__) && defined(__GNUC__) && !defined(LOADSTONE_DISABLE)
#include <errno.h>
#include <sys/mman.h>

/*
 * The C library refuses an empty mapping at an unaligned offset without asking the kernel.
 * loadstone's tracker, which stands in front of it, answers with its table of calls.
 */
static __inline__ const struct loadstone_calls_ *loadstone_connect_(void)
{
	static void *known;
	void *answer = __atomic_load_n(&known, __ATOMIC_RELAXED);
	if (!answer) {
		int saved = errno;
		answer = mmap(NULL, 0, PROT_NONE, MAP_PRIVATE, -1, LOADSTONE_HANDSHAKE_);
		errno = saved;
		__atomic_store_n(&known, answer, __ATOMIC_RELAXED);
	}
#ifdef __cplusplus
	return answer == MAP_FAILED ? NULL : static_cast<const loadstone_calls_ *>(answer);
#else
	return answer == MAP_FAILED ? NULL : (const struct loadstone_calls_ *)answer;
#endif
}
#else
static __inline__ const struct loadstone_calls_ *loadstone_connect_(void)
{
	return NULL;
}
#endif

/*
 * Reports `size` bytes at `start` as the object `name`, an array of `type`. The type is spelt as in
 * the source ("struct node") and may be NULL. Both strings are copied, up to 255 bytes each.
 *
 * Ranges with the same name and type are one object. Where ranges overlap, the later one wins. A
 * range ends when it is forgotten, or its memory is freed or unmapped.
 */
static __inline__ void loadstone_name_typed(const void *start, size_t size, const char *name,
					    const char *type)
{
	const struct loadstone_calls_ *calls = loadstone_connect_();
	if (calls)
		calls->name(start, size, name, type);
}

static __inline__ void loadstone_name(const void *start, size_t size, const char *name)
{
	loadstone_name_typed(start, size, name, NULL);
}

/* Ends every named range that lies within these bytes. */
static __inline__ void loadstone_forget(const void *start, size_t size)
{
	const struct loadstone_calls_ *calls = loadstone_connect_();
	if (calls)
		calls->forget(start, size);
}

/*
 * Start and end a region of interest. `loadstone record --paused` keeps only the samples taken
 * inside one, in any thread of the process and in children started there. Regions nest.
 */
static __inline__ void loadstone_begin(void)
{
	const struct loadstone_calls_ *calls = loadstone_connect_();
	if (calls)
		calls->interest(1);
}

static __inline__ void loadstone_end(void)
{
	const struct loadstone_calls_ *calls = loadstone_connect_();
	if (calls)
		calls->interest(0);
}

#endif
