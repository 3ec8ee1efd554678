#include "analyzer/present/diff/diff.h"

#include <math.h>

#include "analyzer/present/diff/conditions.h"
#include "analyzer/present/diff/turnover.h"
#include "analyzer/present/view.h"
#include "analyzer/query/units.h"
#include "base/number.h"
#include "base/text.h"

const char *const diff_level_names[] = { "object", "type", "field", NULL };

/* Faults and watched accesses repeat almost exactly. Time depends on what else the machine does. */
static const double counted_drift = 0.02, steady_drift = 0.3, unsteady_drift = 1;
/* An object that grows by less than this part of the whole does not trip the gate. */
static const double least_gated_share = 0.01;

enum {
	MINOR_SCREEN_ROWS = 5
};

struct diff {
	struct report *const *reports;
	const struct metric *metric;
	bool unsteady;
	struct change total;
	struct noise noise;
	struct pairing pairing;
};

static double usual_drift(const struct diff *diff)
{
	if (diff->metric->traits.counts_exactly)
		return counted_drift;
	return diff->unsteady ? unsteady_drift : steady_drift;
}

static struct noise noise_of(const struct diff *diff, double drift)
{
	struct noise noise = { drift >= 0 ? drift : usual_drift(diff) };
	for (enum diff_side side = BEFORE; side < SIDE_COUNT; side++) {
		const struct amount *all = &diff->total.sides[side];
		if (all->samples)
			noise.sample_cost =
				fmax(noise.sample_cost, all->cost / (double)all->samples);
	}
	return noise;
}

static struct short_text format_cost(const struct diff *diff, double cost)
{
	return diff->metric->unit == METRIC_TIME_NS ? format_duration(cost)
						    : format_count(llround(cost));
}

/* A part of the earlier cost, so NULL if there was none. */
static struct db_value ratio(double cost, const struct change *change)
{
	double before = change->sides[BEFORE].cost;
	return before > 0 ? DB_REAL(cost / before) : DB_NULL;
}

static struct error *add_ranking(const struct diff *diff, const char *key, enum level level,
				 struct document *document, struct table **table)
{
	enum column_kind cost =
		diff->metric->unit == METRIC_TIME_NS ? COLUMN_DURATION : COLUMN_COUNT;
	unsigned of_objects = level == LEVEL_OBJECT ? 0 : DATA_ONLY;
	const struct column columns[] = {
		{ "verdict", COLUMN_TEXT, .flags = DATA_ONLY },
		{ "mark", COLUMN_TEXT, "", SHOW_ONLY | ALERT },
		{ "before", cost },
		{ "after", cost },
		{ "change", cost, .flags = DATA_ONLY },
		{ "noise", cost, .flags = DATA_ONLY },
		{ "change_ratio", COLUMN_PERCENT, "change", WITH_SIGN },
		{ "share_before", COLUMN_SHARE, "% before", .spare = 2 },
		{ "share_after", COLUMN_SHARE, "% after", .spare = 1 },
		{ "samples_before", COLUMN_COUNT, .flags = DATA_ONLY },
		{ "samples_after", COLUMN_COUNT, .flags = DATA_ONLY },
		{ "object_kind", COLUMN_TEXT, "kind", of_objects | DIM, 3 },
		{ "name", COLUMN_NAME, diff_level_names[level], SHOW_ONLY },
		{ "object", COLUMN_NAME, .flags = DATA_ONLY },
		{ "object_before", COLUMN_NAME, .flags = DATA_ONLY },
		{ "type", COLUMN_NAME, .flags = of_objects, 4 },
		{ "field", COLUMN_NAME, .flags = DATA_ONLY },
		{ 0 },
	};
	size_t rows = text_equal(key, MAIN_TABLE) ? SCREEN_ROWS : MINOR_SCREEN_ROWS;
	return view_add_ranking(document, key, columns, rows, table);
}

