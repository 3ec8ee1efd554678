/* Against the real kernel. The tests that need several nodes run in the guest (test_numa.py). */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <numaif.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/file.h"
#include "base/number.h"
#include "collector/pages/page_cache.h"
#include "collector/pages/page_nodes.h"
#include "collector/process/proc/page_probe.h"
#include "tests/unit/support/check.h"

enum {
	PAGE = 4096,
	PAGES = 1024,
};

static struct topology *topology;
static struct notes notes;
static struct page_probe probe;
static struct page_nodes *nodes;
static char *memory;

static int node_of(void *address)
{
	int status;
	return move_pages(0, 1, &address, NULL, &status, 0) ? -1 : status;
}

static void create_nodes(bool may_ask)
{
	struct page_asker asker =
		may_ask ? page_probe_start(&probe, topology) : (struct page_asker){ 0 };
	assert_ok(page_nodes_create(topology, &asker, &notes, &nodes));
}

static int start(void **state __attribute__((unused)))
{
	assert_ok(topology_read(&topology));
	create_nodes(true);
	memory = mmap(NULL, PAGES * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1,
		      0);
	require(memory != MAP_FAILED);
	madvise(memory, PAGES * PAGE, MADV_NOHUGEPAGE);
	return 0;
}

static int stop(void **state __attribute__((unused)))
{
	munmap(memory, PAGES * PAGE);
	page_nodes_free(nodes);
	topology_free(topology);
	notes_clear(&notes);
	return 0;
}

static void need_nodes(int count)
{
	if (node_of(&count) < 0 || topology_node_count(topology) < count) {
		print_message("needs move_pages and %d nodes\n", count);
		skip();
	}
}

/* Goes on as if the machine had these nodes, the first with memory from address 0 to 1 GiB. */
static void pretend_nodes(int first, int count, bool may_ask)
{
	page_nodes_free(nodes);
	topology_free(topology);
	assert_ok(topology_create(&topology));
	for (int i = 0; i < count; i++) {
		assert_ok(topology_add_node(topology, first + i, &(struct id_set){ 0 }, -1));
		assert_ok(topology_add_memory(topology, first + i, (uint64_t)i << 30, 1 << 30));
	}
	create_nodes(may_ask);
}

static struct page_query sample_at(size_t page)
{
	return (struct page_query){ .addr = (uintptr_t)memory + page * PAGE + 8,
				    .space_id = 1,
				    .mapping_id = 1,
				    .pid = getpid(),
				    .tid = getpid() };
}

static struct page_query resolved(struct page_query query)
{
	assert_ok(page_nodes_resolve(nodes, &query, 1, query.time_ns));
	assert_true((query.node >= 0) != (query.gap != GAP_NONE));
	return query;
}

static void place(size_t first, size_t count, int node)
{
	unsigned long mask = 1UL << node;
	require(!mbind(memory + first * PAGE, count * PAGE, MPOL_BIND, &mask, 64, MPOL_MF_MOVE));
	memset(memory + first * PAGE, 1, count * PAGE);
}

TEST(pages_without_a_node_say_why)
{
	need_nodes(1);
	memory[0] = 1;
	(void)*(volatile char *)&memory[PAGE];
	assert_int_equal(resolved(sample_at(0)).node, node_of(memory));
	assert_string_equal(node_gap_name(resolved(sample_at(1)).gap),
			    "zero page or device memory");
	assert_string_equal(node_gap_name(resolved(sample_at(2)).gap), "page not resident");
	struct page_query query = sample_at(0);
	query.mapping_id = 0;
	query.addr = PAGE;
	assert_int_equal(resolved(query).node, -1);
	query.addr = UINT64_C(0xffff888000000000);
	assert_string_equal(node_gap_name(resolved(query).gap), "kernel address");
}

TEST(imports_use_only_physical_addresses)
{
	pretend_nodes(4, 2, false);
	memory[0] = 1;
	struct page_query query = sample_at(0);
	assert_string_equal(node_gap_name(resolved(query).gap), "no physical address");
	query.phys_addr = UINT64_C(3) << 29;
	assert_int_equal(resolved(query).node, 5);
	query.phys_addr = UINT64_C(1) << 40;
	assert_int_equal(resolved(query).node, -1);
}

