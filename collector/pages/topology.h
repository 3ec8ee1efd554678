/* A machine's nodes: CPUs, distances and physical memory. From sysfs or a perf.data header. */
#pragma once

#include <stdint.h>

#include "base/id_set.h"
#include "collector/store/writer.h"

enum {
	TOPOLOGY_NODE_LIMIT = 1024
}; /* the kernel's largest MAX_NUMNODES */

struct topology;

/* Empty: every question is answered with "unknown". */
MUST_CHECK struct error *topology_create(struct topology **topology);
/* This machine's, from under sysfs_root(). Missing files leave gaps; they are no error. */
MUST_CHECK struct error *topology_read(struct topology **topology);
void topology_free(struct topology *topology);
DEFINE_AUTO(struct topology, topology_free);

/* A negative `memory_bytes` is unknown. A CPU that two nodes claim belongs to neither. */
MUST_CHECK struct error *topology_add_node(struct topology *topology, int node,
					   const struct id_set *cpus, int64_t memory_bytes);
/* Physical memory that two nodes claim belongs to neither. */
MUST_CHECK struct error *topology_add_memory(struct topology *topology, int node, uint64_t start,
					     uint64_t size);
MUST_CHECK struct error *topology_add_distance(struct topology *topology, int from, int to,
					       int distance);

int topology_node_count(const struct topology *topology);
/* The first node that is at least `from`, or -1. */
int topology_next_node(const struct topology *topology, int from);
/* These give -1 for unknown, and are fast enough to call for each sample. */
int topology_cpu_node(const struct topology *topology, int cpu);
int topology_memory_node(struct topology *topology, uint64_t phys_addr);
/* The node that has all the memory, or -1 if several may have some. */
int topology_only_memory_node(const struct topology *topology);

MUST_CHECK struct error *topology_store(const struct topology *topology, struct writer *writer);
