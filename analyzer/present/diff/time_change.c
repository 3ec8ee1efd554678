#include "analyzer/present/diff/time_change.h"

#include <math.h>

#include "base/clock.h"

/* Time without samples comes from the kernel's books, which count in steps of this. */
static const double BOOKED_STEP_NS = 10 * NS_PER_MS;

static const struct column columns[] = {
	{ "verdict", COLUMN_TEXT, .flags = DATA_ONLY },
	{ "mark", COLUMN_TEXT, "", SHOW_ONLY | ALERT },
	{ "before", COLUMN_DURATION },
	{ "after", COLUMN_DURATION },
	{ "change", COLUMN_DURATION, .flags = DATA_ONLY },
	{ "noise", COLUMN_DURATION, .flags = DATA_ONLY },
	{ "change_ratio", COLUMN_PERCENT, "change", WITH_SIGN },
	{ "share_before", COLUMN_SHARE, "% before", .spare = 2 },
	{ "share_after", COLUMN_SHARE, "% after", .spare = 1 },
	{ "part", COLUMN_TEXT, .flags = DATA_ONLY },
	{ "label", COLUMN_TEXT, "CPU time", SHOW_ONLY },
	{ 0 },
};

/* The time of one sample. The kernel's and the unknown part are mostly not sampled. */
static double step_ns(const struct account *account, enum account_part part)
{
	double cpu_ns = 0, samples = 0;
	for (enum account_part each = 0; each < ACCOUNT_KERNEL; each++) {
		cpu_ns += account->parts[each].cpu_ns;
		samples += (double)account->parts[each].samples;
	}
	return part < ACCOUNT_KERNEL && samples > 0 ? cpu_ns / samples : BOOKED_STEP_NS;
}

static struct amount amount_of(double cpu_ns, double step, double spin_ns)
{
	return (struct amount){ (int64_t)ceil(cpu_ns / step), cpu_ns, cpu_ns * step, spin_ns };
}

static struct change change_of(const struct time_change *time, enum account_part part)
{
	struct change change = { 0 };
	for (enum diff_side side = BEFORE; side < SIDE_COUNT; side++) {
		const struct account *account = &time->accounts[side];
		double cpu_ns = account->parts[part].cpu_ns, step = step_ns(account, part);
		change.sides[side] = amount_of(cpu_ns, step, part == ACCOUNT_SPIN ? cpu_ns : 0);
	}
	return change;
}

struct error *time_change_measure(struct report *const reports[], struct noise drifts,
				  struct time_change *time)
{
	*time = (struct time_change){ .is_known = true, .noise = drifts };
	for (enum diff_side side = BEFORE; side < SIDE_COUNT; side++) {
		const struct account *account = &time->accounts[side];
		TRY(account_read(reports[side], &time->accounts[side]));
		time->is_known &= account->is_whole;
		double step = step_ns(account, ACCOUNT_DATA), cpu_ns = account->all.cpu_ns;
		time->noise.sample_cost = fmax(time->noise.sample_cost, step);
		time->whole.sides[side] =
			amount_of(cpu_ns, step, account->parts[ACCOUNT_SPIN].cpu_ns);
		const struct account_entry *unknown = &account->parts[ACCOUNT_UNKNOWN];
		if (account->knows_kernel)
			time->unsampled_ns[side] =
				fmax(unknown->cpu_ns - (double)unknown->samples * step, 0);
	}
	struct change kernel = change_of(time, ACCOUNT_KERNEL);
	time->whole.is_uneven =
		time->accounts[BEFORE].knows_kernel && time->accounts[AFTER].knows_kernel &&
		change_is_real(&kernel, &time->noise) &&
		fabs(change_cost(&kernel)) > change_noise(&time->whole, &time->noise);
	return NULL;
}

/* How far the parts that can trade samples with this one moved the other way. */
static double slack_of(const struct time_change *time, enum account_part part)
{
	const struct account *before = &time->accounts[BEFORE], *after = &time->accounts[AFTER];
	/* An older capture has much of every part in `unknown`. */
	bool alike = before->knows_kernel == after->knows_kernel;
	if (alike && (part == ACCOUNT_SPIN || part == ACCOUNT_KERNEL))
		return 0;
	double change = after->parts[part].cpu_ns - before->parts[part].cpu_ns, others = 0;
	for (enum account_part other = 0; other < ACCOUNT_PARTS; other++)
		if (other != part && (!alike || (other != ACCOUNT_SPIN && other != ACCOUNT_KERNEL)))
			others += after->parts[other].cpu_ns - before->parts[other].cpu_ns;
	return change * others < 0 ? fabs(others) : 0;
}

static struct error *add_row(const struct time_change *time, enum account_part part,
			     struct table *table)
{
	if (!account_measures(&time->accounts[BEFORE], part) ||
	    !account_measures(&time->accounts[AFTER], part))
		return table_add(table, { "verdict", DB_TEXT("unknown") },
				 { "mark", DB_TEXT("not measured") },
				 { "part", DB_TEXT(account_part_key(part)) },
				 { "label", DB_TEXT(account_part_label(part)) });
	struct change change = change_of(time, part);
	change.slack = slack_of(time, part);
	double before = change.sides[BEFORE].cost, after = change.sides[AFTER].cost;
	const char *verdict = change_verdict(&change, &time->noise);
	return table_add(table, { "verdict", DB_TEXT(verdict) },
			 { "mark", DB_TEXT(change_mark(&change, &time->noise)) },
			 { "before", DB_INT(llround(before)) }, { "after", DB_INT(llround(after)) },
			 { "change", DB_INT(llround(after - before)) },
			 { "noise", DB_INT(llround(change_noise(&change, &time->noise))) },
			 { "change_ratio", before > 0 ? DB_REAL(after / before - 1) : DB_NULL },
			 { "share_before", DB_REAL(account_share(&time->accounts[BEFORE], part)) },
			 { "share_after", DB_REAL(account_share(&time->accounts[AFTER], part)) },
			 { "part", DB_TEXT(account_part_key(part)) },
			 { "label", DB_TEXT(account_part_label(part)) });
}

struct error *time_change_tabulate(const struct time_change *time, struct document *document)
{
	struct table *table;
	TRY(document_add_table(document, "account", columns, &table));
	/* Without a timer on both sides, most of it would be unknown. */
	table->data_only = !time->is_known || !time->accounts[BEFORE].all.samples ||
			   !time->accounts[AFTER].all.samples;
	for (enum account_part part = 0; time->is_known && part < ACCOUNT_PARTS; part++)
		TRY(add_row(time, part, table));
	return NULL;
}