TEST(freed_memory_keeps_its_node_but_does_not_lend_it)
{
	need_nodes(1);
	pretend_nodes(4, 2, true);
	memory[0] = 1;
	int node = resolved(sample_at(0)).node;
	assert_int_equal(node, node_of(memory));
	madvise(memory, PAGE, MADV_DONTNEED);
	struct page_query query = sample_at(0);
	assert_int_equal(resolved(query).node, node);
	query.stale = true;
	assert_int_equal(resolved(query).node, node);
	query.mapping_id++;
	assert_int_equal(resolved(query).node, -1);

	query = sample_at(0);
	query.fault = true;
	assert_int_equal(resolved(query).node, -1);
	assert_int_equal(resolved(sample_at(0)).node, -1);
}

TEST(a_later_fault_replaces_the_page)
{
	need_nodes(1);
	pretend_nodes(4, 2, true);
	memory[0] = 1;
	struct page_query batch[] = { sample_at(0), sample_at(0), sample_at(0) };
	batch[1].fault = true;
	assert_ok(page_nodes_resolve(nodes, batch, COUNT_OF(batch), 0));
	assert_int_equal(batch[0].node, -1);
	assert_int_equal(batch[1].node, node_of(memory));
	assert_int_equal(batch[2].node, node_of(memory));
}

TEST(one_fault_places_a_huge_page)
{
	pretend_nodes(4, 2, true);
	struct page_query query = sample_at(0), touch = query;
	touch.addr = query.addr = align_up(query.addr, 2 << 20);
	touch.fault = query.stale = true;
	touch.phys_addr = 1 << 30;
	touch.page_size = 2 << 20;
	assert_int_equal(resolved(touch).node, 5);
	query.addr += (2 << 20) - 1;
	assert_int_equal(resolved(query).node, 5);
	query.addr++;
	assert_int_equal(resolved(query).node, -1);
}

TEST(an_ended_process_was_on_the_only_node)
{
	need_nodes(1);
	struct page_query query = sample_at(0);
	query.pid = query.tid = fork();
	if (!query.pid)
		_exit(0);
	require(waitpid(query.pid, NULL, 0) == query.pid);
	pretend_nodes(4, 2, true);
	assert_string_equal(node_gap_name(resolved(query).gap), "process ended");
	pretend_nodes(4, 1, true);
	assert_int_equal(resolved(query).node, 4);
}

static void *sleep_on(void *unused)
{
	for (;;)
		pause();
	return unused;
}

static bool is_zombie(pid_t pid)
{
	AUTO_FREE char *status = NULL;
	assert_ok(file_read(&status, NULL, "/proc/%d/status", pid));
	return strstr(status, "(zombie)");
}

TEST(a_process_outlives_its_main_thread)
{
	need_nodes(1);
	pretend_nodes(4, 2, true);
	memory[0] = 1;
	struct page_query query = sample_at(0);
	query.pid = query.tid = fork();
	if (!query.pid) {
		pthread_t worker;
		pthread_create(&worker, NULL, sleep_on, NULL);
		syscall(SYS_exit, 0);
	}
	require(query.pid > 0);
	while (!is_zombie(query.pid))
		usleep(1000);
	query = resolved(query);
	kill(query.pid, SIGKILL);
	waitpid(query.pid, NULL, 0);
	assert_int_equal(query.node, node_of(memory));
}

TEST(a_batch_spans_nodes)
{
	need_nodes(3);
	static struct page_query batch[4 * PAGES];
	for (size_t page = 0; page < PAGES; page += 16)
		place(page, 16, (int)(page / 16 % 3));
	for (size_t i = 0; i < COUNT_OF(batch); i++)
		batch[i] = sample_at(i * 7 % PAGES);
	assert_ok(page_nodes_resolve(nodes, batch, COUNT_OF(batch), 0));
	for (size_t i = 0; i < COUNT_OF(batch); i++)
		assert_int_equal(batch[i].node, i * 7 % PAGES / 16 % 3);
}

