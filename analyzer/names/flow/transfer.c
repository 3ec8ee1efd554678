#include "analyzer/names/flow/transfer.h"

#include "analyzer/names/flow/call_types.h"
#include "analyzer/names/flow/linear.h"
#include "analyzer/names/flow/locals.h"
#include "analyzer/names/flow/operand.h"
#include "analyzer/names/flow/stack_top.h"
#include "analyzer/names/types/inside.h"

enum {
	WORD_BYTES = 8
};

struct flow_machine {
	struct moment at;
	struct deduction *deductions;
	struct referent memory; /* of the current instruction */
	struct linear linear;
};

static size_t step_index(const struct flow_machine *machine)
{
	return (size_t)(machine->at.code - machine->at.routine->code.instructions.items);
}

/* As in `payload = (char *)(header + 1)`, but not in `name = all[i].name` or `end = all + n`. */
static bool is_recast(struct value value, const struct type *type)
{
	if (!type || value.base != VALUE_POINTER ||
	    (!value.stride && value.offset < value.type->size))
		return false;
	int64_t size = value.type->size, place = value_place(value);
	return inside_part(value.type, place < 0 ? (value.offset % size + size) % size : place,
			   type) != 0;
}

/* Notes that the value which some load or call made is used as a pointer to `type`. */
static void learn(struct flow_machine *machine, struct value value, struct type *type)
{
	if (is_recast(value, type))
		machine->deductions[step_index(machine)].recast = value.type;
	if (!value.source || !type)
		return;
	struct deduction *maker = &machine->deductions[value.source - 1];
	struct type *known = maker->result;
	if (maker->disputed || (known && (type_is_byte(type) || type_alike(known, type))))
		return;
	if (!known || type_is_byte(known)) {
		maker->result = type;
		return;
	}
	struct type *larger = type->size > known->size ? type : known;
	struct type *smaller = larger == type ? known : type;
	/* A call may have made the larger. A loaded pointer is cast to it on some paths only. */
	bool is_call = routine_step(machine->at.routine, value.source - 1)->flow == X86_FLOW_CALL;
	maker->disputed = inside_part(larger, 0, smaller) != 0;
	maker->result = maker->disputed ? NULL : is_call ? larger : smaller;
}

/* A value that this instruction makes. What an earlier run learnt fills in for a missing type. */
static struct value produce(const struct flow_machine *machine, struct type *pointee)
{
	size_t index = step_index(machine);
	struct value value = value_pointer(pointee, 0);
	if (!pointee || type_is_byte(pointee))
		value = value_refine(value, value_pointer(machine->deductions[index].result, 0));
	value.source = (uint32_t)index + 1;
	return value;
}

static void apply_binding(struct flow_machine *machine, const struct binding *binding)
{
	const struct location *location = &binding->location;
	struct value *value = &machine->at.state->registers[location->base];
	struct type *type = binding->pointee;
	if (location->kind == LOCATION_MEMORY) {
		if (location->offset || location->piece_size || value_is_frame(*value))
			return;
		type = binding->type;
	}
	if (location->base == X86_RSP ||
	    (value_is_frame(*value) && operand_referent(&machine->at, *value).local))
		return;
	if (!location->offset)
		learn(machine, *value, type);
	*value = value_refine(*value, value_pointer(type, -location->offset));
}

static bool is_slot(struct value address)
{
	return value_is_frame(address) && !address.stride;
}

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
	struct value spilled = is_slot(memory->address)
				       ? state_load(machine->at.state, memory->address)
				       : VALUE_UNKNOWN;
	/*
	 * A member that pointed into the frame, such as at a small buffer in its own struct, may
	 * since have been pointed elsewhere by any code that knows the struct.
	 */
	bool may_be_stale = value_is_frame(spilled) && type_is_record(memory->type);
	if (may_be_stale || (value_is_unknown(spilled) && !spilled.source))
		return produce(machine, pointee);
	return value_is_frame(spilled) ? spilled : value_refine(spilled, value_pointer(pointee, 0));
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
		sum.stride = (uint64_t)sum.type->size;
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
static void expose(struct state *state, struct value slot)
{
	struct value old = state_load(state, slot);
	if (old.base != VALUE_POINTER || type_is_record(old.type))
		state_store(state, slot, WORD_BYTES, VALUE_UNKNOWN);
}

/* NULL if several may have been folded into one there, each with a result of its own. */
static const struct die *only_function_at(struct debug_info *info, uint64_t address)
{
	size_t symbols;
	elf_file_aliases_at(debug_info_symbols(info), address, &symbols);
	struct die *found[2];
	return symbols < 2 && debug_info_functions_at(info, address, found, 2) == 1 ? found[0]
										    : NULL;
}

/*
 * The other registers keep their values: if the callee does change one, it is not read again, and
 * compilers make use of those that a callee is known to leave alone.
 */
