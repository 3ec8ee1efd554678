#include "analyzer/names/flow/transfer.h"

#include "analyzer/names/flow/inference.h"
#include "analyzer/names/flow/locals.h"
#include "analyzer/names/flow/stack_top.h"
#include "analyzer/names/types/inside.h"
#include "base/elf/demangle.h"

static bool is_thread_pointer(const struct x86_memory *memory)
{
	return memory->addressing == X86_ADDRESS_THREAD && memory->base < 0 && memory->index < 0 &&
	       !memory->displacement;
}

static struct value load(struct flow_machine *machine)
{
	const struct referent *memory = &machine->memory;
	if (machine->at.code->memory.width != WORD_BYTES)
		return VALUE_UNKNOWN;
	if (is_thread_pointer(&machine->at.code->memory))
		return (struct value){ VALUE_THREAD };
	struct type *pointee = inside_pointee(memory->type, memory->offset);
	struct value spilled = value_is_slot(memory->address)
				       ? state_load(machine->at.state, memory->address)
				       : VALUE_UNKNOWN;
	/*
	 * A member that pointed into the frame, such as at a small buffer in its own struct, may
	 * since have been pointed elsewhere by any code that knows the struct.
	 */
	bool may_be_stale = value_is_frame(spilled) && type_is_record(memory->type);
	if (value_is_frame(spilled) && !may_be_stale)
		return spilled;
	struct value value = may_be_stale || (value_is_unknown(spilled) && !spilled.source)
				     ? inference_produce(machine, pointee)
				     : value_refine(spilled, value_pointer(pointee, 0));
	if (spilled.root.kind)
		value.root = spilled.root;
	else if (value.stride || value.base != VALUE_NUMBER)
		value.root = (struct root){ .index = (uint32_t)inference_step(machine), ROOT_LOAD };
	return value;
}

static struct value read_operand(struct flow_machine *machine, const struct x86_operand *operand)
{
	switch (operand->kind) {
	case X86_OPERAND_REGISTER:
		return operand->bytes >= sizeof(uint32_t)
			       ? machine->at.state->registers[operand->reg]
			       : VALUE_UNKNOWN;
	case X86_OPERAND_IMMEDIATE:
		return operand_constant(&machine->at, machine->at.code->immediate);
	case X86_OPERAND_MEMORY:
		return load(machine);
	default:
		return VALUE_UNKNOWN;
	}
}

/* A pointer that moves on by whole objects is in an array of them. */
static struct value advance(const struct moment *moment, struct value value, struct value step)
{
	struct value sum = operand_add(moment, value, step);
	if (sum.base == VALUE_POINTER && !sum.stride && step.base == VALUE_NUMBER &&
	    step.offset > 0 && step.offset % sum.type->size == 0 && !sum.type->is_open)
		sum.stride = (uint64_t)(sum.payload_offset ? step.offset : sum.type->size);
	return sum;
}

/* On a number and a constant, lea is merely an addition. */
static struct value effective_address(const struct flow_machine *machine)
{
	const struct x86_memory *memory = &machine->at.code->memory;
	struct value address = machine->memory.address;
	if (address.base != VALUE_NUMBER || memory->addressing != X86_ADDRESS_PLAIN ||
	    memory->base < 0 || memory->index >= 0)
		return address;
	return value_add(machine->at.state->registers[memory->base],
			 value_constant(memory->displacement));
}

/* What the instruction leaves in its destination. */
static struct value compute(struct flow_machine *machine)
{
	const struct x86_instruction *code = machine->at.code;
	struct value source = read_operand(machine, &code->source);
	struct value old = read_operand(machine, &code->destination);
	bool by_constant = code->source.kind == X86_OPERAND_IMMEDIATE;
	bool with_itself = code->source.reg >= 0 && code->source.reg == code->destination.reg;
	switch (code->operation) {
	case X86_MOVE:
	case X86_MOVE_SIGNED:
	case X86_EXCHANGE:
		return source;
	case X86_MOVE_IF:
		locals_keep_apart(&machine->at, &old, source);
		value_join(&old, source);
		return old;
	case X86_LEA:
		return effective_address(machine);
	case X86_ADD:
		return with_itself ? value_scale(old, 2) : advance(&machine->at, old, source);
	case X86_SUBTRACT:
		return with_itself ? value_constant(0) : value_subtract(old, source);
	case X86_XOR:
		return with_itself ? value_constant(0) : VALUE_UNKNOWN;
	case X86_MULTIPLY:
		return value_scale(source, code->immediate);
	case X86_SHIFT_LEFT:
		return by_constant && code->immediate >= 0 && code->immediate < 32
			       ? value_scale(old, INT64_C(1) << code->immediate)
			       : VALUE_UNKNOWN;
	case X86_AND:
		if (code->destination.reg == X86_RSP)
			return (struct value){ VALUE_ALIGNED_FRAME };
		return value_mask(old, by_constant ? code->immediate : -1);
	default:
		return VALUE_UNKNOWN;
	}
}

