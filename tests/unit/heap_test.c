/* The collector's side of heap tracking, with orders of events that real programs rarely give. */
#include "tests/unit/support/check.h"
#include "tests/unit/support/heap_rig.h"

enum {
	PARENT = 100,
	CHILD = 101,
	GRANDCHILD = 102,
	A = 0x10000,
	B = 0x20000,
};
/* A stack's hash; each has its own slot. */
#define SITE(number) ((uint64_t)(number) << 40 | 1)

static struct rig rig;
static unsigned chunks_taken;

/* A time well clear of the events before and after it. */
static uint64_t moment(void)
{
	uint64_t middle = clock_monotonic_ns() + 20000;
	while (clock_monotonic_ns() < middle + 20000)
		;
	return middle;
}

static uint64_t now(void)
{
	return ticks_now(&rig.clock);
}

/* The threads exist, or their chunks would be taken back. */
static struct chunk *thread_of(pid_t pid, pid_t tid)
{
	return rig_take_chunk(&rig, chunks_taken++, (struct chunk_owner){ 1, 0, pid, tid });
}

#define WORDS(...) (uint64_t[]){ __VA_ARGS__ }, COUNT_OF(((uint64_t[]){ __VA_ARGS__ }))
#define WRITE_AT(time, chunk, kind, address, ...)                                                  \
	assert_true(                                                                               \
		rig_append(chunk, WORDS(time, (uint64_t)(kind) << EVENT_KIND_SHIFT | (address),    \
					__VA_ARGS__)))
#define WRITE(chunk, kind, ...) WRITE_AT(now(), chunk, kind, __VA_ARGS__)

static struct chunk *start(void)
{
	assert_ok(rig_open_capture(&rig));
	assert_ok(rig_open_heap(&rig));
	chunks_taken = 0;
	assert_ok(heap_process_execed(rig.heap, PARENT, "test", moment()));
	struct chunk *chunk = thread_of(PARENT, getpid());
	for (uint64_t site = 1; site <= 3; site++)
		WRITE(chunk, EVENT_STACK, 1, SITE(site), ALLOCATOR_MALLOC, 1, 0x400000 + site);
	return chunk;
}

static struct placement locate_in(pid_t pid, pid_t tid, uint64_t address, uint64_t time_ns)
{
	struct placement placement;
	assert_ok(heap_advance(rig.heap, time_ns));
	assert_ok(heap_locate(rig.heap, &(struct heap_query){ pid, tid, 1, address, time_ns },
			      &placement));
	return placement;
}

static struct placement locate(uint64_t address, uint64_t time_ns)
{
	return locate_in(PARENT, PARENT, address, time_ns);
}

TEST(a_late_sample_never_goes_to_a_later_block)
{
	struct chunk *one = start(), *other = thread_of(PARENT, getppid());
	uint64_t before = moment();
	WRITE(one, EVENT_ALLOCATE, A, 100, SITE(1));
	uint64_t first = moment();
	WRITE(other, EVENT_FREE, A, );
	uint64_t between = moment();
	WRITE(one, EVENT_ALLOCATE, A - 16, 5000, SITE(2));
	uint64_t second = moment();
	assert_int_equal(locate(A + 99, second).base, A - 16);
	assert_ok(heap_process_exited(rig.heap, PARENT, moment()));

	assert_int_equal(locate(A + 99, second).base, A - 16);
	assert_int_equal(locate(A + 99, second).region_id, locate(A, second).region_id);
	assert_int_equal(locate(A - 16 + 5000, second).region_id, 0);
	assert_int_equal(locate(A + 99, first).region_id, 0);
	assert_int_equal(locate(A, before).region_id, 0);
	assert_int_equal(locate(A, between).region_id, 0);
	assert_int_equal(locate(A, moment()).region_id, 0);
	rig_close(&rig);
}