static void call(struct flow_machine *machine)
{
	const struct routine *routine = machine->at.routine;
	const struct die *callee = routine->callees[step_index(machine)];
	uint64_t target = machine->at.code->target;
	if (!callee && debug_info_unit_at(routine->info, target) == routine->function->unit)
		callee = only_function_at(routine->info, target);
	struct state *state = machine->at.state;
	/* `new Derived` may go straight into a Base *, so that only the constructor has its type.
	 */
	struct value self = state->registers[X86_RDI];
	if (self.source && routine_step(routine, self.source - 1)->flow == X86_FLOW_CALL)
		learn(machine, self, type_constructed_by(callee));
	for (int i = 0; i < X86_REGISTERS; i++)
		if (ABI_ARGUMENTS & x86_bit(i) && is_slot(state->registers[i]))
			expose(state, state->registers[i]);
	state->registers[ABI_RESULT] = produce(machine, returned_pointee(callee));
	state->registers[ABI_SECOND_RESULT] = VALUE_UNKNOWN;
}

static void store(struct flow_machine *machine, struct value value)
{
	const struct referent *memory = &machine->memory;
	int64_t width = machine->at.code->memory.width;
	if (width == WORD_BYTES)
		learn(machine, value, inside_pointee(memory->type, memory->offset));
	if (is_slot(memory->address))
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
		learn(machine, registers[ABI_RESULT], pointee);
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

static enum linkage linkage_of(const struct x86_instruction *code)
{
	if (code->flow == X86_FLOW_CALL || code->flow == X86_FLOW_RETURN)
		return LINKAGE_RETURN_ADDRESS;
	return code->memory.addressing == X86_ADDRESS_STACK &&
			       (code->read | code->written) & ABI_CALLEE_SAVED
		       ? LINKAGE_SAVED_REGISTER
		       : LINKAGE_NONE;
}

static bool leaves_function(const struct routine *routine, const struct x86_instruction *code)
{
	return code->flow == X86_FLOW_CALL ||
	       (code->flow == X86_FLOW_JUMP && !die_covers(routine->function, code->target));
}

static struct amount amount_of(struct value value)
{
	if (value.base != VALUE_NUMBER || ((uint64_t)value.offset | value.stride) > UINT32_MAX)
		return (struct amount){ 0 };
	return (struct amount){ (uint32_t)value.offset, (uint32_t)value.stride };
}

static void record(struct flow_machine *machine)
{
	const struct routine *routine = machine->at.routine;
	const struct x86_instruction *code = machine->at.code;
	const struct referent *memory = &machine->memory;
	struct deduction *deduction = &machine->deductions[step_index(machine)];
	*deduction = (struct deduction){
		code->address,
		.linkage = linkage_of(code),
		.follows_call = step_index(machine) && code[-1].flow == X86_FLOW_CALL,
		.result = deduction->result,
		.disputed = deduction->disputed,
		.returned = deduction->returned,
		.callee = routine->callees[step_index(machine)],
		.target = code->target,
		.recast = deduction->recast,
	};
	if (code->flow == X86_FLOW_CALL) {
		deduction->amounts[0] = amount_of(machine->at.state->registers[X86_RDI]);
		deduction->amounts[1] = amount_of(machine->at.state->registers[X86_RSI]);
	}
	if (routine->is_rust && code->address == routine->code.entry)
		deduction->parameters = call_types_taken(&machine->at);
	if (routine->is_rust && leaves_function(routine, code))
		deduction->arguments = call_types_passed(&machine->at);
	/* A push or a pop of memory makes two accesses, and the sample could be of either. */
	if (!x86_accesses_memory(code) || code->stack_change)
		return;
	deduction->type = memory->type;
	deduction->offset = memory->offset;
	deduction->stride = memory->address.stride;
	if (memory->type && memory->address.base == VALUE_POINTER)
		deduction->skipped_bytes = memory->address.offset - memory->offset;
	if (!memory->type && memory->address.base == VALUE_POINTER && !memory->address.stride &&
	    type_is_record(memory->address.type) && memory->address.offset > 0) {
		deduction->overrun = memory->address.type;
		deduction->offset = memory->address.offset;
	}
	deduction->local = memory->local ? memory->local->variable : NULL;
	deduction->local_offset = memory->address.stride ? -1 : memory->local_offset;
}

void transfer_block(const struct routine *routine, const struct routine_block *block,
		    struct state *state, struct deduction *deductions)
{
	struct flow_machine machine = { { routine, block, .state = state }, deductions };
	linear_start(&machine.linear, state);
	for (size_t i = block->first; i < block->end; i++) {
		machine.at.code = routine_step(routine, i);
		VEC_FOREACH(binding, &block->bindings)
			if ((*binding)->location.base >= 0 && moment_is_in(&machine.at, *binding))
				apply_binding(&machine, *binding);
		machine.memory = operand_referent(&machine.at, operand_address(&machine.at));
		if ((!machine.memory.type || referent_tail_bytes(&machine.memory) == 1) &&
		    !value_is_frame(machine.memory.address))
			try_other_views(&machine);
		if (machine.memory.type && !machine.memory.local &&
		    operand_is_raw_word(&machine.at))
			machine.memory = (struct referent){ VALUE_UNKNOWN };
		record(&machine);
		execute(&machine);
		linear_follow(&machine.linear, machine.at.code, state);
	}
}
