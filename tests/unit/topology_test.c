#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/text.h"
#include "collector/pages/topology.h"
#include "schema/capture.h"
#include "tests/unit/support/check.h"

#define MIB (UINT64_C(1) << 20)

static struct topology *read_tree(const char *root)
{
	setenv("LOADSTONE_SYSFS", root, 1);
	struct topology *topology;
	assert_ok(topology_read(&topology));
	unsetenv("LOADSTONE_SYSFS");
	return topology;
}

/* One of the real machines in ../shared/topologies. */
static struct topology *read_machine(const char *name)
{
	char archive[PATH_MAX];
	snprintf(archive, sizeof(archive), SHARED_DIR "/topologies/%s.tar.bz2", name);
	if (access(archive, R_OK)) {
		print_message("../shared/topologies is not present\n");
		skip();
	}
	const char *folder = check_scratch_folder();
	char command[3 * PATH_MAX];
	snprintf(
		command, sizeof(command),
		"tar -xf '%s' -C '%s' --strip-components=2 --wildcards '*/sys/devices/system/node'",
		archive, folder);
	require(system(command) == 0);
	return read_tree(folder);
}

static void put_file(const char *root, const char *relative, const char *text)
{
	AUTO_FREE char *path = text_format("%s/devices/system/%s", root, relative);
	require(path);
	for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = 0;
		mkdir(path, 0700);
	}
	FILE *file = fopen(path, "w");
	require(file);
	fputs(text, file);
	fclose(file);
}

/* As a capture has it, or -1. */
static int64_t stored_distance(const struct topology *topology, int from, int to)
{
	AUTO(db_close) struct db *db = NULL;
	assert_ok(db_open_memory("scratch", &db));
	assert_ok(capture_create_schema(db));
	struct writer *writer;
	assert_ok(writer_create(db, &writer));
	assert_ok(topology_store(topology, writer));
	assert_ok(writer_finish(writer));
	writer_free(writer);
	int64_t distance;
	assert_ok(db_integer(db, &distance,
			     "SELECT coalesce(max(distance), -1) FROM node_distances"
			     " WHERE from_node = ?1 AND to_node = ?2",
			     DB_INT(from), DB_INT(to)));
	return distance;
}

TEST(sparse_node_ids_keep_their_distances)
{
	AUTO(topology_free) struct topology *amd = read_machine("sparse-8node-amd");
	assert_int_equal(topology_node_count(amd), 8);
	assert_int_equal(topology_cpu_node(amd, 18), 33);
	assert_int_equal(topology_cpu_node(amd, 47), 73);
	assert_int_equal(stored_distance(amd, 0, 33), 22);
	assert_int_equal(stored_distance(amd, 0, 34), 16);
	assert_int_equal(stored_distance(amd, 73, 73), 10);
	assert_int_equal(stored_distance(amd, 0, 3), -1);
}

TEST(nodes_need_no_cpus)
{
	AUTO(topology_free) struct topology *power = read_machine("cpuless-gpu-nodes-power9");
	assert_int_equal(topology_node_count(power), 8);
	assert_int_equal(topology_cpu_node(power, 88), 8);
	assert_int_equal(stored_distance(power, 0, 255), 80);
	AUTO(topology_free) struct topology *tiers = read_machine("emulated-memory-tiers-7node");
	assert_int_equal(topology_node_count(tiers), 7);
	assert_int_equal(stored_distance(tiers, 9, 9), 10);
	assert_int_equal(topology_memory_node(tiers, 4096), -1); /* blocks, but no block size */
}

TEST(old_kernels_have_only_cpu_masks)
{
	AUTO(topology_free) struct topology *ia64 = read_machine("64node-ia64");
	assert_int_equal(topology_node_count(ia64), 64);
	for (int cpu = 0; cpu < 256; cpu++)
		assert_int_equal(topology_cpu_node(ia64, cpu), cpu / 4);
	assert_int_equal(stored_distance(ia64, 0, 63), 34);
}

TEST(cpus_may_interleave)
{
	AUTO(topology_free)
	struct topology *intel = read_machine("memside-cache-4node-cascadelake");
	assert_int_equal(topology_cpu_node(intel, 76), 0);
	assert_int_equal(stored_distance(intel, 0, 2), 11);
	AUTO(topology_free) struct topology *arm = read_machine("4node-arm64-128cpu");
	assert_int_equal(topology_cpu_node(arm, 127), 3);
	assert_int_equal(topology_cpu_node(arm, 128), -1);
}

