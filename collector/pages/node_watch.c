#include "collector/pages/node_watch.h"

#include "base/cursor.h"
#include "base/file.h"
#include "base/number.h"
#include "collector/pages/topology.sql.h"

/* The number after a label, or -1. `text` may be NULL. */
static int64_t number_after(const char *text, const char *label)
{
	const char *found = text ? strstr(text, label) : NULL;
	if (!found)
		return -1;
	struct cursor line = cursor_over(found, strlen(found));
	cursor_accept(&line, label);
	cursor_skip_spaces(&line);
	uint64_t number = cursor_number(&line, 10);
	return line.failed || number > INT64_MAX / 1024 ? -1 : (int64_t)number;
}

static int64_t read_moved_pages(void)
{
	AUTO_FREE char *text = NULL;
	error_free(file_read(&text, NULL, "/proc/vmstat"));
	return number_after(text, "\nnuma_pages_migrated ");
}

void node_watch_start(struct node_watch *watch, const struct topology *topology)
{
	*watch = (struct node_watch){ topology, .balancing = -1, .moved_before = -1 };
	error_free(file_read_number(&watch->balancing, 10, "/proc/sys/kernel/numa_balancing"));
	if (node_watch_is_balanced(watch))
		watch->moved_before = read_moved_pages();
}

bool node_watch_is_balanced(const struct node_watch *watch)
{
	return watch->balancing > 0 && topology_node_count(watch->topology) > 1;
}

/*
 * A zone gives programs nothing below its watermark, nor what it keeps for requests that only it
 * can serve. These figures are in pages, in the order in which /proc/zoneinfo has them.
 */
struct zone_figures {
	uint64_t node, high, managed;
};

static uint64_t largest_in_list(struct cursor list)
{
	uint64_t largest = 0;
	while (cursor_left(&list)) {
		struct cursor item = cursor_until(&list, ',');
		cursor_skip_spaces(&item);
		uint64_t number = cursor_number(&item, 10);
		largest = MAX(largest, number);
	}
	return largest;
}

static uint64_t next_number(struct cursor *line)
{
	cursor_skip_spaces(line);
	return cursor_number(line, 10);
}

static struct error *store_reserves(struct writer *writer)
{
	AUTO_FREE char *text = NULL;
	size_t size = 0;
	error_free(file_read(&text, &size, "/proc/zoneinfo"));
	struct zone_figures zone = { 0 };
	for (struct cursor rest = cursor_over(text, size); cursor_left(&rest);) {
		struct cursor line = cursor_until(&rest, '\n');
		cursor_skip_spaces(&line);
		if (cursor_accept(&line, "Node "))
			zone = (struct zone_figures){ next_number(&line) };
		else if (cursor_accept(&line, "high "))
			zone.high = next_number(&line);
		else if (cursor_accept(&line, "managed "))
			zone.managed = next_number(&line);
		else if (cursor_accept(&line, "protection: ("))
			TRY(writer_put(writer, sql_add_node_reserve, DB_INT(WRITER_RECORDING_ID),
				       DB_INT(zone.node),
				       DB_INT(MIN(zone.managed, zone.high + largest_in_list(line)) *
					      (uint64_t)getpagesize())));
	}
	return NULL;
}

static struct error *store_free_memory(int node, struct writer *writer)
{
	AUTO_FREE char *text = NULL;
	error_free(file_read(&text, NULL, "%s/devices/system/node/node%d/meminfo", sysfs_root(),
			     node));
	int64_t kib = number_after(text, "MemFree:");
	return kib < 0 ? NULL
		       : writer_put(writer, sql_note_free_memory, DB_INT(WRITER_RECORDING_ID),
				    DB_INT(node), DB_INT(kib * 1024));
}

struct error *node_watch_store(struct node_watch *watch, struct writer *writer)
{
	if (!TAKE_OR(watch->has_reserves, true))
		TRY(store_reserves(writer));
	for (int node = 0; (node = topology_next_node(watch->topology, node)) >= 0; node++)
		TRY(store_free_memory(node, writer));
	int64_t moved = watch->moved_before < 0 ? -1 : read_moved_pages();
	return writer_put(writer, sql_store_balancing, DB_INT(WRITER_RECORDING_ID),
			  DB_INT_IF(watch->balancing >= 0, node_watch_is_balanced(watch)),
			  DB_INT_IF(moved >= 0, moved - watch->moved_before));
}
