#include "cli/trial/trial_table.h"

#include <inttypes.h>
#include <math.h>

#include "analyzer/diagnose/trial/lasting_change.h"
#include "analyzer/query/phrase.h"
#include "analyzer/query/units.h"

static const double NOTABLE_PART = 0.05;
static const double WIDEST_FACTOR = 10; /* of an interval that is worth printing */

static const char *const verdict_names[] = {
	[SPEED_INCONCLUSIVE] = "inconclusive",
	[SPEED_FASTER] = "faster",
	[SPEED_SLOWER] = "slower",
};

static const struct column columns[] = {
	{ "fix", COLUMN_TEXT },
	OBJECT_COLUMNS("object"),
	{ "object_id", COLUMN_NUMBER, .flags = DATA_ONLY },
	{ "blocks", COLUMN_COUNT, .flags = DATA_ONLY },
	{ "bytes", COLUMN_BYTES, .flags = DATA_ONLY },
	{ "resident_bytes", COLUMN_BYTES, .flags = DATA_ONLY },
	{ "confirmed_bytes", COLUMN_BYTES, .flags = DATA_ONLY },
	{ "pairs", COLUMN_COUNT, .spare = 2 },
	{ "wall_ns", COLUMN_DURATION, "without", .spare = 1 },
	{ "fixed_wall_ns", COLUMN_DURATION, "with", ATTACHED },
	{ "shown_speedup", COLUMN_PROSE, "speed-up (95%)", SHOW_ONLY | ROOMY },
	{ "speedup", COLUMN_NUMBER, .flags = DATA_ONLY },
	{ "speedup_low", COLUMN_NUMBER, .flags = DATA_ONLY },
	{ "speedup_high", COLUMN_NUMBER, .flags = DATA_ONLY },
	{ "verdict", COLUMN_TEXT, .flags = ROOMY },
	{ "cpu_ns", COLUMN_DURATION, .flags = DATA_ONLY },
	{ "fixed_cpu_ns", COLUMN_DURATION, .flags = DATA_ONLY },
	{ "cpu_speedup", COLUMN_NUMBER, .flags = DATA_ONLY },
	{ "cpu_speedup_low", COLUMN_NUMBER, .flags = DATA_ONLY },
	{ "cpu_speedup_high", COLUMN_NUMBER, .flags = DATA_ONLY },
	{ "page_faults", COLUMN_COUNT, .flags = DATA_ONLY },
	{ "fixed_page_faults", COLUMN_COUNT, .flags = DATA_ONLY },
	{ "evidence", COLUMN_DETAIL },
	{ "change", COLUMN_TEXT, .flags = DATA_ONLY },
	{ 0 },
};

struct error *trial_table_start(struct document *document)
{
	struct table *table;
	return document_add_table(document, MAIN_TABLE, columns, &table);
}

/* A third decimal where two would hide which side of 1 a bound is on. */
char *trial_table_speedup(const struct paired_times *times)
{
	struct speedup it = paired_times_speedup(times);
	int digits = fabs(it.low - 1) < 0.005 || fabs(it.high - 1) < 0.005 ? 3 : 2;
	if (it.high > WIDEST_FACTOR * it.ratio)
		return text_format("%.2f (very uncertain)", it.ratio);
	return isnan(it.low) ? text_format("%.2f", it.ratio)
			     : text_format("%.2f (%.*f to %.*f)", it.ratio, digits, it.low, digits,
					   it.high);
}

static struct run_cost mean_cost(const struct fix_trial *trial, bool with_fix)
{
	const struct run_cost *sum = &trial->sums[with_fix];
	double count = trial->wall.count;
	return (struct run_cost){ sum->wall_ns / count, sum->cpu_ns / count,
				  sum->page_faults / count };
}

static char *describe_nodes(const struct fix_proof *proof)
{
	char *list = strdup("");
	for (int node = 0; node < PLAN_NODE_LIMIT; node++) {
		double bytes = (double)proof->pages->node_bytes[node];
		AUTO_FREE char *part =
			bytes > 0 ? text_format("%s on node %d",
						format_percent(bytes / proof->resident_bytes).text,
						node)
				  : NULL;
		list = bytes > 0 ? phrase_append(list, ", ", part) : list;
	}
	return list;
}