static struct error *add_row(const struct diff *diff, struct table *table, const struct pair *pair)
{
	const struct change *change = &pair->change;
	const struct amount *before = &change->sides[BEFORE], *after = &change->sides[AFTER];
	const char *verdict = change_verdict(change, &diff->noise);
	const char *object = pair->kind ? pair->name : NULL;
	const char *earlier = pair->earlier_name ? pair->earlier_name : object;
	return table_add(
		table, { "verdict", DB_TEXT(verdict) },
		{ "mark", DB_TEXT(change_is_real(change, &diff->noise) ? verdict : "~") },
		{ "before", DB_INT(llround(before->cost)) },
		{ "after", DB_INT(llround(after->cost)) },
		{ "change", DB_INT(llround(change_cost(change))) },
		{ "noise", DB_INT(llround(change_noise(change, &diff->noise))) },
		{ "change_ratio", ratio(change_cost(change), change) },
		{ "share_before", DB_REAL(report_share(diff->reports[BEFORE], before->cost)) },
		{ "share_after", DB_REAL(report_share(diff->reports[AFTER], after->cost)) },
		{ "samples_before", DB_INT(before->samples) },
		{ "samples_after", DB_INT(after->samples) }, { "object_kind", DB_TEXT(pair->kind) },
		{ "name", DB_TEXT(pair->name) }, { "object", DB_TEXT(object) },
		{ "object_before", DB_TEXT(before->samples ? earlier : NULL) },
		{ "type", DB_TEXT(pair->type) }, { "field", DB_TEXT(pair->field) });
}

/* Real changes by their size, then the rest by their cost. */
static int by_interest(const void *left, const void *right, void *noise)
{
	const struct pair *a = *(struct pair *const *)left, *b = *(struct pair *const *)right;
	bool real = change_is_real(&a->change, noise);
	int order = COMPARE(change_is_real(&b->change, noise), real);
	if (!order && real)
		order = COMPARE(fabs(change_cost(&b->change)), fabs(change_cost(&a->change)));
	if (!order)
		order = COMPARE(b->change.sides[BEFORE].cost + b->change.sides[AFTER].cost,
				a->change.sides[BEFORE].cost + a->change.sides[AFTER].cost);
	return order ? order : strcmp(a->name ?: "", b->name ?: "");
}

static struct error *tabulate(struct diff *diff, const char *key, enum level level,
			      struct document *document)
{
	__auto_type pairs = &diff->pairing.pairs[level];
	if (pairs->count)
		qsort_r(pairs->items, pairs->count, sizeof(*pairs->items), by_interest,
			&diff->noise);
	struct table *table;
	TRY(add_ranking(diff, key, level, document, &table));
	VEC_FOREACH(pair, pairs)
		if ((*pair)->change.sides[BEFORE].cost > 0 || (*pair)->change.sides[AFTER].cost > 0)
			TRY(add_row(diff, table, *pair));
	if (table->row_count)
		return NULL;
	table->data_only = !text_equal(key, MAIN_TABLE);
	return table->data_only
		       ? NULL
		       : notes_add(&table->notes, "No sample of either capture has a known %s.",
				   diff_level_names[level]);
}

static struct error *add_totals(const struct diff *diff, struct document *document)
{
	static const struct column columns[] = {
		{ "source", COLUMN_TEXT },	    { "metric", COLUMN_TEXT },
		{ "verdict", COLUMN_TEXT },	    { "before", COLUMN_COUNT },
		{ "after", COLUMN_COUNT },	    { "noise", COLUMN_COUNT },
		{ "change_ratio", COLUMN_PERCENT }, { "samples_before", COLUMN_COUNT },
		{ "samples_after", COLUMN_COUNT },  { 0 },
	};
	const struct change *total = &diff->total;
	struct table *table;
	TRY(document_add_table(document, "capture", columns, &table));
	table->single = table->data_only = true;
	return table_add(table, { "source", DB_TEXT(diff->metric->source) },
			 { "metric", DB_TEXT(diff->metric->name) },
			 { "verdict", DB_TEXT(change_verdict(total, &diff->noise)) },
			 { "before", DB_INT(llround(total->sides[BEFORE].cost)) },
			 { "after", DB_INT(llround(total->sides[AFTER].cost)) },
			 { "noise", DB_INT(llround(change_noise(total, &diff->noise))) },
			 { "change_ratio", ratio(change_cost(total), total) },
			 { "samples_before", DB_INT(total->sides[BEFORE].samples) },
			 { "samples_after", DB_INT(total->sides[AFTER].samples) });
}

