/* A growable array that reports allocation failure: `VEC(int) numbers = { 0 };`. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include "base/cleanup.h"

#define VEC(type)                                                                                  \
	struct {                                                                                   \
		__typeof__(type) *items;                                                           \
		size_t count, capacity;                                                            \
	}

/* Frees the array, but not what its items own. */
#define AUTO_VEC CLEANUP(free_at_exit)

bool vec_grow(void *items, size_t *capacity, size_t needed, size_t item_size);

/* These are false when memory ran out, and then change nothing. Growth moves the items. */
#define vec_reserve(vec, needed)                                                                   \
	((needed) <= (vec)->capacity ||                                                            \
	 vec_grow(&(vec)->items, &(vec)->capacity, (needed), sizeof(*(vec)->items)))
#define vec_push(vec, ...)                                                                         \
	(vec_reserve(vec, (vec)->count + 1) &&                                                     \
	 ((vec)->items[(vec)->count] = (__VA_ARGS__), (vec)->count++, true))
#define vec_insert(vec, index, ...)                                                                \
	(vec_reserve(vec, (vec)->count + 1) &&                                                     \
	 (memmove(&(vec)->items[(index) + 1], &(vec)->items[index],                                \
		  ((vec)->count - (index)) * sizeof(*(vec)->items)),                               \
	  (vec)->items[index] = (__VA_ARGS__), (vec)->count++, true))

#define vec_remove(vec, index, length)                                                             \
	((void)((length) && (memmove(&(vec)->items[index], &(vec)->items[(index) + (length)],      \
				     ((vec)->count - (index) - (length)) * sizeof(*(vec)->items)), \
			     (vec)->count -= (length))))
#define vec_sort(vec, compare)                                                                     \
	((vec)->count ? qsort((vec)->items, (vec)->count, sizeof(*(vec)->items), compare) : (void)0)
#define vec_free(vec) (free((vec)->items), (vec)->items = NULL, (vec)->count = (vec)->capacity = 0)

/* `item` points at each item in turn. */
#define VEC_FOREACH(item, vec)                                                                     \
	for (__typeof__(*(vec)->items) *(item) = (vec)->items;                                     \
	     (item) && (item) < (vec)->items + (vec)->count; (item)++)
