#include "collector/recover/leaf_arguments.h"

#include "base/arch/machine.h"

enum {
	MOST_COPIES = 16,
	LARGEST_FUNCTION_BYTES = 4096,
};

/* The low `bytes` of a register as it was on entry; nothing if `bytes` is 0. */
struct entry_register {
	int8_t reg;
	uint8_t bytes;
};

struct scan {
	struct entry_register registers[X86_REGISTERS];
	struct copy {
		uint64_t made_at;
		int64_t displacement; /* from rbp */
		struct entry_register origin;
	} copies[MOST_COPIES];
	size_t count;
	int64_t lowest_exposed; /* a pointer or an index may reach the frame from here up */
	uint16_t clobbered;
	bool has_frame;
};

static bool is_variable(const struct x86_memory *memory)
{
	return memory->addressing == X86_ADDRESS_PLAIN && memory->base == ABI_FRAME_POINTER &&
	       memory->index == X86_NO_REGISTER && memory->displacement < 0;
}

static bool reads_variable(const struct x86_instruction *step)
{
	return step->source.kind == X86_OPERAND_MEMORY && step->memory.reads &&
	       !step->memory.writes && is_variable(&step->memory);
}

static struct entry_register origin_of_source(const struct scan *scan,
					      const struct x86_instruction *step)
{
	struct entry_register origin = { 0 };
	if (step->source.kind == X86_OPERAND_REGISTER)
		origin = scan->registers[step->source.reg];
	for (size_t i = 0; i < scan->count && reads_variable(step); i++)
		if (scan->copies[i].displacement == step->memory.displacement &&
		    scan->copies[i].made_at < step->address)
			origin = scan->copies[i].origin;
	origin.bytes = origin.bytes >= step->source.bytes ? step->source.bytes : 0;
	return origin;
}

static void note_frame_use(struct scan *scan, const struct x86_instruction *step)
{
	const struct x86_memory *memory = &step->memory;
	if (memory->base != ABI_FRAME_POINTER || memory->addressing != X86_ADDRESS_PLAIN)
		return;
	if ((step->operation == X86_LEA || memory->index != X86_NO_REGISTER) &&
	    memory->displacement < scan->lowest_exposed)
		scan->lowest_exposed = memory->displacement;
	for (struct copy *copy = scan->copies; copy < scan->copies + scan->count; copy++)
		if (memory->writes && copy->displacement < memory->displacement + memory->width &&
		    memory->displacement < copy->displacement + copy->origin.bytes)
			copy->origin.bytes = 0;
}

/* Whether it reaches the frame in a way that note_frame_use cannot follow, or moves the frame. */
static bool is_beyond_us(const struct x86_instruction *step)
{
	if (step->memory.addressing == X86_ADDRESS_STACK)
		return step->operation == X86_MOVE && step->source.reg == ABI_FRAME_POINTER;
	uint16_t pointers = x86_bit(ABI_STACK_POINTER) | x86_bit(ABI_FRAME_POINTER);
	return (step->written & x86_bit(ABI_FRAME_POINTER)) ||
	       (x86_bit(step->source.reg) & pointers) || (x86_bit(step->memory.index) & pointers) ||
	       (step->memory.addressing && step->memory.base == ABI_STACK_POINTER) ||
	       step->flow == X86_FLOW_CALL || step->flow == X86_FLOW_KERNEL;
}

/* Copies are followed only through the code that runs first, and once. */
static void follow_copy(struct scan *scan, const struct x86_instruction *step,
			struct entry_register moved)
{
	if (step->operation != X86_MOVE || !moved.bytes)
		return;
	if (step->destination.kind == X86_OPERAND_REGISTER)
		scan->registers[step->destination.reg] = moved;
	else if (scan->has_frame && is_variable(&step->memory) && scan->count < MOST_COPIES &&
		 step->memory.width == moved.bytes)
		scan->copies[scan->count++] =
			(struct copy){ step->address, step->memory.displacement, moved };
}

static bool scan_function(const struct x86_function *function, struct scan *scan)
{
	const struct x86_piece *piece = function->pieces.items;
	for (int reg = 0; reg < X86_REGISTERS; reg++)
		scan->registers[reg] = (struct entry_register){ (int8_t)reg, 8 };
	bool runs_once = true;
	struct x86_instruction step;
	for (uint64_t at = piece->address; at < piece->address + piece->size; at += step.length) {
		if (!x86_function_decode(function, at, &step))
			return false;
		size_t jumps;
		x86_function_jumps_to(function, at, &jumps);
		runs_once &= !jumps && step.flow == X86_FLOW_NEXT;
		if (scan->has_frame ? is_beyond_us(&step) : !runs_once)
			return false;
		struct entry_register moved = origin_of_source(scan, &step);
		note_frame_use(scan, &step);
		uint16_t clobbered = x86_clobbered(&step);
		scan->clobbered |= clobbered;
		for (int reg = 0; reg < X86_REGISTERS; reg++)
			if (clobbered & x86_bit(reg))
				scan->registers[reg].bytes = 0;
		if (runs_once)
			follow_copy(scan, &step, moved);
		scan->has_frame |= step.operation == X86_MOVE &&
				   step.source.reg == ABI_STACK_POINTER &&
				   step.destination.reg == ABI_FRAME_POINTER;
	}
	return true;
}

void leaf_arguments_substitute(const struct x86_function *function, struct x86_instruction *steps,
			       size_t count)
{
	bool is_wanted = false;
	for (size_t i = 0; i < count; i++)
		is_wanted |= reads_variable(&steps[i]);
	struct scan scan = { 0 };
	if (!is_wanted || function->pieces.count != 1 ||
	    function->pieces.items->size > LARGEST_FUNCTION_BYTES ||
	    !scan_function(function, &scan))
		return;
	for (struct x86_instruction *step = steps; step < steps + count; step++) {
		struct entry_register origin = origin_of_source(&scan, step);
		if (!reads_variable(step) || !origin.bytes ||
		    (scan.clobbered & x86_bit(origin.reg)) ||
		    step->memory.displacement + origin.bytes > scan.lowest_exposed)
			continue;
		step->source =
			(struct x86_operand){ X86_OPERAND_REGISTER, origin.reg, origin.bytes };
		step->read |= x86_bit(origin.reg);
		step->memory =
			(struct x86_memory){ .base = X86_NO_REGISTER, .index = X86_NO_REGISTER };
	}
}