static struct error *add_sentences(const struct diff *diff, struct document *document)
{
	const struct change *total = &diff->total;
	const struct amount *before = &total->sides[BEFORE], *after = &total->sides[AFTER];
	TRY(notes_add(&document->headlines, "source %s · %s and %s samples · costs are %s",
		      diff->metric->source, format_count(before->samples).text,
		      format_count(after->samples).text, diff->metric->description));
	TRY(notes_add(&document->headlines, "total %s before, %s after: %+.0f%%, %s",
		      format_cost(diff, before->cost).text, format_cost(diff, after->cost).text,
		      100 * change_cost(total) / fmax(before->cost, 1),
		      change_is_real(total, &diff->noise) ? change_verdict(total, &diff->noise)
							  : "within noise"));
	if (diff->metric->omits_stores || diff->reports[BEFORE]->metric.omits_stores)
		TRY(notes_add(&document->notes,
			      "Stores have no such latency; --metric accesses compares them too."));
	return notes_add(&document->notes,
			 "~ is within noise: sampling error, plus %g%% from run to run (--noise).",
			 100 * diff->noise.drift);
}

/* What is new has no cost of its own to be measured against, so the whole stands in. */
static struct error *check_gate(const struct diff *diff, const char *name,
				const struct change *change, double gate, struct notes *tripped)
{
	double growth = change_cost(change), whole = diff->total.sides[BEFORE].cost;
	double before = change->sides[BEFORE].cost, base = before > 0 ? before : whole;
	if (!change_is_real(change, &diff->noise) || growth <= gate * base ||
	    (change != &diff->total && growth < least_gated_share * whole))
		return NULL;
	return notes_add(tripped, "%s grew from %s to %s, by more than %g%%%s", name,
			 format_cost(diff, before).text,
			 format_cost(diff, change->sides[AFTER].cost).text, 100 * gate,
			 before > 0 ? "" : " of the total");
}

static struct error *check_gates(const struct diff *diff, const struct diff_options *options,
				 struct document *document, struct notes *tripped)
{
	if (options->gate < 0)
		return NULL;
	TRY(check_gate(diff, "the total", &diff->total, options->gate, tripped));
	VEC_FOREACH(pair, &diff->pairing.pairs[options->main_level])
		TRY(check_gate(diff, (*pair)->name ?: "", &(*pair)->change, options->gate,
			       tripped));
	double unseen =
		change_noise(&diff->total, &diff->noise) / fmax(diff->total.sides[BEFORE].cost, 1);
	if (tripped->lines.count || unseen <= options->gate)
		return NULL;
	return notes_add(&document->warnings,
			 "Noise hides a growth of up to %.0f%%, more than the gate's %g%%: record "
			 "for longer, or on a quiet machine with a lower --noise.",
			 100 * unseen, 100 * options->gate);
}

static void diff_clear(struct diff *diff)
{
	pairing_clear(&diff->pairing);
}

struct error *diff_build(struct report *const reports[], const struct diff_options *options,
			 struct document *document, struct notes *tripped)
{
	static const char *const keys[] = { "objects", "types", "fields" };
	CLEANUP(diff_clear) struct diff diff = { reports, &reports[AFTER]->metric };
	TRY(conditions_compare(reports, &document->warnings, &diff.unsteady));
	TRY(pairing_make(&diff.pairing, reports));
	diff.total = diff.pairing.total;
	diff.noise = noise_of(&diff, options->drift);
	if (options->drift < 0 && diff.noise.drift == unsteady_drift)
		TRY(notes_add(
			&document->warnings,
			"The program slept or waited for CPUs. On a busy machine the same work "
			"can take twice as long, so only larger changes count; see --noise."));

	TRY(add_totals(&diff, document));
	TRY(tabulate(&diff, MAIN_TABLE, options->main_level, document));
	for (enum level level = 0; level < LEVEL_COUNT; level++)
		if (level != options->main_level)
			TRY(tabulate(&diff, keys[level], level, document));
	TRY(turnover_tabulate(reports, &diff.pairing, document));
	TRY(add_sentences(&diff, document));
	return check_gates(&diff, options, document, tripped);
}
