#include "base/id_set.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/cursor.h"
#include "base/number.h"

void id_set_add(struct id_set *set, int id)
{
	if (id >= 0 && id < ID_SET_LIMIT)
		set->words[id / 64] |= UINT64_C(1) << (id % 64);
}

bool id_set_has(const struct id_set *set, int id)
{
	return id >= 0 && id < ID_SET_LIMIT && set->words[id / 64] >> (id % 64) & 1;
}

int id_set_count(const struct id_set *set)
{
	int count = 0;
	for (size_t i = 0; i < COUNT_OF(set->words); i++)
		count += __builtin_popcountll(set->words[i]);
	return count;
}

int id_set_next(const struct id_set *set, int from)
{
	for (int id = MAX(from, 0); id < ID_SET_LIMIT; id = (id | 63) + 1) {
		uint64_t rest = set->words[id / 64] >> (id % 64);
		if (rest)
			return id + __builtin_ctzll(rest);
	}
	return -1;
}

struct error *id_set_parse(struct id_set *set, const char *list)
{
	*set = (struct id_set){ 0 };
	int length = (int)strcspn(list, "\r\n");
	struct cursor cursor = cursor_over(list, (size_t)length);
	while (cursor_left(&cursor)) {
		struct cursor range = cursor_until(&cursor, ',');
		uint64_t first = cursor_number(&range, 10);
		uint64_t last = cursor_accept(&range, "-") ? cursor_number(&range, 10) : first;
		if (range.failed || cursor_left(&range) || first > last || last >= ID_SET_LIMIT)
			return error_new("'%.*s' is not a list such as 0-3,8 of numbers below %d",
					 MIN(length, 60), list, ID_SET_LIMIT);
		for (uint64_t id = first; id <= last; id++)
			id_set_add(set, (int)id);
	}
	return NULL;
}

char *id_set_format(const struct id_set *set)
{
	size_t size = (size_t)id_set_count(set) * sizeof("8191,") + 1, used = 0;
	char *list = calloc(1, size);
	for (int first = id_set_next(set, 0); list && first >= 0;) {
		int last = first;
		while (id_set_has(set, last + 1))
			last++;
		used += (size_t)snprintf(list + used, size - used, "%s%d", used ? "," : "", first);
		if (last > first)
			used += (size_t)snprintf(list + used, size - used, "-%d", last);
		first = id_set_next(set, last + 1);
	}
	return list;
}
