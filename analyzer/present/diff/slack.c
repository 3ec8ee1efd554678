#include "analyzer/present/diff/slack.h"

#include <math.h>

#include "analyzer/present/diff/slack.sql.h"

struct function_cost {
	const char *name;
	bool is_sampled[SIDE_COUNT];
	double unnamed[SIDE_COUNT];
};

/* What one pair costs in one function. */
struct pair_cost {
	struct pair_in_function {
		struct pair *pair;
		const struct function_cost *function;
	} key;
	double own[SIDE_COUNT], beside[SIDE_COUNT];
};

struct costs {
	struct map functions, pairs;
};

static void costs_clear(struct costs *costs)
{
	map_clear(&costs->functions);
	map_clear(&costs->pairs);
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
		if (!pair) {
			function->unnamed[side] += db_real(&rows, "cost");
			continue;
		}
		struct pair_cost *cost = map_insert(
			&costs->pairs, &(struct pair_in_function){ pair, function }, NULL);
		TRY_ALLOC(cost);
		cost->own[side] += db_real(&rows, "cost");
		cost->beside[side] += db_real(&rows, "beside");
	}
	return db_rows_error(&rows);
}

static struct error *measure_level(struct pairing *pairing, enum level level,
				   struct report *const reports[], const double unsampled[])
{
	CLEANUP(costs_clear)
	struct costs costs = { MAP_OF_STRINGS(struct function_cost),
			       MAP_OF(struct pair_cost, key) };
	for (enum diff_side side = BEFORE; side < SIDE_COUNT; side++)
		TRY(read_costs(pairing, level, side, reports[side]->db, &costs));

	/* A function that only one side has may have been renamed, or inlined into any other. */
	double stray[SIDE_COUNT] = { fmax(unsampled[BEFORE] - unsampled[AFTER], 0),
				     fmax(unsampled[AFTER] - unsampled[BEFORE], 0) };
	MAP_FOREACH(struct function_cost, function, &costs.functions)
		for (enum diff_side side = BEFORE; side < SIDE_COUNT; side++)
			stray[side] += function->is_sampled[!side] ? 0 : function->unnamed[side];
	MAP_FOREACH(struct pair_cost, cost, &costs.pairs) {
		struct change *change = &cost->key.pair->change;
		const double *unnamed = cost->key.function->unnamed;
		enum diff_side dearer = change_cost(change) > 0 ? AFTER : BEFORE;
		double freed = fmax(unnamed[!dearer] + stray[!dearer] - unnamed[dearer], 0) +
			       fmax(cost->beside[!dearer] - cost->beside[dearer], 0);
		change->slack += fmin(cost->own[dearer], freed);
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
