/* The topology of this machine, from sysfs. Any file may be missing or malformed. */
#include <dirent.h>
#include <limits.h>
#include <stdio.h>

#include "base/cursor.h"
#include "base/file.h"
#include "collector/pages/topology.h"

#define NODES "%s/devices/system/node"

DEFINE_AUTO(DIR, closedir);

/* Only running out of memory is a failure. */
static struct error *tolerate(struct error *error)
{
	if (error == &error_no_memory)
		return error;
	error_free(error);
	return NULL;
}

/* *text stays NULL if the file cannot be read. */
static struct error *read_node_file(int node, const char *name, char **text)
{
	return tolerate(file_read(text, NULL, NODES "/node%d/%s", sysfs_root(), node, name));
}

static struct error *read_list(const char *name, struct id_set *set)
{
	AUTO_FREE char *text = NULL;
	struct error *error = file_read(&text, NULL, "%s/devices/system/%s", sysfs_root(), name);
	if (!error)
		error = id_set_parse(set, text);
	if (error)
		*set = (struct id_set){ 0 };
	return tolerate(error);
}

/* The number of the next entry that is called PREFIX<number>. */
static bool next_numbered(DIR *folder, const char *prefix, uint64_t *number)
{
	for (const struct dirent *entry; folder && (entry = readdir(folder));) {
		struct cursor name = cursor_over(entry->d_name, strlen(entry->d_name));
		if (!cursor_accept(&name, prefix))
			continue;
		*number = cursor_number(&name, 10);
		if (!name.failed && !cursor_left(&name))
			return true;
	}
	return false;
}

/* "0000,0000003f": words of 32 bits, the highest first. */
static void parse_cpu_mask(const char *text, struct id_set *cpus)
{
	struct cursor mask = cursor_over(text, strcspn(text, "\n"));
	size_t words = 1;
	for (const uint8_t *at = mask.at; at < mask.end; at++)
		words += *at == ',';
	while (words--) {
		struct cursor word = cursor_until(&mask, ',');
		uint64_t bits = cursor_number(&word, 16);
		for (int bit = 0; bit < 32 && words < ID_SET_LIMIT / 32; bit++)
			if (bits >> bit & 1)
				id_set_add(cpus, (int)words * 32 + bit);
	}
}

static struct error *read_cpus(int node, struct id_set *cpus)
{
	AUTO_FREE char *list = NULL;
	AUTO_FREE char *mask = NULL;
	TRY(read_node_file(node, "cpulist", &list));
	if (list) {
		struct error *error = id_set_parse(cpus, list);
		if (!error)
			return NULL;
		TRY(tolerate(error));
	}
	*cpus = (struct id_set){ 0 };
	TRY(read_node_file(node, "cpumap", &mask));
	if (mask)
		parse_cpu_mask(mask, cpus);
	return NULL;
}

static struct error *read_memory_size(int node, int64_t *bytes)
{
	AUTO_FREE char *text = NULL;
	TRY(read_node_file(node, "meminfo", &text));
	const char *total = text ? strstr(text, "MemTotal:") : NULL;
	struct cursor line = cursor_over(total, total ? strlen(total) : 0);
	cursor_until(&line, ':');
	cursor_skip_spaces(&line);
	uint64_t kib = cursor_number(&line, 10);
	*bytes = line.failed || kib > INT64_MAX / 1024 ? -1 : (int64_t)kib * 1024;
	return NULL;
}

static struct error *read_memory_blocks(struct topology *topology, int node, uint64_t block_bytes)
{
	char path[PATH_MAX];
	snprintf(path, sizeof(path), NODES "/node%d", sysfs_root(), node);
	AUTO(closedir) DIR *folder = opendir(path);
	for (uint64_t block, start; next_numbered(folder, "memory", &block);)
		if (!__builtin_mul_overflow(block, block_bytes, &start))
			TRY(topology_add_memory(topology, node, start, block_bytes));
	return NULL;
}

/* The nodes that a row of distances could be about, the most likely first. */
struct node_lists {
	struct id_set online, listed, possible;
};

/* A row has one number for each node, and no ids: it is used only if some list is as long. */
static struct error *read_distances(struct topology *topology, int node,
				    const struct node_lists *lists)
{
	AUTO_FREE char *text = NULL;
	TRY(read_node_file(node, "distance", &text));
	if (!text)
		return NULL;
	int distances[TOPOLOGY_NODE_LIMIT], count = 0;
	struct cursor row = cursor_over(text, strcspn(text, "\r\n"));
	for (cursor_skip_spaces(&row); cursor_left(&row); cursor_skip_spaces(&row)) {
		uint64_t distance = cursor_number(&row, 10);
		if (row.failed || distance > INT_MAX || count == TOPOLOGY_NODE_LIMIT)
			return NULL;
		distances[count++] = (int)distance;
	}
	const struct id_set *columns = id_set_count(&lists->online) == count   ? &lists->online
				       : id_set_count(&lists->listed) == count ? &lists->listed
									       : &lists->possible;
	if (id_set_count(columns) != count)
		return NULL;
	for (int i = 0, to = -1; i < count; i++) {
		to = id_set_next(columns, to + 1);
		if (id_set_has(&lists->listed, to))
			TRY(topology_add_distance(topology, node, to, distances[i]));
	}
	return NULL;
}

static struct error *list_nodes(struct node_lists *lists)
{
	char path[PATH_MAX];
	snprintf(path, sizeof(path), NODES, sysfs_root());
	AUTO(closedir) DIR *folder = opendir(path);
	for (uint64_t node; next_numbered(folder, "node", &node);)
		if (node < TOPOLOGY_NODE_LIMIT)
			id_set_add(&lists->listed, (int)node);
	TRY(read_list("node/online", &lists->online));
	ID_SET_FOREACH(node, &lists->online)
		if (node < TOPOLOGY_NODE_LIMIT)
			id_set_add(&lists->listed, node);
	return read_list("node/possible", &lists->possible);
}

/* A kernel built without NUMA lists CPUs but no nodes, and treats everything as node 0. */
static struct error *read_flat_machine(struct topology *topology)
{
	struct id_set cpus;
	TRY(read_list("cpu/online", &cpus));
	return id_set_count(&cpus) ? topology_add_node(topology, 0, &cpus, -1) : NULL;
}

static struct error *read_nodes(struct topology *topology)
{
	struct node_lists lists = { 0 };
	TRY(list_nodes(&lists));
	if (!id_set_count(&lists.listed))
		return read_flat_machine(topology);
	int64_t block_bytes = 0;
	TRY(tolerate(file_read_number(&block_bytes, 16, "%s/devices/system/memory/block_size_bytes",
				      sysfs_root())));
	ID_SET_FOREACH(node, &lists.listed) {
		struct id_set cpus;
		int64_t memory_bytes;
		TRY(read_cpus(node, &cpus));
		TRY(read_memory_size(node, &memory_bytes));
		TRY(topology_add_node(topology, node, &cpus, memory_bytes));
		TRY(read_distances(topology, node, &lists));
		if (block_bytes > 0)
			TRY(read_memory_blocks(topology, node, (uint64_t)block_bytes));
	}
	return NULL;
}

struct error *topology_read(struct topology **topology)
{
	AUTO(topology_free) struct topology *made = NULL;
	TRY(topology_create(&made));
	TRY(read_nodes(made));
	*topology = TAKE(made);
	return NULL;
}
