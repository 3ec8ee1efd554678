#include "analyzer/names/flow/inference.h"

#include "analyzer/names/flow/call_types.h"
#include "analyzer/names/types/inside.h"
#include "base/number.h"

/* As in `payload = (char *)(header + 1)`, but not in `name = all[i].name` or `end = all + n`. */
static bool is_recast(struct value value, const struct type *type)
{
	if (!type || value.base != VALUE_POINTER ||
	    (!value.stride && value.offset < value.type->size))
		return false;
	int64_t size = value.type->size, place = value_place(value);
	/* (long *)(header + 1) is seldom meant as the first member of a second header. */
	if (value.offset == size && type_is_record(value.type) && !value.type->is_open)
		return !type_alike(value.type, type);
	return inside_part(value.type, place < 0 ? modulo(value.offset, size) : place, type) != 0;
}

void inference_learn(struct flow_machine *machine, struct value value, struct type *type)
{
	if (is_recast(value, type))
		machine->deductions[inference_step(machine)].recast = value.type;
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
	struct type *larger = inside_part(type, 0, known) == 0 ? type : known;
	struct type *smaller = larger == type ? known : type;
	/* A call may have made the larger. A loaded pointer is cast to it on some paths only. */
	bool is_call = routine_step(machine->at.routine, value.source - 1)->flow == X86_FLOW_CALL;
	maker->disputed = inside_part(larger, 0, smaller) != 0;
	maker->result = maker->disputed ? NULL : is_call ? larger : smaller;
}

struct value inference_produce(const struct flow_machine *machine, struct type *pointee)
{
	size_t index = inference_step(machine);
	struct value value = value_pointer(pointee, 0);
	machine->deductions[index].guessed = !pointee || type_is_byte(pointee);
	if (machine->deductions[index].guessed)
		value = value_refine(value, value_pointer(machine->deductions[index].result, 0));
	value.source = (uint32_t)index + 1;
	return value;
}

static bool is_in_local(const struct flow_machine *machine, struct value address)
{
	return value_is_frame(address) && operand_referent(&machine->at, address).local;
}

void inference_bind(struct flow_machine *machine, const struct binding *binding)
{
	const struct location *location = &binding->location;
	struct value *value = &machine->at.state->registers[location->base];
	struct type *type = binding->pointee;
	if (location->kind == LOCATION_MEMORY) {
		if (location->offset || location->piece_size || value_is_frame(*value))
			return;
		type = binding->type;
	}
	/* An empty class, such as an allocator, shares its address with what is really there. */
	if (location->base == X86_RSP || (type_is_record(type) && !type->member_count) ||
	    is_in_local(machine, *value) ||
	    is_in_local(machine, value_add(*value, value_constant(location->offset))))
		return;
	if (!location->offset)
		inference_learn(machine, *value, type);
	*value = value_refine(*value, value_pointer(type, -location->offset));
	if (value->payload_offset)
		machine->deductions[inference_step(machine)].recast = value->type;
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

static struct size_argument amount_of(struct value value)
{
	if (value.base != VALUE_NUMBER || ((uint64_t)value.offset | value.stride) > UINT32_MAX)
		return (struct size_argument){ 0 };
	return (struct size_argument){ (uint32_t)value.offset, (uint32_t)value.stride };
}

/* As in ((struct pair *)(header + 1))[i], whose steps fit nothing in a header. */
static bool steps_past_header(const struct referent *memory)
{
	const struct value *address = &memory->address;
	return !memory->type && address->base == VALUE_POINTER && type_is_record(address->type) &&
	       address->stride > 1 && address->offset >= address->type->size;
}

void inference_deduce(struct flow_machine *machine)
{
	const struct routine *routine = machine->at.routine;
	const struct x86_instruction *code = machine->at.code;
	const struct referent *memory = &machine->memory;
	struct deduction *deduction = &machine->deductions[inference_step(machine)];
	*deduction = (struct deduction){
		code->address,
		.linkage = linkage_of(code),
		.follows_call = inference_step(machine) && code[-1].flow == X86_FLOW_CALL,
		.result = deduction->result,
		.disputed = deduction->disputed,
		.returned = deduction->returned,
		.callee = routine->callees[inference_step(machine)],
		.target = code->target,
		.recast = deduction->recast,
	};
	if (code->flow == X86_FLOW_CALL) {
		deduction->amounts[0] = amount_of(machine->at.state->registers[X86_RDI]);
		deduction->amounts[1] = amount_of(machine->at.state->registers[X86_RSI]);
	}
	if (routine->is_rust && code->address == routine->code.entry)
		deduction->parameters = call_types_taken(&machine->at);
	if (routine->is_rust && routine_is_left_by(routine, code))
		deduction->arguments = call_types_passed(&machine->at);
	/* A push or a pop of memory makes two accesses, and the sample could be of either. */
	if (!x86_accesses_memory(code) || code->stack_change)
		return;
	deduction->width = code->memory.width;
	deduction->number = code->memory.number;
	deduction->likely_number = code->memory.likely_number;
	deduction->type = memory->type;
	deduction->offset = memory->offset;
	deduction->stride = memory->address.stride;
	if (memory->address.payload_offset || steps_past_header(memory))
		deduction->recast = memory->address.type;
	struct value pointer = value_past_header(memory->address);
	if (memory->type && pointer.base == VALUE_POINTER)
		deduction->skipped_bytes = pointer.offset - memory->offset;
	if (!memory->type && memory->address.base == VALUE_POINTER && !memory->address.stride &&
	    type_is_record(memory->address.type) && memory->address.offset > 0) {
		deduction->overrun = memory->address.type;
		deduction->offset = memory->address.offset;
	}
	deduction->local = memory->local ? memory->local->variable : NULL;
	deduction->local_offset = memory->address.stride ? -1 : memory->local_offset;
}
