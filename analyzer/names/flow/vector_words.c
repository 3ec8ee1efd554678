#include "analyzer/names/flow/vector_words.h"

#include <string.h>

#include "base/number.h"

static struct value word_at(struct value address, int index)
{
	return value_add(address, value_constant((int64_t)index * WORD_BYTES));
}

static bool is_tracked(const struct x86_operand *operand)
{
	return operand->vector && operand->vector <= TRACKED_VECTORS;
}

static struct root word_of(const struct vector_words *vectors, const struct state *state,
			   const struct x86_operand *operand, struct value address, int index)
{
	if (is_tracked(operand))
		return vectors->registers[operand->vector - 1][index];
	struct value value = VALUE_UNKNOWN;
	if (operand->reg >= 0 && !index)
		value = state->registers[operand->reg];
	else if (operand->kind == X86_OPERAND_MEMORY && value_is_slot(address))
		value = state_load(state, word_at(address, index));
	return value.root.kind == ROOT_CALL && value_may_hold(value) ? value.root
								     : (struct root){ 0 };
}

static int words_copied(const struct x86_instruction *code)
{
	return MIN(MIN(code->destination.bytes, code->source.bytes) / WORD_BYTES, VECTOR_WORDS);
}

static void pack(struct vector_words *vectors, const struct x86_instruction *code,
		 const struct state *state, struct value address)
{
	struct root words[VECTOR_WORDS] = { 0 };
	if (code->packing == X86_PACKS_COPY) {
		for (int i = 0; i < words_copied(code); i++)
			words[i] = word_of(vectors, state, &code->source, address, i);
	} else if (code->packing) {
		int each = code->packing == X86_PACKS_WORDS ? 1 : 2;
		bool has_three = memcmp(&code->last, &code->source, sizeof(code->last)) != 0;
		const struct x86_operand *first = has_three ? &code->source : &code->destination;
		for (int i = 0; i < each; i++) {
			words[i] = word_of(vectors, state, first, address, i);
			words[each + i] = word_of(vectors, state, &code->last, address, i);
		}
	}
	memcpy(vectors->registers[code->destination.vector - 1], words, sizeof(words));
}

void vector_words_follow(struct vector_words *vectors, const struct x86_instruction *code,
			 struct state *state, struct value address)
{
	if (code->flow == X86_FLOW_CALL)
		*vectors = (struct vector_words){ 0 };
	else if (is_tracked(&code->destination))
		pack(vectors, code, state, address);
	else if (value_is_slot(address))
		for (int i = 0; i < vector_words_stored(code); i++)
			state_store(state, word_at(address, i), WORD_BYTES,
				    vector_word(vectors, code, i));
}

int vector_words_stored(const struct x86_instruction *code)
{
	return code->packing == X86_PACKS_COPY && code->memory.writes && is_tracked(&code->source)
		       ? words_copied(code)
		       : 0;
}

struct value vector_word(const struct vector_words *vectors, const struct x86_instruction *code,
			 int index)
{
	return (struct value){ .stride = 1,
			       .root = vectors->registers[code->source.vector - 1][index] };
}
