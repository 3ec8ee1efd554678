#include "collector/pages/topology.h"

#include "base/number.h"
#include "base/vec.h"
#include "collector/pages/topology.sql.h"

enum {
	NO_NODE = -1,
	DISPUTED = -2,
};

struct topology_node {
	struct id_set cpus;
	int64_t memory_bytes;
};

struct distance {
	int from, to, distance;
};

struct memory_range {
	uint64_t start, end;
	int node;
};

struct topology {
	struct topology_node *nodes[TOPOLOGY_NODE_LIMIT];
	int node_count;
	int only_memory_node;
	int16_t cpu_nodes[ID_SET_LIMIT];
	VEC(struct distance) distances;
	VEC(struct memory_range) claims; /* as they were added */
	VEC(struct memory_range) memory; /* the undisputed parts, in order; has room for them all */
	bool memory_is_current;
};

struct error *topology_create(struct topology **topology)
{
	struct topology *made = calloc(1, sizeof(*made));
	TRY_ALLOC(made);
	made->only_memory_node = NO_NODE;
	for (int cpu = 0; cpu < ID_SET_LIMIT; cpu++)
		made->cpu_nodes[cpu] = NO_NODE;
	*topology = made;
	return NULL;
}

void topology_free(struct topology *topology)
{
	if (!topology)
		return;
	for (int node = 0; node < TOPOLOGY_NODE_LIMIT; node++)
		free(topology->nodes[node]);
	vec_free(&topology->distances);
	vec_free(&topology->claims);
	vec_free(&topology->memory);
	free(topology);
}

static struct error *check_node(int node)
{
	if (node < 0 || node >= TOPOLOGY_NODE_LIMIT)
		return error_new("there cannot be a NUMA node %d: Linux numbers them from 0 to %d",
				 node, TOPOLOGY_NODE_LIMIT - 1);
	return NULL;
}

/* Who owns something that `owner` had and that `node` claims too. */
static int claim(int owner, int node)
{
	return owner == NO_NODE || owner == node ? node : DISPUTED;
}

struct error *topology_add_node(struct topology *topology, int node, const struct id_set *cpus,
				int64_t memory_bytes)
{
	TRY(check_node(node));
	if (!topology->nodes[node]) {
		TRY_ALLOC(topology->nodes[node] = calloc(1, sizeof(struct topology_node)));
		topology->node_count++;
	}
	topology->nodes[node]->memory_bytes = memory_bytes;
	ID_SET_FOREACH(cpu, cpus) {
		id_set_add(&topology->nodes[node]->cpus, cpu);
		topology->cpu_nodes[cpu] = (int16_t)claim(topology->cpu_nodes[cpu], node);
	}
	if (memory_bytes)
		topology->only_memory_node = claim(topology->only_memory_node, node);
	return NULL;
}

struct error *topology_add_memory(struct topology *topology, int node, uint64_t start,
				  uint64_t size)
{
	TRY(check_node(node));
	if (!size)
		return NULL;
	struct memory_range range = { start, start + MIN(size, UINT64_MAX - start), node };
	TRY_ALLOC(vec_reserve(&topology->memory, 2 * (topology->claims.count + 1)));
	TRY_ALLOC(vec_push(&topology->claims, range));
	topology->memory_is_current = false;
	return NULL;
}

struct error *topology_add_distance(struct topology *topology, int from, int to, int distance)
{
	TRY(check_node(from));
	TRY(check_node(to));
	TRY_ALLOC(vec_push(&topology->distances, (struct distance){ from, to, distance }));
	return NULL;
}

int topology_node_count(const struct topology *topology)
{
	return topology->node_count;
}

int topology_next_node(const struct topology *topology, int from)
{
	for (int node = from; node < TOPOLOGY_NODE_LIMIT; node++)
		if (topology->nodes[node])
			return node;
	return NO_NODE;
}

int topology_cpu_node(const struct topology *topology, int cpu)
{
	return cpu >= 0 && cpu < ID_SET_LIMIT ? MAX(topology->cpu_nodes[cpu], NO_NODE) : NO_NODE;
}

int topology_only_memory_node(const struct topology *topology)
{
	return MAX(topology->only_memory_node, NO_NODE);
}

static int compare_starts(const void *left, const void *right)
{
	const struct memory_range *a = left, *b = right;
	return COMPARE(a->start, b->start);
}

static void keep_range(struct topology *topology, uint64_t start, uint64_t end, int node)
{
	if (start < end)
		topology->memory.items[topology->memory.count++] =
			(struct memory_range){ start, end, node };
}

/* Sweeps upwards. `open` is what remains of the claim that reaches furthest, past any dispute. */
static void settle_claims(struct topology *topology)
{
	vec_sort(&topology->claims, compare_starts);
	topology->memory.count = 0;
	struct memory_range open = { .node = NO_NODE };
	VEC_FOREACH(next, &topology->claims) {
		if (next->node == open.node && next->start <= open.end) {
			open.end = MAX(open.end, next->end);
			continue;
		}
		keep_range(topology, open.start, MIN(open.end, next->start), open.node);
		if (next->end > open.end)
			open = (struct memory_range){ MAX(open.end, next->start), next->end,
						      next->node };
		else
			open.start = MAX(open.start, next->end);
	}
	keep_range(topology, open.start, open.end, open.node);
	topology->memory_is_current = true;
}

int topology_memory_node(struct topology *topology, uint64_t phys_addr)
{
	if (!phys_addr)
		return NO_NODE;
	if (!topology->claims.count)
		return topology_only_memory_node(topology);
	if (!topology->memory_is_current)
		settle_claims(topology);
	for (size_t low = 0, high = topology->memory.count; low < high;) {
		size_t middle = low + (high - low) / 2;
		const struct memory_range *range = &topology->memory.items[middle];
		if (phys_addr < range->start)
			high = middle;
		else if (phys_addr >= range->end)
			low = middle + 1;
		else
			return range->node;
	}
	return NO_NODE;
}

struct error *topology_store(const struct topology *topology, struct writer *writer)
{
	for (int id = 0; id < TOPOLOGY_NODE_LIMIT; id++) {
		const struct topology_node *node = topology->nodes[id];
		if (!node)
			continue;
		AUTO_FREE char *cpus = id_set_format(&node->cpus);
		TRY_ALLOC(cpus);
		TRY(writer_put(writer, sql_put_node, DB_INT(WRITER_RECORDING_ID), DB_INT(id),
			       DB_TEXT(*cpus ? cpus : NULL),
			       DB_INT_IF(node->memory_bytes >= 0, node->memory_bytes)));
	}
	VEC_FOREACH(known, &topology->distances)
		TRY(writer_put(writer, sql_put_node_distance, DB_INT(WRITER_RECORDING_ID),
			       DB_INT(known->from), DB_INT(known->to), DB_INT(known->distance)));
	return NULL;
}