static char *describe_pages(const struct fix *fix, const struct fix_proof *proof)
{
	if (fix->kind != FIX_HUGE_PAGES)
		return describe_nodes(proof);
	return text_format("%s in huge pages",
			   format_percent(proof->good_bytes / proof->resident_bytes).text);
}

/* Only large blocks are looked at without the fix, so they must be most of the object. */
static char *describe_baseline(const struct fix_trial *trial)
{
	struct fix_proof before = fix_read_proof(&trial->fix, &trial->baseline);
	if (!(before.resident_bytes > 0) || trial->baseline.bytes < trial->outcome.bytes / 2)
		return strdup("");
	AUTO_FREE char *where = describe_pages(&trial->fix, &before);
	bool is_alike = trial->fix.kind != FIX_INTERLEAVE &&
			before.good_bytes >= FIX_NEARLY_ALL * before.resident_bytes;
	return where ? text_format(" Without the fix it had %s%s.", where,
				   is_alike ? " already" : "")
		     : NULL;
}

static char *describe_proof(const struct fix_trial *trial)
{
	struct fix_proof proof = fix_read_proof(&trial->fix, &trial->outcome);
	int64_t reused = (int64_t)trial->outcome.reused_blocks;
	if (trial->fix.kind == FIX_KEEP_FREED)
		return text_format("; %s reused freed memory.", format_count(reused).text);
	if (trial->fix.kind == FIX_ALIGN)
		return strdup(".");
	if (!proof.is_known)
		return strdup(", but the kernel could not be asked whether it took effect.");
	AUTO_FREE char *where = describe_pages(&trial->fix, &proof);
	AUTO_FREE char *baseline = describe_baseline(trial);
	bool is_partial = proof.good_bytes < FIX_NEARLY_ALL * proof.resident_bytes;
	return where && baseline
		       ? text_format(". Of the %s that were resident, the kernel had %s%s.%s",
				     format_bytes(proof.resident_bytes).text, where,
				     is_partial ? ", so this shows only a part of the effect" : "",
				     baseline)
		       : NULL;
}

static char *describe_costs(const struct fix_trial *trial)
{
	struct run_cost before = mean_cost(trial, false), after = mean_cost(trial, true);
	AUTO_FREE char *speedup = trial_table_speedup(&trial->cpu);
	return speedup ? text_format(
				 "CPU time went from %s to %s, a speed-up of %s, and page faults from %s to %s.",
				 format_duration(before.cpu_ns).text,
				 format_duration(after.cpu_ns).text, speedup,
				 format_count(llround(before.page_faults)).text,
				 format_count(llround(after.page_faults)).text)
		       : NULL;
}

static char *describe_doubt(const struct fix_trial *trial)
{
	struct speedup it = paired_times_speedup(&trial->wall);
	if (isnan(it.low))
		return strdup("One pair says nothing about the noise.");
	if (trial->wall.count < trial->wall.limit && paired_times_suffice(&trial->wall))
		return strdup("Any effect is too small to matter.");
	return strdup(
		"The runs vary too much to tell: use more pairs (--runs), or a quieter machine.");
}

static char *describe_evidence(const struct fix_trial *trial)
{
	const struct fix_outcome *outcome = &trial->outcome;
	int64_t blocks = (int64_t)outcome->blocks;
	char *text = text_format("It reached %s block%s of %s%s", format_count(blocks).text,
				 plural(blocks), format_bytes((double)outcome->bytes).text,
				 blocks > 1 ? " in all" : "");
	AUTO_FREE char *proof = describe_proof(trial), *costs = describe_costs(trial);
	text = phrase_append(text, "", proof);
	double pooled = (double)outcome->pooled_bytes / (double)outcome->bytes;
	if (pooled >= NOTABLE_PART) {
		AUTO_FREE char *pool = text_format(
			"Small blocks, %s of the bytes, came from a pool, which has an effect of its own.",
			format_percent(fmin(pooled, 1)).text);
		text = phrase_append(text, " ", pool);
	}
	text = phrase_append(text, " ", costs);
	if (paired_times_speedup(&trial->wall).verdict != SPEED_INCONCLUSIVE)
		return text;
	AUTO_FREE char *doubt = describe_doubt(trial);
	return phrase_append(text, " ", doubt);
}

