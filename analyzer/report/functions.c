#include "analyzer/report/functions.h"

#include "analyzer/report/units.h"
#include "base/number.h"
#include "base/text.h"

#define SQL_FUNCTION(name)                                                                         \
	static void name(sqlite3_context *context, int count __attribute__((unused)),              \
			 sqlite3_value **values)

static const char *text_of(sqlite3_value *value)
{
	return (const char *)sqlite3_value_text(value);
}

SQL_FUNCTION(share)
{
	sqlite3_result_double(
		context, report_share(sqlite3_user_data(context), sqlite3_value_double(values[0])));
}

SQL_FUNCTION(share_error)
{
	sqlite3_result_double(context, report_share_error(sqlite3_user_data(context),
							  sqlite3_value_double(values[0]),
							  sqlite3_value_double(values[1])));
}

SQL_FUNCTION(store_share)
{
	const struct report *report = sqlite3_user_data(context);
	if (report->metric.omits_stores && report->totals.store_cost > 0)
		sqlite3_result_double(context,
				      sqlite3_value_double(values[0]) / report->totals.store_cost);
}

SQL_FUNCTION(last_component)
{
	const char *path = text_of(values[0]);
	if (path)
		sqlite3_result_text(context, text_basename(path), -1, SQLITE_TRANSIENT);
}

static void give_formatted(sqlite3_context *context, sqlite3_value *value,
			   struct short_text (*format)(double))
{
	if (sqlite3_value_type(value) != SQLITE_NULL)
		sqlite3_result_text(context, format(sqlite3_value_double(value)).text, -1,
				    SQLITE_TRANSIENT);
}

SQL_FUNCTION(percent)
{
	give_formatted(context, values[0], format_percent);
}

SQL_FUNCTION(bytes)
{
	give_formatted(context, values[0], format_bytes);
}

static const char *without_keyword(const char *name)
{
	static const char *const keywords[] = { "struct ", "class ", "union ", "enum " };
	for (size_t i = 0; i < COUNT_OF(keywords); i++)
		if (text_starts_with(name, keywords[i]))
			return name + strlen(keywords[i]);
	return name;
}

static int distance_of(const char *name, const char *wanted)
{
	if (text_equal(name, wanted))
		return 1;
	name = without_keyword(name);
	wanted = without_keyword(wanted);
	const char *arguments = strchrnul(name, '<');
	for (const char *scope = name; scope < arguments; scope++) {
		if ((scope != name && scope[-1] != ':') || !text_starts_with(scope, wanted))
			continue;
		char next = scope[strlen(wanted)];
		if (!next || next == '<')
			return next ? 3 : 2;
	}
	return strstr(name, wanted) ? 4 : 0;
}

SQL_FUNCTION(name_distance)
{
	const char *name = text_of(values[0]), *wanted = text_of(values[1]);
	int distance = name && wanted ? distance_of(name, wanted) : 0;
	if (distance)
		sqlite3_result_int(context, distance);
}

struct stride {
	bool started;
	int64_t first;
	uint64_t divisor;
};

SQL_FUNCTION(stride_step)
{
	if (sqlite3_value_type(values[0]) == SQLITE_NULL)
		return;
	struct stride *stride = sqlite3_aggregate_context(context, sizeof(*stride));
	if (!stride) {
		sqlite3_result_error_nomem(context);
		return;
	}
	int64_t offset = sqlite3_value_int64(values[0]);
	if (!stride->started)
		*stride = (struct stride){ true, offset };
	stride->divisor = gcd(stride->divisor, (uint64_t)MAX(offset, stride->first) -
						       (uint64_t)MIN(offset, stride->first));
}

static void stride_finish(sqlite3_context *context)
{
	const struct stride *stride = sqlite3_aggregate_context(context, 0);
	if (stride)
		sqlite3_result_int64(context, (int64_t)stride->divisor);
}

/* Sums by key, of costs and, for where nothing has a cost, of samples. */
struct weight {
	int64_t key;
	double cost, samples;
};

struct weighing {
	struct map weights;
	struct weight all;
};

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
	if (!weighing->weights.entry_size)
		weighing->weights = MAP_OF(struct weight, key);
	int64_t key = sqlite3_value_int64(values[0]);
	struct weight *weight = map_insert(&weighing->weights, &key, NULL);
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
	MAP_FOREACH(struct weight, weight, &weighing->weights)
		if (is_heavier(weight, &best))
			best = *weight;
	map_clear(&weighing->weights);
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

struct error *functions_register(struct report *report)
{
	static const struct {
		const char *name;
		int arguments;
		void (*call)(sqlite3_context *, int, sqlite3_value **);
		void (*finish)(sqlite3_context *); /* of an aggregate */
	} functions[] = {
		{ "share", 1, share },
		{ "share_error", 2, share_error },
		{ "store_share", 1, store_share },
		{ "basename", 1, last_component },
		{ "percent", 1, percent },
		{ "bytes", 1, bytes },
		{ "name_distance", 2, name_distance },
		{ "common_stride", 1, stride_step, stride_finish },
		{ "heaviest", 3, weigh_step, heaviest_finish },
		{ "heaviest_part", 3, weigh_step, heaviest_part_finish },
	};
	for (size_t i = 0; i < COUNT_OF(functions); i++) {
		__auto_type function = &functions[i];
		if (sqlite3_create_function(report->db->handle, function->name, function->arguments,
					    SQLITE_UTF8 | SQLITE_INNOCUOUS, report,
					    function->finish ? NULL : function->call,
					    function->finish ? function->call : NULL,
					    function->finish) != SQLITE_OK)
			return db_error(report->db);
	}
	return NULL;
}