TEST(migration_is_followed)
{
	need_nodes(3);
	place(0, 2, 1);
	assert_int_equal(resolved(sample_at(0)).node, 1);
	assert_int_equal(resolved(sample_at(1)).node, 1);
	place(0, 2, 2);
	assert_string_equal(node_gap_name(resolved(sample_at(0)).gap), "page was being migrated");
	assert_int_equal(resolved(sample_at(0)).node, 2);
	struct page_query neighbour = sample_at(1);
	neighbour.stale = true;
	assert_int_equal(resolved(neighbour).node, -1);
}

TEST(a_late_lookup_does_not_give_old_samples_the_new_node)
{
	need_nodes(3);
	place(0, 3, 1);
	for (size_t page = 0; page < 3; page++)
		assert_int_equal(resolved(sample_at(page)).node, 1);
	place(0, 2, 2);
	const uint64_t noticed_ns = 30;
	for (uint64_t time_ns = 0; time_ns < 2 * noticed_ns; time_ns++) {
		struct page_query query = sample_at(time_ns % 3);
		query.time_ns = time_ns;
		assert_ok(page_nodes_resolve(nodes, &query, 1, noticed_ns + time_ns));
		int moved_node = time_ns < noticed_ns ? -1 : 2;
		assert_int_equal(query.node, time_ns % 3 == 2 ? 1 : moved_node);
	}
}

TEST(the_cache_is_bounded_and_keeps_what_is_in_use)
{
	struct page_cache cache;
	page_cache_init(&cache);
	struct mapping_key busy = { 1, 1 };
	for (uint32_t i = 0; i < 200000; i++) {
		assert_ok(page_cache_put(&cache, (struct mapping_key){ 2, i }, i, 1));
		assert_ok(page_cache_put(&cache, busy, i % 100, 1023));
	}
	assert_in_range(cache.chunk_count, 2, 65536);
	assert_int_equal(page_cache_get(&cache, busy, 99), 1023);
	assert_int_equal(page_cache_get(&cache, busy, 100), -1);
	page_cache_clear(&cache);
}

/* As a container's profile does. It cannot be undone, so this test comes last. */
TEST(a_refused_move_pages_leaves_pagemap)
{
	need_nodes(1);
	memory[0] = 1;
	(void)*(volatile char *)&memory[PAGE];
	int node = node_of(memory);
	struct sock_filter rules[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_move_pages, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	require(!prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
	require(!prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
		       &(struct sock_fprog){ COUNT_OF(rules), rules }));
	page_nodes_free(nodes);
	create_nodes(true);
	struct page_query query = resolved(sample_at(0));
	assert_int_equal(resolved(sample_at(1)).node, -1);
	/* Root in a container may not see frames, but in the guest it does. */
	if (query.node >= 0 || (!geteuid() && topology_node_count(topology) == 3)) {
		assert_int_equal(query.node, node);
		return;
	}
	assert_string_equal(node_gap_name(query.gap), "move_pages refused");
	assert_int_equal(notes.lines.count, 1);
	assert_non_null(strstr(notes.lines.items[0], "seccomp"));
}

#define WITH_MEMORY(test) cmocka_unit_test_setup_teardown(test, start, stop)

int main(void)
{
	const struct CMUnitTest tests[] = {
		WITH_MEMORY(pages_without_a_node_say_why),
		WITH_MEMORY(imports_use_only_physical_addresses),
		WITH_MEMORY(freed_memory_keeps_its_node_but_does_not_lend_it),
		WITH_MEMORY(a_later_fault_replaces_the_page),
		WITH_MEMORY(one_fault_places_a_huge_page),
		WITH_MEMORY(an_ended_process_was_on_the_only_node),
		WITH_MEMORY(a_process_outlives_its_main_thread),
		WITH_MEMORY(a_batch_spans_nodes),
		WITH_MEMORY(migration_is_followed),
		WITH_MEMORY(a_late_lookup_does_not_give_old_samples_the_new_node),
		cmocka_unit_test(the_cache_is_bounded_and_keeps_what_is_in_use),
		WITH_MEMORY(a_refused_move_pages_leaves_pagemap),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
