#include "analyzer/names/flow/operand.h"

#include <gelf.h>

#include "analyzer/names/flow/locals.h"
#include "base/number.h"

enum {
	SMALLEST_VECTOR_BYTES = 16,
};

struct value operand_global(const struct routine *routine, enum elf_symbol_kind kind,
			    uint64_t address)
{
	const struct elf_symbol *symbol =
		elf_file_symbol_at(debug_info_symbols(routine->info), kind, address);
	if (!symbol || debug_info_omits(symbol->name))
		return VALUE_UNKNOWN;
	uint64_t start = symbol->address;
	bool thread_local = kind == ELF_THREAD_LOCAL;
	struct die *variable =
		debug_info_variable_at(routine->info, start, thread_local, DEBUG_AT_HAND);
	uint64_t piece_offset = 0;
	if (!variable)
		variable = debug_info_piece_at(routine->info, start, thread_local, &piece_offset);
	if (!variable && !symbol->local)
		variable = debug_info_declaration_of(routine->info, symbol->name);
	if (!variable && !debug_info_is_system(routine->info))
		variable = debug_info_variable_at(routine->info, start, thread_local, DEBUG_GLANCE);
	struct value pointer =
		value_pointer(type_of_value(variable), (int64_t)(address - start + piece_offset));
	if (pointer.base == VALUE_POINTER)
		pointer.root = (struct root){ variable, .kind = ROOT_VARIABLE };
	return pointer;
}

struct value operand_constant(const struct moment *moment, int64_t number)
{
	enum {
		LOWEST_FIXED_ADDRESS = 0x200000
	};
	GElf_Ehdr header;
	if (number >= LOWEST_FIXED_ADDRESS &&
	    gelf_getehdr(elf_file_handle(moment->routine->elf), &header) &&
	    header.e_type == ET_EXEC) {
		struct value pointer =
			operand_global(moment->routine, ELF_VARIABLE, (uint64_t)number);
		if (pointer.base == VALUE_POINTER)
			return pointer;
	}
	return value_constant(number);
}

/* The executable's block ends at the thread pointer. Only it has such offsets in its code. */
static struct value into_thread_block(const struct routine *routine, int64_t displacement)
{
	const struct elf_segment *block = elf_file_tls(routine->elf);
	if (!block || displacement >= 0)
		return VALUE_UNKNOWN;
	return operand_global(routine, ELF_THREAD_LOCAL,
			      align_up(block->memory_size, block->alignment) +
				      (uint64_t)displacement);
}

struct value operand_add(const struct moment *moment, struct value a, struct value b)
{
	struct value thread = a.base == VALUE_THREAD ? a : b;
	struct value other = a.base == VALUE_THREAD ? b : a;
	/* An index may be added first, but any other number may itself pick the variable. */
	if (thread.base != VALUE_THREAD || thread.offset || thread.stride == 1 ||
	    other.base != VALUE_NUMBER || other.stride || !other.offset)
		return value_add(a, b);
	return value_add(into_thread_block(moment->routine, other.offset),
			 (struct value){ .stride = thread.stride });
}

struct value operand_address(const struct moment *moment)
{
	const struct x86_memory *memory = &moment->code->memory;
	const struct value *registers = moment->state->registers;
	struct value address;
	switch (memory->addressing) {
	case X86_ADDRESS_IMAGE:
		return operand_global(moment->routine, ELF_VARIABLE,
				      (uint64_t)memory->displacement);
	case X86_ADDRESS_THREAD:
		address = into_thread_block(moment->routine, memory->displacement);
		break;
	case X86_ADDRESS_PLAIN:
		address = memory->base >= 0 && registers[memory->base].base != VALUE_NUMBER
				  ? value_constant(memory->displacement)
				  : operand_constant(moment, memory->displacement);
		break;
	default:
		return VALUE_UNKNOWN;
	}
	if (memory->base >= 0)
		address = operand_add(moment, address, registers[memory->base]);
	if (memory->index >= 0)
		address = value_add(address, value_scale(registers[memory->index], memory->scale));
	return address;
}

static bool returns_raw_memory(const struct die *function)
{
	const struct type *result = type_of_value(function);
	const struct type *pointee = result ? type_of_value(result->die) : NULL;
	return result && result->kind == TYPE_POINTER && (!pointee || type_is_byte(pointee));
}

bool operand_is_raw_word(const struct moment *moment, bool guessed)
{
	const struct x86_memory *memory = &moment->code->memory;
	if (memory->addressing != X86_ADDRESS_PLAIN || memory->index >= 0 || memory->displacement ||
	    memory->width != sizeof(void *) || moment->code->operation != X86_MOVE)
		return false;
	const struct die *raw = NULL, *typed = NULL;
	VEC_FOREACH(each, &moment->block->bindings) {
		const struct location *location = &(*each)->location;
		if (location->kind != LOCATION_VALUE || location->base != memory->base ||
		    location->offset || !moment_is_in(moment, *each))
			continue;
		const struct die *function = die_outside_blocks((*each)->variable->parent);
		if ((*each)->pointee && !type_is_byte((*each)->pointee))
			typed = function, raw = NULL;
		else if (function != typed)
			raw = function;
	}
	/* The allocator's own variable may not be described yet. */
	if (!raw && !typed && guessed) {
		raw = die_outside_blocks(
			debug_info_scope_at(moment->routine->info, moment->code->address));
		raw = returns_raw_memory(raw) ? raw : NULL;
	}
	return die_is(raw, DW_TAG_inlined_subroutine) && die_covers(raw, moment->code->address);
}

int64_t referent_tail_bytes(const struct referent *referent)
{
	struct type *type = referent->type;
	if (!type_is_record(type) || !type->is_open)
		return 0;
	for (int64_t offset = referent->offset; type_is_record(type) && type->member_count;) {
		const struct member *last = &type->members[type->member_count - 1];
		if (!type->is_open || (offset -= last->offset) < 0)
			return 0;
		type = last->type;
	}
	type = type_element(type);
	return type && type->kind == TYPE_SCALAR ? type->size : 0;
}

static bool fits(const struct referent *referent, const struct x86_memory *memory)
{
	/*
	 * Steps that are longer than the elements of an open array lead through what follows it.
	 * One of bytes is there to be read in any width.
	 */
	int64_t tail_bytes = referent_tail_bytes(referent);
	if (tail_bytes > 1 && memory->index >= 0 && memory->scale > tail_bytes)
		return false;
	/* Bytes that are read as something wider are not what their pointer's type says. */
	return type_is_record(referent->type) || memory->width >= SMALLEST_VECTOR_BYTES ||
	       referent->offset + memory->width <= referent->type->size;
}

struct referent operand_referent(const struct moment *moment, struct value address)
{
	struct referent referent = { address };
	/* The end of an array is the start of the next thing, but end[-i] lies before it. */
	if (address.descends)
		address.offset -= (int64_t)address.stride;
	locals_find(moment, address, &referent);
	if (referent.local) {
		struct value start = value_pointer(referent.local->type, referent.local_offset);
		address = value_add(start, (struct value){ .stride = address.stride });
	}
	address = value_past_header(address);
	referent.offset = value_place(address);
	referent.type = referent.offset >= 0 ? address.type : NULL;
	if (referent.type && !fits(&referent, &moment->code->memory))
		referent.type = NULL;
	return referent;
}
