#include "analyzer/names/flow/linear.h"

enum {
	LARGEST = 1 << 30, /* so that no product overflows */
};

static const struct linear_term NONE;

static void renew(struct linear *linear, int reg, const struct state *state)
{
	linear->registers[reg] =
		(struct linear_term){ ++linear->originals, state->registers[reg], 1 };
}

void linear_start(struct linear *linear, const struct state *state)
{
	for (int i = 0; i < X86_REGISTERS; i++)
		renew(linear, i, state);
}

static bool is_small(int64_t number)
{
	return number > -LARGEST && number < LARGEST;
}

/* term x factor + offset */
static struct linear_term scaled(struct linear_term term, int64_t factor, int64_t offset)
{
	if (!is_small(factor) || !is_small(offset))
		return NONE;
	term.factor *= factor;
	term.offset = term.offset * factor + offset;
	return is_small(term.factor) && is_small(term.offset) ? term : NONE;
}

static struct linear_term sum(struct linear_term a, struct linear_term b)
{
	a.factor += b.factor;
	return a.original == b.original ? scaled(a, 1, b.offset) : NONE;
}

static struct linear_term term_of(const struct linear *linear, const struct x86_operand *operand)
{
	return operand->reg >= 0 && operand->bytes >= sizeof(uint32_t)
		       ? linear->registers[operand->reg]
		       : NONE;
}

static struct linear_term address_term(const struct linear *linear, const struct x86_memory *memory)
{
	if (memory->addressing != X86_ADDRESS_PLAIN || (memory->base < 0 && memory->index < 0))
		return NONE;
	if (memory->index < 0)
		return scaled(linear->registers[memory->base], 1, memory->displacement);
	struct linear_term index =
		scaled(linear->registers[memory->index], memory->scale, memory->displacement);
	return memory->base < 0 ? index : sum(linear->registers[memory->base], index);
}

static struct linear_term result_term(const struct linear *linear,
				      const struct x86_instruction *code)
{
	struct linear_term old = term_of(linear, &code->destination);
	struct linear_term source = term_of(linear, &code->source);
	bool by_constant = code->source.kind == X86_OPERAND_IMMEDIATE && is_small(code->immediate);
	switch (code->operation) {
	case X86_MOVE:
	case X86_MOVE_SIGNED:
		return source;
	case X86_LEA:
		return address_term(linear, &code->memory);
	case X86_ADD:
		return by_constant ? scaled(old, 1, code->immediate) : sum(old, source);
	case X86_SUBTRACT:
		return by_constant ? scaled(old, 1, -code->immediate)
				   : sum(old, scaled(source, -1, 0));
	case X86_MULTIPLY:
		return scaled(source, code->immediate, 0);
	case X86_SHIFT_LEFT:
		return by_constant ? scaled(old, INT64_C(1) << (code->immediate & 31), 0) : NONE;
	default:
		return NONE;
	}
}

void linear_follow(struct linear *linear, const struct x86_instruction *code, struct state *state)
{
	struct linear_term term = result_term(linear, code);
	for (int i = 0; i < X86_REGISTERS; i++)
		if (code->written & x86_bit(i) || code->flow == X86_FLOW_CALL)
			renew(linear, i, state);
	int reg = (int)code->destination.reg;
	if (!term.original || !(code->written & x86_bit(reg)) ||
	    code->destination.bytes < sizeof(uint32_t))
		return;
	linear->registers[reg] = term;
	if (term.factor != 1 && term.value.base == VALUE_NUMBER)
		state->registers[reg] = value_add(value_scale(term.value, term.factor),
						  value_constant(term.offset));
}

bool linear_difference(const struct linear *linear, int a, int b, int64_t *difference)
{
	const struct linear_term *left = &linear->registers[a], *right = &linear->registers[b];
	*difference = left->offset - right->offset;
	return left->original == right->original && left->factor == right->factor;
}