TEST(distances_may_count_offline_nodes)
{
	AUTO(topology_free) struct topology *haswell = read_machine("offline-cpu0-node0-haswell");
	assert_int_equal(topology_node_count(haswell), 1);
	assert_int_equal(stored_distance(haswell, 1, 1), 10);
	assert_int_equal(topology_cpu_node(haswell, 0), -1);
}

TEST(memory_blocks_are_sized_in_hex)
{
	const char *root = check_scratch_folder();
	put_file(root, "memory/block_size_bytes", "8000000\n");
	put_file(root, "node/node0/memory0", "");
	put_file(root, "node/node0/memory10", "");
	put_file(root, "node/node3/memory10", "");
	put_file(root, "node/node3/memory11", "");
	put_file(root, "node/node3/memory_side_cache", "");
	AUTO(topology_free) struct topology *topology = read_tree(root);
	assert_int_equal(topology_memory_node(topology, 0), -1);
	assert_int_equal(topology_memory_node(topology, 128 * MIB - 1), 0);
	assert_int_equal(topology_memory_node(topology, 128 * MIB), -1);
	assert_int_equal(topology_memory_node(topology, 1280 * MIB), -1);
	assert_int_equal(topology_memory_node(topology, 1408 * MIB), 3);
}

TEST(a_partial_tree_leaves_gaps)
{
	const char *root = check_scratch_folder();
	AUTO(topology_free) struct topology *empty = read_tree(root);
	assert_int_equal(topology_node_count(empty), 0);
	assert_int_equal(topology_only_memory_node(empty), -1);

	put_file(root, "cpu/online", "0-3\n");
	AUTO(topology_free) struct topology *flat = read_tree(root);
	assert_int_equal(topology_cpu_node(flat, 3), 0);

	put_file(root, "node/node0/cpulist", "nonsense\n");
	put_file(root, "node/node0/meminfo", "Node 0 MemTotal: 0 kB\n");
	put_file(root, "node/node0/distance", "10 20 30\n");
	put_file(root, "node/node2/cpulist", "1\n");
	AUTO(topology_free) struct topology *partial = read_tree(root);
	assert_int_equal(topology_cpu_node(partial, 0), -1);
	assert_int_equal(topology_cpu_node(partial, 1), 2);
	assert_int_equal(stored_distance(partial, 0, 2), -1);
	assert_int_equal(topology_only_memory_node(partial), 2);
	assert_fails(topology_add_memory(partial, 5000, 0, 1), "cannot be a NUMA node 5000");
}

TEST(overlapping_claims_agree_with_a_direct_count)
{
	uint64_t seed = 6;
	for (int round = 0; round < 2000; round++) {
		AUTO(topology_free) struct topology *topology = NULL;
		assert_ok(topology_create(&topology));
		unsigned claimants[64] = { 0 };
		for (uint64_t claims = 1 + check_random(&seed) % 8; claims--;) {
			int node = (int)(check_random(&seed) % 3);
			uint64_t start = check_random(&seed) % 44;
			uint64_t size = 1 + check_random(&seed) % 20;
			assert_ok(topology_add_memory(topology, node, start, size));
			while (size--)
				claimants[start++] |= 1U << node;
		}
		for (uint64_t address = 1; address < 64; address++) {
			unsigned nodes = claimants[address];
			assert_int_equal(topology_memory_node(topology, address),
					 __builtin_popcount(nodes) == 1 ? __builtin_ctz(nodes)
									: -1);
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(sparse_node_ids_keep_their_distances),
		cmocka_unit_test(nodes_need_no_cpus),
		cmocka_unit_test(old_kernels_have_only_cpu_masks),
		cmocka_unit_test(cpus_may_interleave),
		cmocka_unit_test(distances_may_count_offline_nodes),
		cmocka_unit_test(memory_blocks_are_sized_in_hex),
		cmocka_unit_test(a_partial_tree_leaves_gaps),
		cmocka_unit_test(overlapping_claims_agree_with_a_direct_count),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
