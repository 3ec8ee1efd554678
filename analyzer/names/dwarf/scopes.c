#include "analyzer/names/dwarf/scopes.h"

#include "analyzer/names/dwarf/lists.h"
#include "base/number.h"
#include "base/sorted.h"

enum {
	/* A scope with more gets a table, or each of its instructions would look at them all. */
	FEW_CHILDREN = 16
};

struct scope_range {
	uint64_t lo, hi;
	struct die *child;
};

struct scope_table {
	const struct die *scope;
	struct scope_range *ranges; /* by address */
	size_t count;
	bool is_usable; /* no two ranges overlap */
};

static bool is_scope(const struct die *die)
{
	return die->tag == DW_TAG_lexical_block || die->tag == DW_TAG_inlined_subroutine;
}

static int by_address(const void *left, const void *right)
{
	const struct scope_range *a = left, *b = right;
	return COMPARE(a->lo, b->lo);
}

static void fill(struct scope_table *table, struct die *scope)
{
	struct arena *arena = scope->unit->file->arena;
	AUTO_VEC VEC(struct scope_range) ranges = { 0 };
	DIE_FOREACH(child, scope) {
		if (!is_scope(child))
			continue;
		for (struct list list = list_of_ranges(child); list_next(&list);)
			arena_check(arena, vec_push(&ranges, (struct scope_range){ list.lo, list.hi,
										   child }));
	}
	vec_sort(&ranges, by_address);
	for (size_t i = 1; i < ranges.count; i++)
		if (ranges.items[i].lo < ranges.items[i - 1].hi)
			return;
	table->ranges = arena_copy(arena, ranges.items, ranges.count, sizeof(*ranges.items));
	table->count = table->ranges ? ranges.count : 0;
	table->is_usable = true;
}

static const struct scope_table *table_of(struct die *scope)
{
	struct debug_file *file = scope->unit->file;
	if (!file->scopes.entry_size)
		file->scopes = MAP_OF(struct scope_table, scope);
	bool added;
	struct scope_table *table = map_insert(&file->scopes, &scope, &added);
	if (arena_check(file->arena, table) && added)
		fill(table, scope);
	return table && table->is_usable ? table : NULL;
}

static struct die *inner_scope(struct die *scope, uint64_t address)
{
	const struct scope_table *table =
		die_first_child(scope) && scope->child_count > FEW_CHILDREN ? table_of(scope)
									    : NULL;
	if (table) {
		size_t before = SORTED_COUNT(i, table->count, table->ranges[i].lo <= address);
		const struct scope_range *range = before ? &table->ranges[before - 1] : NULL;
		return range && address < range->hi ? range->child : NULL;
	}
	DIE_FOREACH(child, scope)
		if (is_scope(child) && die_covers(child, address))
			return child;
	return NULL;
}

struct die *scopes_innermost(struct die *function, uint64_t address)
{
	struct die *scope = function;
	for (struct die *inner; (inner = inner_scope(scope, address));)
		scope = inner;
	return scope;
}
