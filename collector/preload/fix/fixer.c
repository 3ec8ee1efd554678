#include "collector/preload/fix/fixer.h"

#include <pthread.h>

#include "collector/preload/fix/block_pool.h"
#include "collector/preload/fix/fixed_blocks.h"
#include "collector/preload/fix/fixed_globals.h"
#include "collector/preload/fix/fixed_mappings.h"
#include "collector/preload/fix/fixed_ranges.h"
#include "collector/preload/fix/page_check.h"
#include "collector/preload/fix/site_match.h"
#include "collector/preload/loaded_symbols.h"

struct fixer fixer;

bool fixer_found(void)
{
	_Atomic bool *was_found = &fixer.plan->outcome.was_found;
	if (!atomic_load_explicit(was_found, memory_order_relaxed))
		*was_found = true;
	return fixer.applies || (fixer.checks && fix_is_of_pages(fixer.kind));
}

void *fixer_count(void *block, size_t size)
{
	if (block) {
		FIXER_ADD(blocks, 1);
		FIXER_ADD(bytes, size);
	}
	return block;
}

static struct fix_plan *attach_plan(const char *setting)
{
	long id = (long)read_number(&setting, 16);
	long address = system_call(SYS_shmat, id, 0, 0, 0);
	if (address < 0)
		return NULL;
	struct fix_plan *plan = (struct fix_plan *)address;
	if (plan->token == read_number(&setting, 16))
		return plan;
	system_call(SYS_shmdt, address, 0, 0, 0);
	return NULL;
}

/* In the order in which they nest. */
static void before_fork(void)
{
	pool_lock_all();
	ranges_lock();
}

static void after_fork(void)
{
	ranges_unlock();
	pool_unlock_all();
}

static void in_child(void)
{
	fixer.pid = (pid_t)system_call(SYS_getpid, 0, 0, 0, 0);
	ranges_inherit();
	page_check_prepare();
	after_fork();
}

__attribute__((destructor)) static void check_at_exit(void)
{
	if (fixer.checks && fix_is_of_pages(fixer.kind) &&
	    fixer.pid == system_call(SYS_getpid, 0, 0, 0, 0))
		ranges_check_all();
}

/* Forked workers end this way, which runs no destructor. */
static void exit_at_once(int status)
{
	check_at_exit();
	fixer.real._exit(status);
}

/* Blocks move between the allocator and the pool, which takes knowing their size. */
static bool tells_sizes(void)
{
	struct link_map *after = symbols_own_object()->l_next;
	return symbols_definer(after, "malloc") == symbols_definer(after, "malloc_usable_size");
}

void fixer_start(const char *setting, enum heap_coverage coverage)
{
	struct fix_plan *plan = attach_plan(setting);
	if (!plan)
		return;
	plan->outcome.was_loaded = true;
	if (coverage == COVERAGE_SANITIZER) {
		plan->outcome.has_sanitizer = true;
		return;
	}
	if (!ranges_start() || !pool_start() || !site_match_start())
		return;
	fixer = (struct fixer){ plan,
				next,
				.pid = (pid_t)system_call(SYS_getpid, 0, 0, 0, 0),
				.kind = plan->kind,
				.applies = plan->applies,
				.checks = plan->checks };
	pthread_atfork(before_fork, after_fork, in_child);
	next._exit = exit_at_once;
	page_check_prepare();
	fixed_globals_start();
	if (!plan->stack_count)
		return;
	fixer.has_heap = coverage == COVERAGE_FULL && tells_sizes();
	if (!fixer.has_heap) {
		plan->outcome.has_own_allocator = true;
		return;
	}
	fixed_blocks_start();
	if (plan->kind != FIX_ALIGN)
		fixed_mappings_start();
}
