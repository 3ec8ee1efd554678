#include "analyzer/query/aggregates.h"

#include <stdint.h>

#include "base/map.h"
#include "base/number.h"
#include "base/vec.h"

/* Sums by key, of costs and, for where nothing has a cost, of samples. */
struct weight {
	int64_t key;
	double cost, samples;
};

struct weighing {
	struct weight
		first[16]; /* most groups have few keys, and a map would cost more than they */
	size_t first_count;
	struct map others;
	struct weight all;
};

/* NULL when memory ran out. */
static struct weight *weight_of(struct weighing *weighing, int64_t key)
{
	for (size_t i = 0; i < weighing->first_count; i++)
		if (weighing->first[i].key == key)
			return &weighing->first[i];
	if (weighing->first_count < COUNT_OF(weighing->first)) {
		weighing->first[weighing->first_count].key = key;
		return &weighing->first[weighing->first_count++];
	}
	if (!weighing->others.entry_size)
		weighing->others = MAP_OF(struct weight, key);
	return map_insert(&weighing->others, &key, NULL);
}

SQL_FUNCTION(weigh_step)
{
	struct weighing *weighing = sqlite3_aggregate_context(context, sizeof(*weighing));
	if (!weighing) {
		sqlite3_result_error_nomem(context);
		return;
	}
	double cost = sqlite3_value_double(values[1]), samples = sqlite3_value_double(values[2]);
	weighing->all.cost += cost;
	weighing->all.samples += samples;
	if (sqlite3_value_type(values[0]) == SQLITE_NULL)
		return;
	struct weight *weight = weight_of(weighing, sqlite3_value_int64(values[0]));
	if (!weight) {
		sqlite3_result_error_nomem(context);
		return;
	}
	weight->cost += cost;
	weight->samples += samples;
}

static bool is_heavier(const struct weight *a, const struct weight *b)
{
	return (COMPARE(a->cost, b->cost) ?: COMPARE(a->samples, b->samples) ?: COMPARE(b->key, a->key)) > 0;
}

/* Ends the weighing. False if no key was seen. */
static bool take_heaviest(sqlite3_context *context, int64_t *key, double *part)
{
	struct weighing *weighing = sqlite3_aggregate_context(context, 0);
	if (!weighing)
		return false;
	struct weight best = { 0 }, all = weighing->all;
	for (size_t i = 0; i < weighing->first_count; i++)
		if (is_heavier(&weighing->first[i], &best))
			best = weighing->first[i];
	MAP_FOREACH(struct weight, weight, &weighing->others)
		if (is_heavier(weight, &best))
			best = *weight;
	map_clear(&weighing->others);
	if (best.samples <= 0)
		return false;
	*key = best.key;
	*part = all.cost > 0 ? best.cost / all.cost : best.samples / all.samples;
	return true;
}

static void heaviest_finish(sqlite3_context *context)
{
	int64_t key;
	if (take_heaviest(context, &key, &(double){ 0 }))
		sqlite3_result_int64(context, key);
}

static void heaviest_part_finish(sqlite3_context *context)
{
	double part;
	if (take_heaviest(context, &(int64_t){ 0 }, &part))
		sqlite3_result_double(context, part);
}

struct point {
	int64_t value;
	double weight;
};

struct distribution {
	VEC(struct point) points;
	double weight, part;
};

SQL_FUNCTION(percentile_step)
{
	struct distribution *all = sqlite3_aggregate_context(context, sizeof(*all));
	struct point point = { sqlite3_value_int64(values[0]), sqlite3_value_double(values[1]) };
	if (!all || !vec_push(&all->points, point)) {
		sqlite3_result_error_nomem(context);
		return;
	}
	all->weight += point.weight;
	all->part = sqlite3_value_double(values[2]);
}

static int by_value(const void *left, const void *right)
{
	const struct point *a = left, *b = right;
	return COMPARE(a->value, b->value);
}

static void percentile_finish(sqlite3_context *context)
{
	struct distribution *all = sqlite3_aggregate_context(context, 0);
	if (!all)
		return;
	vec_sort(&all->points, by_value);
	double below = 0;
	VEC_FOREACH(point, &all->points) {
		below += point->weight;
		/* Else 0.9 x 10 could round to just above 9. */
		if (below >= all->weight * all->part * (1 - 1e-12)) {
			sqlite3_result_int64(context, point->value);
			break;
		}
	}
	vec_free(&all->points);
}

const struct sql_function aggregates[] = {
	{ "heaviest", 3, weigh_step, heaviest_finish },
	{ "heaviest_part", 3, weigh_step, heaviest_part_finish },
	{ "percentile", 3, percentile_step, percentile_finish },
	{ 0 },
};
