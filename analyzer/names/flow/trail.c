#include "analyzer/names/flow/trail.h"

#include "base/number.h"
#include "base/sorted.h"

static uint64_t order_of(struct root root)
{
	return root.variable ? root.variable->offset : 0;
}

static int compare_roots(struct root a, struct root b)
{
	return COMPARE(a.kind, b.kind) ?: COMPARE(a.index, b.index) ?: COMPARE(a.reg, b.reg)
		?: COMPARE(order_of(a), order_of(b));
}

int trail_compare_moves(const void *left, const void *right)
{
	const struct pointer_move *a = left, *b = right;
	return compare_roots(a->from, b->from) ?: COMPARE(a->address, b->address)
		       ?: COMPARE(order_of(a->to.root), order_of(b->to.root))
		       ?: COMPARE(a->to.offset, b->to.offset);
}

const struct pointer_move *trail_moves(const struct trail *trail, struct root root, size_t *count)
{
	const struct pointer_move *moves = trail->moves;
	size_t first = SORTED_COUNT(i, trail->move_count, compare_roots(moves[i].from, root) < 0);
	*count =
		SORTED_COUNT(i, trail->move_count, compare_roots(moves[i].from, root) <= 0) - first;
	return *count ? moves + first : NULL;
}

const struct passed_pointer *trail_argument(const struct trail *trail, uint64_t call, int reg)
{
	const struct passed_pointer *passed = trail->passed;
	for (size_t at = SORTED_COUNT(i, trail->passed_count, passed[i].address < call);
	     at < trail->passed_count && passed[at].address == call; at++)
		if (!passed[at].method && passed[at].reg == reg)
			return &passed[at];
	return NULL;
}

const struct passed_pointer *trail_self(const struct trail *trail, const struct die *method)
{
	for (size_t i = 0; i < trail->passed_count; i++)
		if (trail->passed[i].method == method)
			return &trail->passed[i];
	return NULL;
}
