/* A set of CPU or node numbers, and the kernel's list form of it: "0-1,3-9". */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

enum {
	ID_SET_LIMIT = 8192
}; /* the kernel's largest NR_CPUS */

struct id_set {
	uint64_t words[ID_SET_LIMIT / 64];
};

/* An id outside 0..ID_SET_LIMIT-1 is never a member. */
void id_set_add(struct id_set *set, int id);
bool id_set_has(const struct id_set *set, int id);
int id_set_count(const struct id_set *set);
/* The smallest member that is at least `from`, or -1. */
int id_set_next(const struct id_set *set, int from);

/* Reads up to the first newline. An empty list is an empty set. */
MUST_CHECK struct error *id_set_parse(struct id_set *set, const char *list);
/* The caller's to free; NULL when memory ran out. */
char *id_set_format(const struct id_set *set);

#define ID_SET_FOREACH(id, set)                                                                    \
	for (int(id) = id_set_next(set, 0); (id) >= 0; (id) = id_set_next(set, (id) + 1))
