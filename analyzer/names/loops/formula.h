/*
 * What a register holds, as a constant plus multiples of a few symbols. A symbol stands for a value
 * that is no such sum, and remembers what it was made from. Equal formulas are one pointer.
 */
#pragma once

#include "base/arch/loops.h"
#include "base/arena.h"
#include "base/map.h"

enum {
	FORMULA_TERMS = 4,
	SYMBOL_INPUTS = 3,
};

struct formula {
	int64_t constant;
	struct term {
		struct symbol *symbol; /* NULL after the last */
		int64_t factor;
	} terms[FORMULA_TERMS];
};

#define FORMULA_FOREACH(term, formula)                                                             \
	for (const struct term *(term) = (formula)->terms;                                         \
	     (term) < (formula)->terms + FORMULA_TERMS && (term)->symbol; (term)++)

/* The comments tell the inputs. */
enum symbol_kind {
	SYMBOL_GIVEN,	 /* there on entry: what the function passes when it calls itself, if so */
	SYMBOL_LAP,	 /* there at a loop's header: on the first lap, and on the next */
	SYMBOL_CHOICE,	 /* one of two: those, and what decides */
	SYMBOL_LOAD,	 /* the address */
	SYMBOL_PRODUCT,	 /* the two factors */
	SYMBOL_MASKED,	 /* a value, and the constant that it is anded with */
	SYMBOL_SHIFTED,	 /* a value, and the constant by which it is shifted right */
	SYMBOL_COMPUTED, /* all that it depends on */
	SYMBOL_UNKNOWN,	 /* some of that: it is the result of a call, or of vector code */
};

/* How a value changes from one lap of a loop to the next. Later kinds are less regular. */
struct pace {
	enum {
		PACE_STILL,
		PACE_CONSTANT, /* by `step` */
		PACE_UNEVEN,   /* in one direction, by `step` at most */
		PACE_REGISTER, /* by the same amount each time, which the code does not tell */
		PACE_IRREGULAR,
	} kind;
	int64_t step;
};

struct symbol {
	enum symbol_kind kind;
	size_t number;
	const struct formula *inputs[SYMBOL_INPUTS]; /* each may be NULL */
	const struct x86_block *block;		     /* where it is made; NULL if it is given */
	const struct x86_instruction *code;	     /* of a load or a call */
	bool has_value; /* the samples have shown that it is always `value` */
	int64_t value;
	struct formula alone; /* the formula that is just this symbol */
	/* Scratch for those who walk the symbols. */
	const void *paced_for;
	struct pace pace;
	size_t visit;
};

/* When memory runs out, the arena says so, and the formulas that are returned mean nothing. */
struct algebra {
	struct arena arena;
	struct map formulas; /* all but those that symbols hold */
	size_t symbols;
	const struct x86_block *block; /* for new symbols */
};

#define ALGEBRA_EMPTY                                                                              \
	((struct algebra){ .formulas = { sizeof(struct formula), sizeof(struct formula) } })

void algebra_clear(struct algebra *algebra);

static inline size_t algebra_formula_count(const struct algebra *algebra)
{
	return map_count(&algebra->formulas) + algebra->symbols;
}

const struct formula *formula_constant(struct algebra *algebra, int64_t constant);
/* A new symbol, as a formula. */
const struct formula *formula_symbol(struct algebra *algebra, struct symbol model);
/* a + factor x b. With too many terms, it is a new symbol. */
const struct formula *formula_add(struct algebra *algebra, const struct formula *a, int64_t factor,
				  const struct formula *b);
/* With `value` in the place of one of its terms' symbols. */
const struct formula *formula_replace(struct algebra *algebra, const struct formula *formula,
				      const struct term *term, const struct formula *value);

/* Whether its value is known, from the code or from the samples. */
bool formula_evaluate(const struct formula *formula, int64_t *value);
/* The same for `to` minus `from`. It is cheap, as it makes no formula. */
bool formula_evaluate_distance(const struct formula *from, const struct formula *to,
			       int64_t *value);
/* Takes note that it had this value, if that settles one of its symbols. */
void formula_learn(const struct formula *formula, int64_t value);

static inline bool formula_is_constant(const struct formula *formula)
{
	return !formula->terms[0].symbol;
}

/* The symbol, if the formula is just that plus a constant; else NULL. */
static inline struct symbol *formula_sole_symbol(const struct formula *formula)
{
	return formula->terms[0].factor == 1 && !formula->terms[1].symbol ? formula->terms[0].symbol
									  : NULL;
}

/* Whether the two differ by a constant. */
static inline bool formula_is_beside(const struct formula *a, const struct formula *b)
{
	return !memcmp(a->terms, b->terms, sizeof(a->terms));
}

/* These wrap round, as the machine does. */
static inline int64_t wrapping_add(int64_t a, int64_t factor, int64_t b)
{
	return (int64_t)((uint64_t)a + (uint64_t)factor * (uint64_t)b);
}

static inline int64_t formula_distance(const struct formula *from, const struct formula *to)
{
	return wrapping_add(to->constant, -1, from->constant);
}