TEST(a_late_sample_of_a_freed_block_is_unknown_not_the_enclosing_mapping)
{
	struct chunk *chunk = start();
	WRITE(chunk, EVENT_MAP, A, 0x8000, SITE(1), MAPPED_PRIVATE);
	WRITE(chunk, EVENT_ALLOCATE, A + 64, 64, SITE(2));
	WRITE(chunk, EVENT_ALLOCATE, B, 1 << 20, SITE(2));
	uint64_t then = moment();
	assert_int_equal(locate(A + 64, then).base, A + 64);
	assert_ok(heap_advance(rig.heap, moment()));
	assert_int_equal(locate(A + 63, then).base, A);
	WRITE(chunk, EVENT_FREE, A + 64, );
	assert_int_equal(locate(A + 64, moment()).base, A);
	assert_int_equal(locate(A + 64, then).region_id, 0);
	assert_int_equal(locate(B + 64, then).base, B);
	rig_close(&rig);
}

TEST(realloc_spares_a_block_that_took_its_old_address)
{
	struct chunk *one = start(), *other = thread_of(PARENT, getppid());
	WRITE(one, EVENT_ALLOCATE, A, 100, SITE(1));
	uint64_t entered = now(), copying = moment();
	WRITE(other, EVENT_ALLOCATE, A, 100, SITE(2));
	WRITE_AT(entered, one, EVENT_PREPARE, B, 200, SITE(3));
	WRITE(one, EVENT_REPLACE, B, 200, SITE(3), entered, A);

	struct placement old = locate_in(PARENT, getpid(), A, copying);
	struct placement filled = locate_in(PARENT, getpid(), B, copying);
	assert_int_equal(filled.base, B);
	assert_int_equal(locate_in(PARENT, getppid(), B, copying).region_id, 0);
	uint64_t after = moment();
	assert_int_equal(locate(B, after).region_id, filled.region_id);
	assert_int_equal(locate(A, after).base, A);
	assert_int_not_equal(locate(A, after).origin_id, old.origin_id);
	rig_close(&rig);
}

TEST(parent_and_child_go_their_own_ways)
{
	struct chunk *parent = start();
	WRITE(parent, EVENT_ALLOCATE, A, 100, SITE(1));
	WRITE(parent, EVENT_ALLOCATE, A + 128, 100, SITE(1));
	uint64_t forked = moment();
	struct placement original = locate(A, forked);
	assert_ok(heap_process_forked(rig.heap, PARENT, CHILD, forked));
	WRITE(parent, EVENT_FREE, A + 128, );
	WRITE(thread_of(CHILD, getpid()), EVENT_ALLOCATE, B, 100, SITE(2));

	uint64_t later = moment();
	assert_int_equal(locate_in(CHILD, CHILD, A, later).origin_id, original.origin_id);
	assert_int_not_equal(locate_in(CHILD, CHILD, A, later).region_id, original.region_id);
	assert_int_equal(locate_in(CHILD, CHILD, A + 128, later).base, A + 128);
	assert_int_equal(locate(A + 128, later).region_id, 0);
	assert_int_equal(locate(B, later).region_id, 0);
	assert_ok(heap_process_execed(rig.heap, CHILD, "other", moment()));
	assert_int_equal(locate_in(CHILD, CHILD, A, moment()).region_id, 0);
	rig_close(&rig);
}

TEST(a_grandchild_keeps_its_inheritance_when_its_elders_exit)
{
	struct chunk *parent = start(), *child = thread_of(CHILD, getpid());
	for (uint64_t i = 0; i < 3; i++)
		WRITE(parent, EVENT_ALLOCATE, A + i * 128, 100, SITE(1));
	uint64_t time = moment();
	uint32_t first_site = locate(A, time).origin_id;
	assert_ok(heap_process_forked(rig.heap, PARENT, CHILD, time));
	WRITE(parent, EVENT_ALLOCATE, B, 100, SITE(1));
	WRITE(child, EVENT_FREE, A + 128, );
	WRITE(child, EVENT_REPLACE, A + 256, 120, SITE(2), now(), A + 256);
	time = moment();
	uint32_t second_site = locate_in(CHILD, CHILD, A + 256, time).origin_id;
	assert_true(first_site && second_site && first_site != second_site);
	assert_int_equal(locate(A + 256, time).origin_id, first_site);
	assert_ok(heap_process_forked(rig.heap, CHILD, GRANDCHILD, time));
	assert_ok(heap_process_exited(rig.heap, PARENT, moment()));
	assert_ok(heap_process_exited(rig.heap, CHILD, moment()));

	time = moment();
	assert_int_equal(locate_in(GRANDCHILD, GRANDCHILD, A, time).origin_id, first_site);
	assert_int_equal(locate_in(GRANDCHILD, GRANDCHILD, A + 128, time).origin_id, 0);
	assert_int_equal(locate_in(GRANDCHILD, GRANDCHILD, A + 375, time).origin_id, second_site);
	assert_int_equal(locate_in(GRANDCHILD, GRANDCHILD, B, time).origin_id, 0);
	rig_close(&rig);
}