static struct type *returned_pointee(const struct die *function)
{
	const struct type *type = type_of_value(function);
	return type && type->size == WORD_BYTES ? inside_pointee(type, 0) : NULL;
}

/* A callee may overwrite a variable whose address it is given, though a char * stays a char *. */
static void expose(struct state *state, struct value slot, struct root root)
{
	struct value value = state_load(state, slot);
	if (value.base != VALUE_POINTER || type_is_record(value.type))
		value = VALUE_UNKNOWN;
	value.root = root;
	state_store(state, slot, WORD_BYTES, value);
}

static struct root made_by_call(const struct flow_machine *machine, int reg)
{
	return (struct root){ .index = (uint32_t)inference_step(machine), ROOT_CALL, (int8_t)reg };
}

/* NULL if several may have been folded into one there, each with a result of its own. */
static const struct die *only_function_at(struct debug_info *info, uint64_t address)
{
	size_t count;
	const struct elf_symbol *aliases =
		elf_file_aliases_at(debug_info_symbols(info), address, &count);
	for (size_t i = 1; i < count; i++)
		if (!symbols_are_one_function(aliases[0].name, aliases[i].name))
			return NULL;
	struct die *found[2];
	return debug_info_functions_at(info, address, found, 2) == 1 ? found[0] : NULL;
}

/*
 * The other registers keep their values: if the callee does change one, it is not read again, and
 * compilers make use of those that a callee is known to leave alone.
 */
static void call(struct flow_machine *machine)
{
	const struct routine *routine = machine->at.routine;
	const struct die *callee = routine->callees[inference_step(machine)];
	uint64_t target = machine->at.code->target;
	if (!callee && debug_info_unit_at(routine->info, target) == routine->function->unit)
		callee = only_function_at(routine->info, target);
	struct state *state = machine->at.state;
	/* `new Derived` may go straight into a Base *, so only the constructor has its type. */
	struct value self = state->registers[X86_RDI];
	if (self.source && routine_step(routine, self.source - 1)->flow == X86_FLOW_CALL)
		inference_learn(machine, self, type_constructed_by(callee));
	for (int i = 0; i < X86_REGISTERS; i++)
		if (ABI_ARGUMENTS & x86_bit(i) && value_is_slot(state->registers[i]))
			expose(state, state->registers[i], made_by_call(machine, i));
	/*
	 * Rust calls the functions that never return through the GOT, so paths seem to go on after
	 * them. A null in the registers that such a call destroys gives way to any other path's
	 * value.
	 */
	if (routine->is_rust && machine->at.code->memory.addressing == X86_ADDRESS_IMAGE)
		for (int i = 0; i < X86_REGISTERS; i++)
			if (ABI_CALLER_SAVED & x86_bit(i))
				state->registers[i] = value_constant(0);
	state->registers[ABI_RESULT] = inference_produce(machine, returned_pointee(callee));
	state->registers[ABI_RESULT].root = made_by_call(machine, ABI_RESULT);
	state->registers[ABI_SECOND_RESULT] = VALUE_UNKNOWN;
	state->registers[ABI_SECOND_RESULT].root = made_by_call(machine, ROOT_SECOND_RESULT);
}

static void store(struct flow_machine *machine, struct value value)
{
	const struct referent *memory = &machine->memory;
	int64_t width = machine->at.code->memory.width;
	if (width == WORD_BYTES)
		inference_learn(machine, value, inside_pointee(memory->type, memory->offset));
	if (value_is_slot(memory->address))
		state_store(machine->at.state, memory->address, width, value);
}

