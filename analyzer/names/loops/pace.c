#include "analyzer/names/loops/pace.h"

#include "base/number.h"

enum {
	DEEPEST = 64, /* of symbols made from symbols */
	DEEPEST_CHOICE = 4,
	LONGEST_STEP = 1 << 30, /* an index that moves further is a hash */
	FEWEST_STEPS_IN_RING = 16,
	SMALLEST_TILE = 4, /* a lower limit is more likely a guard, such as max(n, 1) */
};

static const struct pace STILL = { PACE_STILL }, IRREGULAR = { PACE_IRREGULAR };

struct pacer {
	struct reading *reading;
	const struct x86_loop *scope;
	int depth;
};

static struct pace formula_pace(struct pacer pacer, const struct formula *formula);

static struct pace pace_add(struct pace a, int64_t factor, struct pace b)
{
	struct pace sum = { MAX(a.kind, b.kind), wrapping_add(a.step, factor, b.step) };
	if (sum.step > LONGEST_STEP || sum.step < -LONGEST_STEP)
		return IRREGULAR;
	if (sum.kind == PACE_UNEVEN && !sum.step)
		return IRREGULAR;
	return sum.kind == PACE_CONSTANT && !sum.step ? STILL : sum;
}

static struct pace by(int64_t step)
{
	return pace_add(STILL, 1, (struct pace){ PACE_CONSTANT, step });
}

/* Of a value that moves by either of two paces. */
static struct pace either(struct pace a, struct pace b)
{
	if (a.kind == b.kind && a.step == b.step)
		return a;
	if (MAX(a.kind, b.kind) > PACE_UNEVEN || a.step * b.step < 0)
		return IRREGULAR;
	return (struct pace){ PACE_UNEVEN, llabs(a.step) > llabs(b.step) ? a.step : b.step };
}

/* What leads from `lap` to `next`, its value one lap later. */
static struct pace increment(struct pacer pacer, const struct symbol *lap,
			     const struct formula *next, int choices)
{
	const struct symbol *choice = formula_sole_symbol(next);
	if (choice && choice->kind == SYMBOL_CHOICE && choices < DEEPEST_CHOICE) {
		struct pace ways[2];
		for (int i = 0; i < 2; i++)
			ways[i] = increment(pacer, lap, choice->inputs[i], choices + 1);
		/* It may start again, as an index into a ring or a reloaded value does. */
		for (int i = 0; i < 2; i++)
			if (formula_is_constant(choice->inputs[i]) ||
			    choice->inputs[i] == lap->inputs[0])
				ways[i] = ways[!i];
		return pace_add(either(ways[0], ways[1]), 1, by(next->constant));
	}
	FORMULA_FOREACH(term, next) {
		if (term->symbol != lap)
			continue;
		struct algebra *algebra = &pacer.reading->algebra;
		const struct formula *added =
			formula_replace(algebra, next, term, formula_constant(algebra, 0));
		if (term->factor != 1 || formula_pace(pacer, added).kind != PACE_STILL)
			return IRREGULAR;
		int64_t step;
		return formula_evaluate(added, &step) ? by(step) : (struct pace){ PACE_REGISTER };
	}
	if (choices)
		return IRREGULAR;
	/* A loop of two laps just sets its index for the second. */
	if (formula_is_beside(lap->inputs[0], next))
		return by(formula_distance(lap->inputs[0], next));
	/* It trails another value, as `previous` does. */
	struct pace pace = formula_pace(pacer, next);
	return pace.kind == PACE_STILL ? IRREGULAR : pace;
}

static struct pace lap_pace(struct pacer pacer, struct symbol *lap)
{
	const struct x86_loop *own = reading_loop_of(pacer.reading, lap->block);
	if (!own || own->header != lap->block || !lap->inputs[1])
		return IRREGULAR;
	struct pacer inside = { pacer.reading, own, pacer.depth };
	struct pace pace = increment(inside, lap, lap->inputs[1], 0);
	return own == pacer.scope || pace.kind == PACE_IRREGULAR
		       ? pace
		       : formula_pace(pacer, lap->inputs[0]);
}