/* Brings the blocks to the table, and says where the one that holds the address starts. */
static uint64_t holder_in(pid_t pid, uint64_t address)
{
	struct heap_holder holder;
	assert_ok(heap_advance(rig.heap, moment()));
	assert_ok(heap_find_holder(rig.heap, pid, address, &holder));
	return holder.start;
}

TEST(a_small_block_ends_a_large_one_where_there_was_none_before)
{
	struct chunk *parent = start();
	WRITE(parent, EVENT_ALLOCATE, A, 16, SITE(1));
	assert_int_equal(holder_in(PARENT, A), A);
	WRITE(parent, EVENT_ALLOCATE, A + 1024, 5000, SITE(2));
	assert_int_equal(holder_in(PARENT, A + 4000), A + 1024);
	assert_ok(heap_process_forked(rig.heap, PARENT, CHILD, moment()));
	WRITE(parent, EVENT_ALLOCATE, A + 1008, 100, SITE(3));
	assert_int_equal(holder_in(PARENT, A + 4000), 0);

	WRITE(parent, EVENT_ALLOCATE, A + 2048, 100, SITE(3));
	assert_int_equal(holder_in(CHILD, A + 4000), A + 1024);
	WRITE(thread_of(CHILD, getpid()), EVENT_ALLOCATE, A + 2048, 100, SITE(3));
	assert_int_equal(holder_in(CHILD, A + 4000), 0);
	rig_close(&rig);
}

TEST(a_lost_exec_record_does_not_keep_the_old_heap)
{
	WRITE(start(), EVENT_ALLOCATE, A, 100, SITE(1));
	assert_int_equal(locate(A, moment()).base, A);
	struct chunk *next = thread_of(PARENT, getpid());
	next->owner.instance = now();
	WRITE(next, EVENT_START, 0, );
	assert_int_equal(locate(A, moment()).region_id, 0);
	rig_close(&rig);
}

TEST(overwritten_events_cast_doubt_on_what_came_before)
{
	struct chunk *chunk = start();
	WRITE(chunk, EVENT_ALLOCATE, A, 100, SITE(1));
	WRITE(chunk, EVENT_STACK, STACK_DEPTH + 1, SITE(1), ALLOCATOR_MALLOC, 1);
	assert_int_equal(locate(A, moment()).region_id, 0);
	moment();
	WRITE(thread_of(PARENT, getpid()), EVENT_ALLOCATE, B, 100, SITE(1));
	assert_int_equal(locate(B, moment()).base, B);
	assert_ok(heap_finish(rig.heap));
	require(rig.notes.lines.count == 1);
	assert_non_null(strstr(rig.notes.lines.items[0], "overwrote"));
	rig_close(&rig);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_late_sample_never_goes_to_a_later_block),
		cmocka_unit_test(
			a_late_sample_of_a_freed_block_is_unknown_not_the_enclosing_mapping),
		cmocka_unit_test(realloc_spares_a_block_that_took_its_old_address),
		cmocka_unit_test(parent_and_child_go_their_own_ways),
		cmocka_unit_test(a_grandchild_keeps_its_inheritance_when_its_elders_exit),
		cmocka_unit_test(a_small_block_ends_a_large_one_where_there_was_none_before),
		cmocka_unit_test(a_lost_exec_record_does_not_keep_the_old_heap),
		cmocka_unit_test(overwritten_events_cast_doubt_on_what_came_before),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
