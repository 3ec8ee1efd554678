/*
 * An array of mappings with spare room at both ends. The kernel hands out addresses downwards, so a
 * plain array by address would move nearly all of its items for each new mapping.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Starts zeroed. It does not own the mappings. */
struct mapping_list {
	struct mapping **items;
	size_t count;
	size_t room_before, room_after;
};

/* False when memory ran out, and then it changes nothing. */
bool mapping_list_insert(struct mapping_list *list, size_t index, struct mapping *mapping);
void mapping_list_remove(struct mapping_list *list, size_t index);
void mapping_list_clear(struct mapping_list *list);