/* As in a[upwind ? i - 1 : i + 1], which goes through the array as a[i] does. */
static struct pace choice_pace(const struct symbol *choice, struct pace a, struct pace b)
{
	if (a.kind != b.kind || a.step != b.step)
		return IRREGULAR;
	if (a.kind != PACE_STILL)
		return a.kind == PACE_CONSTANT ? (struct pace){ PACE_UNEVEN, a.step } : a;
	return formula_is_beside(choice->inputs[0], choice->inputs[1]) ? STILL : IRREGULAR;
}

static struct pace derived_pace(struct pacer pacer, const struct symbol *symbol)
{
	struct pace in[SYMBOL_INPUTS];
	int moving = 0;
	for (int i = 0; i < SYMBOL_INPUTS; i++) {
		in[i] = symbol->inputs[i] ? formula_pace(pacer, symbol->inputs[i]) : STILL;
		moving += in[i].kind != PACE_STILL;
	}
	if (!moving)
		return STILL;
	int64_t constant = symbol->inputs[1] ? symbol->inputs[1]->constant : 0;
	bool is_counted = in[0].kind == PACE_CONSTANT || in[0].kind == PACE_UNEVEN;
	switch (symbol->kind) {
	case SYMBOL_PRODUCT:
		if (moving > 1 || MAX(in[0].kind, in[1].kind) == PACE_IRREGULAR)
			return IRREGULAR;
		return formula_evaluate(symbol->inputs[in[0].kind != PACE_STILL], &constant)
			       ? pace_add(STILL, constant, in[in[0].kind == PACE_STILL])
			       : (struct pace){ PACE_REGISTER };
	case SYMBOL_MASKED:
		return is_counted && llabs(in[0].step) * FEWEST_STEPS_IN_RING <= constant
			       ? in[0]
			       : IRREGULAR;
	case SYMBOL_SHIFTED:
		return is_counted && llabs(in[0].step) >> (constant & 63) <= 1
			       ? (struct pace){ PACE_UNEVEN, in[0].step < 0 ? -1 : 1 }
			       : IRREGULAR;
	case SYMBOL_CHOICE:
		return choice_pace(symbol, in[0], in[1]);
	default:
		return IRREGULAR;
	}
}

static struct pace symbol_pace(struct pacer pacer, struct symbol *symbol)
{
	if (!reading_scope_holds(pacer.reading, pacer.scope, symbol->block))
		return STILL;
	if (symbol->kind == SYMBOL_GIVEN || symbol->kind == SYMBOL_UNKNOWN ||
	    ++pacer.depth > DEEPEST)
		return IRREGULAR;
	const void *key = pacer.scope ?: (const void *)pacer.reading;
	if (symbol->paced_for == key)
		return symbol->pace;
	/* What it is found to be while it is being worked out: made from itself. */
	symbol->paced_for = key;
	symbol->pace = IRREGULAR;
	struct pace pace =
		symbol->kind == SYMBOL_LAP ? lap_pace(pacer, symbol) : derived_pace(pacer, symbol);
	symbol->paced_for = key;
	return symbol->pace = pace;
}

static struct pace formula_pace(struct pacer pacer, const struct formula *formula)
{
	struct pace sum = STILL;
	FORMULA_FOREACH(term, formula)
		sum = pace_add(sum, term->factor, symbol_pace(pacer, term->symbol));
	return sum;
}

struct pace pace_of(struct reading *reading, const struct x86_loop *scope,
		    const struct formula *formula)
{
	return formula_pace((struct pacer){ reading, scope }, formula);
}

struct pace pace_of_symbol(struct reading *reading, const struct x86_loop *scope,
			   struct symbol *symbol)
{
	return symbol_pace((struct pacer){ reading, scope }, symbol);
}

/* With each value that advances regularly replaced by its first (0) or its next (1). */
static const struct formula *at_lap(struct reading *reading, const struct x86_loop *loop,
				    const struct formula *formula, int which)
{
	const struct formula *result = formula;
	reading->algebra.block = loop->header;
	FORMULA_FOREACH(term, formula)
		if (term->symbol->kind == SYMBOL_LAP && term->symbol->block == loop->header &&
		    pace_of_symbol(reading, loop, term->symbol).kind != PACE_IRREGULAR)
			result = formula_replace(&reading->algebra, result, term,
						 term->symbol->inputs[which]);
	return result;
}

