#include "analyzer/present/diff/gate.h"

/* An object that grows by less than this part of the whole does not trip the gate. */
static const double least_gated_share = 0.01;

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
			 diff_format_cost(before, diff_is_in_time(diff)).text,
			 diff_format_cost(change->sides[AFTER].cost, diff_is_in_time(diff)).text,
			 100 * gate, before > 0 ? "" : " of the total");
}

/* Latencies can fall while the program slows. Exact counts are gated on for being repeatable. */
static struct error *check_time_gate(const struct diff *diff, double gate, struct notes *tripped)
{
	const struct change *whole = &diff->time.whole;
	if (!diff->time.is_known || diff->total_is_time || diff->reports[AFTER]->filtered ||
	    diff->metric->traits.counts_exactly || !change_is_real(whole, &diff->time.noise) ||
	    change_cost(whole) <= gate * whole->sides[BEFORE].cost)
		return NULL;
	return notes_add(tripped, "the CPU time grew from %s to %s, by more than %g%%",
			 format_duration(whole->sides[BEFORE].cost).text,
			 format_duration(whole->sides[AFTER].cost).text, 100 * gate);
}

struct error *gate_check(const struct diff *diff, const struct diff_options *options,
			 struct document *document, struct notes *tripped)
{
	if (options->gate < 0)
		return NULL;
	TRY(check_gate(diff, "the total", &diff->total, options->gate, tripped));
	TRY(check_time_gate(diff, options->gate, tripped));
	VEC_FOREACH(pair, &diff->pairing.pairs[options->main_level])
		TRY(check_gate(diff, (*pair)->label ?: "", &(*pair)->change, options->gate,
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
