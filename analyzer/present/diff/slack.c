#include "analyzer/present/diff/slack.h"

#include <math.h>

#include "analyzer/present/diff/slack.sql.h"

struct function_cost {
	const char *name;
	bool is_sampled[SIDE_COUNT];
	double unnamed[SIDE_COUNT];
};

/* What one pair costs in one function, on one side. */
struct pair_cost {
	struct pair *pair;
	const struct function_cost *function;
	enum diff_side side;
	double cost;
};

struct costs {
	struct map functions;
	VEC(struct pair_cost) uses;
};

static void costs_clear(struct costs *costs)
{
	map_clear(&costs->functions);
	vec_free(&costs->uses);
}

static struct error *read_costs(struct pairing *pairing, enum level level, enum diff_side side,
				struct db *db, struct costs *costs)
{
	AUTO_ROWS struct db_rows rows = { 0 };
	TRY(db_query(db, &rows, sql_costs, DB_INT(level)));
	while (db_next(&rows)) {
		struct function_cost *function =
			map_insert(&costs->functions, db_text(&rows, "function") ?: "", NULL);
		TRY_ALLOC(function);
		function->is_sampled[side] = true;
		struct pair *pair =
			level == LEVEL_OBJECT
				? pairing_of_object(pairing, side, db_int(&rows, "object_id"))
				: pairing_of_name(pairing, level, db_text(&rows, "name"));
		double cost = db_real(&rows, "cost");
		if (pair)
			TRY_ALLOC(vec_push(&costs->uses,
					   (struct pair_cost){ pair, function, side, cost }));
		else
			function->unnamed[side] += cost;
	}
	return db_rows_error(&rows);
}

static struct error *measure_level(struct pairing *pairing, enum level level,
				   struct report *const reports[], const double unsampled[])
{
	CLEANUP(costs_clear) struct costs costs = { MAP_OF_STRINGS(struct function_cost) };
	for (enum diff_side side = BEFORE; side < SIDE_COUNT; side++)
		TRY(read_costs(pairing, level, side, reports[side]->db, &costs));

	/* A function that only one side has may have been renamed, or inlined into any other. */
	double stray[SIDE_COUNT] = { fmax(unsampled[BEFORE] - unsampled[AFTER], 0),
				     fmax(unsampled[AFTER] - unsampled[BEFORE], 0) };
	MAP_FOREACH(struct function_cost, function, &costs.functions)
		for (enum diff_side side = BEFORE; side < SIDE_COUNT; side++)
			stray[side] += function->is_sampled[!side] ? 0 : function->unnamed[side];
	VEC_FOREACH(use, &costs.uses) {
		struct change *change = &use->pair->change;
		enum diff_side dearer = change_cost(change) > 0 ? AFTER : BEFORE;
		double freed = use->function->unnamed[!dearer] + stray[!dearer] -
			       use->function->unnamed[dearer];
		if (use->side == dearer && freed > 0)
			change->slack += fmin(use->cost, freed);
	}
	return NULL;
}

struct error *slack_measure(struct pairing *pairing, struct report *const reports[],
			    const double unsampled[])
{
	for (enum level level = 0; level < LEVEL_COUNT; level++)
		TRY(measure_level(pairing, level, reports, unsampled));
	return NULL;
}