const struct formula *pace_first_value(struct reading *reading, const struct x86_loop *loop,
				       const struct formula *formula)
{
	return at_lap(reading, loop, formula, 0);
}

const struct formula *pace_step(struct reading *reading, const struct x86_loop *loop,
				const struct formula *formula)
{
	return formula_add(&reading->algebra, at_lap(reading, loop, formula, 1), -1, formula);
}

/* Until `gap`, which moves by `step`, reaches 0. A tile's limit is a choice: min(i + 32, n). */
static int64_t laps_to_close(struct reading *reading, const struct formula *gap, int64_t step,
			     int choices)
{
	int64_t distance;
	if (formula_evaluate(gap, &distance))
		return distance > INT64_MIN + 1 ? MAX(MIN(-distance / step, INT32_MAX) + 1, 0) : 0;
	FORMULA_FOREACH(term, gap) {
		if (term->symbol->kind != SYMBOL_CHOICE || choices == DEEPEST_CHOICE)
			continue;
		int64_t laps = 0;
		for (int i = 0; i < 2; i++) {
			const struct formula *way = formula_replace(&reading->algebra, gap, term,
								    term->symbol->inputs[i]);
			int64_t these = laps_to_close(reading, way, step, choices + 1);
			laps = MAX(laps, these);
		}
		return laps < SMALLEST_TILE ? 0 : laps;
	}
	return 0;
}

/* It ends in a call that never returns, as a failed check of bounds does. */
static bool is_dead_end(const struct reading *reading, const struct x86_block *block)
{
	const struct x86_mark *mark = x86_function_mark(&reading->code, block->last);
	return mark && !block->successors.count && mark->flow != X86_FLOW_RETURN &&
	       mark->flow != X86_FLOW_JUMP;
}

static bool can_leave(const struct reading *reading, const struct x86_loop *loop,
		      const struct x86_block *block)
{
	VEC_FOREACH(next, &block->successors)
		if (!x86_loop_holds(&reading->loops, loop, *next) && !is_dead_end(reading, *next))
			return true;
	return false;
}

static bool comes_from_memory(struct pacer pacer, const struct formula *formula)
{
	size_t visit = pacer.reading->visits;
	FORMULA_FOREACH(term, formula) {
		struct symbol *symbol = term->symbol;
		if (TAKE_OR(symbol->visit, visit) == visit ||
		    pace_of_symbol(pacer.reading, pacer.scope, symbol).kind != PACE_IRREGULAR)
			continue;
		if (symbol->kind == SYMBOL_LOAD || symbol->kind == SYMBOL_UNKNOWN ||
		    pacer.depth == DEEPEST)
			return true;
		struct pacer deeper = { pacer.reading, pacer.scope, pacer.depth + 1 };
		for (int i = 0; i < SYMBOL_INPUTS; i++)
			if (symbol->inputs[i] && comes_from_memory(deeper, symbol->inputs[i]))
				return true;
	}
	return false;
}

struct loop_length pace_loop_length(struct reading *reading, const struct x86_loop *loop)
{
	struct loop_length length = { 0 };
	int64_t sampled_laps = 0;
	VEC_FOREACH(block, &loop->blocks) {
		const struct reading_step *exit = reading_step_at(reading, (*block)->last);
		if (!exit || !exit->tested || reading_loop_of(reading, *block) != loop ||
		    !can_leave(reading, loop, *block))
			continue;
		struct pace pace = pace_of(reading, loop, exit->tested);
		reading->visits++;
		length.searches |= comes_from_memory((struct pacer){ reading, loop }, exit->tested);
		if (pace.kind != PACE_CONSTANT)
			continue;
		sampled_laps = MAX(sampled_laps, exit->widest_test / llabs(pace.step));
		const struct formula *gap = pace_first_value(reading, loop, exit->tested);
		int64_t laps = laps_to_close(reading, gap, pace.step, 0);
		if (laps && (!length.laps || laps < length.laps)) {
			length.laps = laps;
			length.is_exact = formula_evaluate(gap, &(int64_t){ 0 });
		}
	}
	if (!length.laps && !length.searches)
		length.laps = sampled_laps;
	return length;
}
