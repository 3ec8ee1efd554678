#include "collector/preload/fix/fixed_ranges.h"

#include <pthread.h>
#include <string.h>

#include "base/number.h"
#include "collector/preload/fix/fixer.h"
#include "collector/preload/fix/page_check.h"

enum {
	RANGE_LIMIT = 1 << 16, /* a process can have no more mappings, by default */
	FILTER_BITS = 12,
	CHECKS_AT_EACH_WEIGHT = 64,
};

struct range_table {
	pthread_mutex_t lock;
	_Atomic size_t count;
	size_t kept_count;
	uint64_t ended_count;
	_Atomic uint32_t starts[1 << FILTER_BITS]; /* how many have each hash */
	struct fixed_range items[RANGE_LIMIT];	   /* in order */
};

static struct range_table *table;

bool ranges_start(void)
{
	table = system_zeros(sizeof(*table));
	return table;
}

void ranges_lock(void)
{
	pthread_mutex_lock(&table->lock);
}

void ranges_unlock(void)
{
	pthread_mutex_unlock(&table->lock);
}

static _Atomic uint32_t *filter_of(uintptr_t start)
{
	return &table->starts[start * 0x9e3779b97f4a7c15 >> (64 - FILTER_BITS)];
}

static struct fixed_range *table_end(void)
{
	return table->items + table->count;
}

static struct fixed_range *first_ending_after(uintptr_t address)
{
	struct fixed_range *low = table->items, *high = table_end();
	while (low < high) {
		struct fixed_range *middle = low + (high - low) / 2;
		if (middle->start + middle->size <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static struct fixed_range remove_range(struct fixed_range *at)
{
	struct fixed_range range = *at;
	memmove(at, at + 1, (size_t)(table_end() - at - 1) * sizeof(*at));
	table->count--;
	table->kept_count -= range.is_kept;
	--*filter_of(range.start);
	return range;
}

/* A program that frees such blocks all the time has ever fewer of them checked. */
static void check_ending(const struct fixed_range *range)
{
	uint64_t weight = table->ended_count++ / CHECKS_AT_EACH_WEIGHT + 1;
	weight = UINT64_C(1) << (63 - __builtin_clzll(weight));
	if (fixer.checks && fix_is_of_pages(fixer.kind) && table->ended_count % weight == 0)
		page_check(range, 1, weight);
}

bool ranges_add(struct fixed_range range)
{
	ranges_lock();
	struct fixed_range *at = first_ending_after(range.start);
	while (at < table_end() && at->start < range.start + range.size)
		remove_range(at);
	bool has_room = table->count < RANGE_LIMIT;
	if (has_room) {
		memmove(at + 1, at, (size_t)(table_end() - at) * sizeof(*at));
		*at = range;
		table->count++;
		table->kept_count += range.is_kept;
		++*filter_of(range.start);
	}
	ranges_unlock();
	return has_room;
}

bool ranges_find(uintptr_t address, struct fixed_range *range)
{
	ranges_lock();
	const struct fixed_range *at = first_ending_after(address);
	bool found = at < table_end();
	if (found)
		*range = *at;
	ranges_unlock();
	return found;
}

bool ranges_may_start_at(uintptr_t start)
{
	return atomic_load_explicit(filter_of(start), memory_order_relaxed);
}

bool ranges_take(uintptr_t start, enum range_kind kind, struct fixed_range *range)
{
	ranges_lock();
	struct fixed_range *at = first_ending_after(start);
	bool found = at < table_end() && at->start == start && at->kind == kind && !at->is_kept;
	if (found) {
		check_ending(at);
		*range = remove_range(at);
	}
	ranges_unlock();
	return found;
}

static bool suits_better(const struct fixed_range *range, const struct fixed_range *best,
			 size_t size)
{
	if (range->size < size - size / 4 || range->size / 2 > size)
		return false;
	if (!best)
		return true;
	return best->size < size ? range->size > best->size
				 : range->size >= size && range->size < best->size;
}

bool ranges_take_kept(enum range_kind kind, size_t size, struct fixed_range *range)
{
	ranges_lock();
	struct fixed_range *best = NULL;
	for (struct fixed_range *at = table->items;
	     table->kept_count && at < table_end() && !(best && best->size == size); at++)
		if (at->is_kept && at->kind == kind && suits_better(at, best, size))
			best = at;
	if (best)
		*range = remove_range(best);
	ranges_unlock();
	return best;
}

/* What is left of a mapping stays in the table, since programs trim theirs to align them. */
static void forget_first(struct fixed_range *at, uintptr_t start, uintptr_t end)
{
	struct fixed_range before = *at, after = *at, gone = *at;
	gone.start = MAX(at->start, start);
	gone.size = MIN(at->start + at->size, end) - gone.start;
	before.size = gone.start - at->start;
	after.start = gone.start + gone.size;
	after.size = at->size - before.size - gone.size;
	check_ending(&gone);
	remove_range(at);
	if (gone.kind != RANGE_MAPPING || gone.is_kept)
		return;
	ranges_unlock();
	if (before.size)
		ranges_add(before);
	if (after.size)
		ranges_add(after);
	ranges_lock();
}

void ranges_forget(uintptr_t start, size_t size)
{
	if (!table->count || start + size <= start)
		return;
	ranges_lock();
	for (struct fixed_range *at;
	     (at = first_ending_after(start)) < table_end() && at->start < start + size;)
		forget_first(at, start, start + size);
	ranges_unlock();
}

void ranges_check_all(void)
{
	/* A signal handler may end the process while its thread has the lock. */
	if (pthread_mutex_trylock(&table->lock) != 0)
		return;
	page_check(table->items, table->count, 1);
	ranges_unlock();
}

void ranges_inherit(void)
{
	for (struct fixed_range *at = table->items; fixer.checks && at < table_end(); at++)
		at->is_inherited = true;
}
