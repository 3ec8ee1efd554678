#include "collector/process/mapping_list.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

static void move(struct mapping **to, struct mapping **from, size_t count)
{
	if (count)
		memmove(to, from, count * sizeof(struct mapping *));
}

static bool make_room(struct mapping_list *list)
{
	size_t count = list->count, room = count / 2 + 4;
	struct mapping **block = reallocarray(NULL, count + 2 * room, sizeof(struct mapping *));
	if (!block)
		return false;
	move(block + room, list->items, count);
	mapping_list_clear(list);
	*list = (struct mapping_list){ block + room, count, room, room };
	return true;
}

bool mapping_list_insert(struct mapping_list *list, size_t index, struct mapping *mapping)
{
	assert(index <= list->count);
	bool is_low = index < list->count / 2;
	if (!(is_low ? list->room_before : list->room_after) && !make_room(list))
		return false;
	if (is_low) {
		list->room_before--;
		list->items--;
		move(list->items, list->items + 1, index);
	} else {
		list->room_after--;
		move(list->items + index + 1, list->items + index, list->count - index);
	}
	list->items[index] = mapping;
	list->count++;
	return true;
}

void mapping_list_remove(struct mapping_list *list, size_t index)
{
	assert(index < list->count);
	list->count--;
	if (index < list->count / 2) {
		move(list->items + 1, list->items, index);
		list->items++;
		list->room_before++;
	} else {
		move(list->items + index, list->items + index + 1, list->count - index);
		list->room_after++;
	}
}

void mapping_list_clear(struct mapping_list *list)
{
	if (list->items)
		free(list->items - list->room_before);
	*list = (struct mapping_list){ 0 };
}
