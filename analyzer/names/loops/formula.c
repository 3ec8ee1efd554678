#include "analyzer/names/loops/formula.h"

enum {
	DEEPEST_PRODUCT = 3
};

static const struct formula ZERO;

void algebra_clear(struct algebra *algebra)
{
	map_clear(&algebra->formulas);
	arena_clear(&algebra->arena);
}

static const struct formula *intern(struct algebra *algebra, const struct formula *model)
{
	if (!model->constant && formula_sole_symbol(model))
		return &formula_sole_symbol(model)->alone;
	const struct formula *formula = map_insert(&algebra->formulas, model, NULL);
	return arena_check(&algebra->arena, formula) ? formula : &ZERO;
}

const struct formula *formula_constant(struct algebra *algebra, int64_t constant)
{
	return intern(algebra, &(struct formula){ constant });
}

const struct formula *formula_symbol(struct algebra *algebra, struct symbol model)
{
	model.number = ++algebra->symbols;
	model.block = algebra->block;
	struct symbol *symbol = arena_copy(&algebra->arena, &model, 1, sizeof(model));
	if (!symbol)
		return &ZERO;
	symbol->alone = (struct formula){ .terms = { { symbol, 1 } } };
	return &symbol->alone;
}

/* Keeps the terms in the order of their symbols, so that equal sums have equal bytes. */
static bool add_term(struct formula *sum, struct term term)
{
	struct term *at = sum->terms, *last = &sum->terms[FORMULA_TERMS - 1];
	while (at < last && at->symbol && at->symbol->number < term.symbol->number)
		at++;
	size_t later_bytes = (size_t)(last - at) * sizeof(*at);
	if (at->symbol != term.symbol) {
		if (last->symbol)
			return false;
		memmove(at + 1, at, later_bytes);
		*at = (struct term){ term.symbol };
	}
	at->factor = wrapping_add(at->factor, 1, term.factor);
	if (!at->factor) {
		memmove(at, at + 1, later_bytes);
		*last = (struct term){ 0 };
	}
	return true;
}

/* False if the sum has too many terms. */
static bool add_to(struct formula *sum, int64_t factor, const struct formula *more)
{
	sum->constant = wrapping_add(sum->constant, factor, more->constant);
	FORMULA_FOREACH(term, more)
		if (!add_term(sum,
			      (struct term){ term->symbol, wrapping_add(0, factor, term->factor) }))
			return false;
	return true;
}

const struct formula *formula_add(struct algebra *algebra, const struct formula *a, int64_t factor,
				  const struct formula *b)
{
	struct formula sum = *a;
	return add_to(&sum, factor, b)
		       ? intern(algebra, &sum)
		       : formula_symbol(algebra,
					(struct symbol){ SYMBOL_COMPUTED, .inputs = { a, b } });
}

const struct formula *formula_replace(struct algebra *algebra, const struct formula *formula,
				      const struct term *term, const struct formula *value)
{
	struct formula rest = *formula;
	add_term(&rest, (struct term){ term->symbol, wrapping_add(0, -1, term->factor) });
	return formula_add(algebra, intern(algebra, &rest), term->factor, value);
}

static bool evaluate(const struct formula *formula, int depth, int64_t *value)
{
	*value = formula->constant;
	FORMULA_FOREACH(term, formula) {
		const struct symbol *symbol = term->symbol;
		int64_t a = symbol->value, b = 1;
		if (!symbol->has_value &&
		    !(symbol->kind == SYMBOL_PRODUCT && depth < DEEPEST_PRODUCT &&
		      evaluate(symbol->inputs[0], depth + 1, &a) &&
		      evaluate(symbol->inputs[1], depth + 1, &b)))
			return false;
		*value = wrapping_add(*value, term->factor, wrapping_add(0, a, b));
	}
	return true;
}

bool formula_evaluate(const struct formula *formula, int64_t *value)
{
	return evaluate(formula, 0, value);
}

bool formula_evaluate_distance(const struct formula *from, const struct formula *to, int64_t *value)
{
	struct formula difference = *to;
	return add_to(&difference, -1, from) && evaluate(&difference, 0, value);
}

void formula_learn(const struct formula *formula, int64_t value)
{
	const struct term *term = formula->terms;
	int64_t rest = wrapping_add(value, -1, formula->constant);
	if (!term->symbol || term[1].symbol || term->symbol->has_value || rest == INT64_MIN ||
	    rest % term->factor)
		return;
	term->symbol->has_value = true;
	term->symbol->value = rest / term->factor;
}