static void execute(struct flow_machine *machine)
{
	const struct x86_instruction *code = machine->at.code;
	struct value *registers = machine->at.state->registers;
	if (code->flow == X86_FLOW_CALL) {
		call(machine);
		return;
	}
	if (code->flow == X86_FLOW_RETURN && registers[ABI_RESULT].source) {
		struct type *pointee = returned_pointee(machine->at.routine->function);
		machine->deductions[registers[ABI_RESULT].source - 1].returned = true;
		inference_learn(machine, registers[ABI_RESULT], pointee);
	}

	struct value result = compute(machine), stack = registers[X86_RSP];
	if (code->memory.writes)
		store(machine,
		      code->destination.kind == X86_OPERAND_MEMORY ? result : VALUE_UNKNOWN);
	for (int i = 0; i < X86_REGISTERS; i++)
		if (code->written & x86_bit(i))
			registers[i] = VALUE_UNKNOWN;
	if (code->written & x86_bit(code->destination.reg) &&
	    code->destination.bytes >= sizeof(uint32_t))
		registers[code->destination.reg] = result;
	if (code->stack_change)
		registers[X86_RSP] = value_add(stack, value_constant(code->stack_change));
	stack_top_follow(&machine->at, stack);
}

/*
 * A register has one type here, but a header and the object after it can share one, and a variable
 * can be in a copy of the register that the instruction uses.
 */
static void try_other_views(struct flow_machine *machine)
{
	const struct x86_memory *operand = &machine->at.code->memory;
	if (operand->addressing != X86_ADDRESS_PLAIN || operand->base < 0 || operand->index >= 0 ||
	    !x86_accesses_memory(machine->at.code))
		return;
	VEC_FOREACH(each, &machine->at.block->bindings) {
		const struct location *location = &(*each)->location;
		int64_t difference;
		if (!(*each)->pointee || !moment_is_in(&machine->at, *each) ||
		    !linear_difference(&machine->linear, operand->base, location->base,
				       &difference))
			continue;
		int64_t offset = operand->displacement + difference - location->offset;
		struct referent view =
			operand_referent(&machine->at, value_pointer((*each)->pointee, offset));
		if (type_is_record(view.type) &&
		    (!machine->memory.type || !referent_tail_bytes(&view)))
			machine->memory = view;
	}
}

static bool has_guessed_base(const struct flow_machine *machine)
{
	int base = (int)machine->at.code->memory.base;
	uint32_t source = base >= 0 ? machine->at.state->registers[base].source : 0;
	return source && machine->deductions[source - 1].guessed;
}

void transfer_block(const struct routine *routine, const struct routine_block *block,
		    struct state *state, struct deduction *deductions, struct block_trail *trail)
{
	if (block->first == block->end)
		return;
	struct flow_machine machine = {
		{ routine, block, routine_step(routine, block->first), state }, deductions
	};
	struct tracker tracker;
	tracker_start(&tracker, &machine.at, trail);
	linear_start(&machine.linear, state);
	for (size_t i = block->first; i < block->end; i++) {
		machine.at.code = routine_step(routine, i);
		VEC_FOREACH(binding, &block->bindings) {
			if (!moment_is_in(&machine.at, *binding))
				continue;
			if ((*binding)->location.base >= 0)
				inference_bind(&machine, *binding);
			tracker_bind(&tracker, &machine.at, *binding);
		}
		struct value address = operand_address(&machine.at);
		machine.memory = operand_referent(&machine.at, address);
		if ((!machine.memory.type || referent_tail_bytes(&machine.memory) == 1) &&
		    !value_is_frame(machine.memory.address))
			try_other_views(&machine);
		if (machine.memory.type && !machine.memory.local &&
		    operand_is_raw_word(&machine.at, has_guessed_base(&machine)))
			machine.memory = (struct referent){ VALUE_UNKNOWN };
		inference_deduce(&machine);
		deductions[i].lvalue = tracker_lvalue(&machine.at, address);
		tracker_step(&tracker, &machine.at, address);
		execute(&machine);
		vector_words_follow(&tracker.vectors, machine.at.code, state, address);
		linear_follow(&machine.linear, machine.at.code, state);
	}
}