/* By bytes, since an array that grows has many small blocks before its large one. */
static enum fix_method method_of(const struct fix_outcome *outcome)
{
	if (outcome->was_copied)
		return FIXED_BY_COPYING;
	if (2 * outcome->pooled_bytes > outcome->bytes)
		return FIXED_IN_POOL;
	return 2 * outcome->recycled_bytes > outcome->bytes ? FIXED_IN_USED_MEMORY : FIXED_IN_PLACE;
}

static struct db_value real_if_known(double value)
{
	return isnan(value) ? DB_NULL : DB_REAL(value);
}

struct error *trial_table_add(struct document *document, const struct fix_choice *choice,
			      const struct fix_trial *trial)
{
	static const char *const leads[] = {
		[SPEED_INCONCLUSIVE] = "No gain was shown for this change",
		[SPEED_FASTER] = "To keep the gain",
		[SPEED_SLOWER] = "Do not make this change",
	};
	const struct fixable *first = &choice->objects.items[0];
	struct fix_proof proof = fix_read_proof(&trial->fix, &trial->outcome);
	struct speedup wall = paired_times_speedup(&trial->wall),
		       cpu = paired_times_speedup(&trial->cpu);
	struct run_cost before = mean_cost(trial, false), after = mean_cost(trial, true);
	AUTO_FREE char *fix = fix_spell(&choice->fix), *shown = trial_table_speedup(&trial->wall);
	AUTO_FREE char *labels = lasting_change_subjects(&choice->objects, false);
	AUTO_FREE char *evidence = describe_evidence(trial);
	AUTO_FREE char *change =
		lasting_change(&trial->fix, &choice->objects, method_of(&trial->outcome));
	TRY_ALLOC(fix && shown && labels && evidence && change);
	TRY(notes_add(&document->notes, "%s: %s", leads[wall.verdict], change));
	return table_add(
		document_table(document, MAIN_TABLE), { "fix", DB_TEXT(fix) },
		{ "object", DB_TEXT(first->name) }, { "variable", DB_TEXT(first->variable) },
		{ "object_label", DB_TEXT(labels) }, { "object_id", DB_INT(first->id) },
		{ "blocks", DB_INT(trial->outcome.blocks) },
		{ "bytes", DB_INT(trial->outcome.bytes) },
		{ "resident_bytes", DB_INT_IF(proof.is_known, proof.resident_bytes) },
		{ "confirmed_bytes", DB_INT_IF(proof.is_known, proof.good_bytes) },
		{ "pairs", DB_INT(trial->wall.count) }, { "wall_ns", DB_INT(before.wall_ns) },
		{ "fixed_wall_ns", DB_INT(after.wall_ns) }, { "shown_speedup", DB_TEXT(shown) },
		{ "speedup", DB_REAL(wall.ratio) }, { "speedup_low", real_if_known(wall.low) },
		{ "speedup_high", real_if_known(wall.high) },
		{ "verdict", DB_TEXT(verdict_names[wall.verdict]) },
		{ "cpu_ns", DB_INT(before.cpu_ns) }, { "fixed_cpu_ns", DB_INT(after.cpu_ns) },
		{ "cpu_speedup", DB_REAL(cpu.ratio) },
		{ "cpu_speedup_low", real_if_known(cpu.low) },
		{ "cpu_speedup_high", real_if_known(cpu.high) },
		{ "page_faults", DB_INT(before.page_faults) },
		{ "fixed_page_faults", DB_INT(after.page_faults) },
		{ "evidence", DB_TEXT(evidence) }, { "change", DB_TEXT(change) });
}
