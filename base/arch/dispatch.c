#include "base/arch/dispatch.h"

#include "base/map.h"

enum {
	/* Compilers schedule other work between the guard and the jump, but seldom more. */
	LONGEST_TRAIL = 24,
	CONDITION_BELOW_OR_EQUAL = 6,
	CONDITION_ABOVE = 7,
};

struct dispatch {
	const struct x86_function *function;
	size_t *budget;
	/* The jump, and then backwards the instructions that are sure to have led to it. */
	struct x86_instruction trail[LONGEST_TRAIL];
	size_t length;
};

/* The latest step before trail[from] that writes the register; `length` if there is none. */
static size_t find_writer(const struct dispatch *dispatch, size_t from, int reg)
{
	size_t at = from + 1;
	while (at < dispatch->length && !(dispatch->trail[at].written & x86_bit(reg)))
		at++;
	return at;
}

struct backward_walk {
	VEC(uint64_t) queue;
	struct map seen; /* of addresses */
};

static void backward_walk_clear(struct backward_walk *walk)
{
	vec_free(&walk->queue);
	map_clear(&walk->seen);
}

static struct error *enqueue(struct backward_walk *walk, uint64_t address, size_t *budget)
{
	if (!*budget)
		return NULL;
	--*budget;
	bool added;
	TRY_ALLOC(map_insert(&walk->seen, &address, &added));
	TRY_ALLOC(!added || vec_push(&walk->queue, address));
	return NULL;
}

static struct error *enqueue_predecessors(const struct dispatch *dispatch,
					  struct backward_walk *walk, uint64_t address)
{
	size_t count, back = x86_function_step_back(dispatch->function, address);
	if (back)
		TRY(enqueue(walk, address - back, dispatch->budget));
	const struct x86_jump *jumps = x86_function_jumps_to(dispatch->function, address, &count);
	for (size_t i = 0; i < count; i++)
		TRY(enqueue(walk, jumps[i].source, dispatch->budget));
	return NULL;
}

/*
 * The address that a lea put in the register before trail[from], or 0. A table's address is the
 * same by every way to its jump, so the nearest lea will do.
 */
static struct error *find_constant(const struct dispatch *dispatch, size_t from, int reg,
				   uint64_t *constant)
{
	CLEANUP(backward_walk_clear)
	struct backward_walk walk = { .seen = { sizeof(uint64_t), sizeof(uint64_t) } };
	*constant = 0;
	TRY(enqueue_predecessors(dispatch, &walk, dispatch->trail[from].address));
	for (size_t i = 0; i < walk.queue.count && !*constant; i++) {
		struct x86_instruction step;
		if (!x86_function_decode(dispatch->function, walk.queue.items[i], &step))
			continue;
		if (!(step.written & x86_bit(reg)))
			TRY(enqueue_predecessors(dispatch, &walk, step.address));
		else if (step.operation == X86_LEA && step.memory.addressing == X86_ADDRESS_IMAGE)
			*constant = (uint64_t)step.memory.displacement;
	}
	return NULL;
}

static bool is_move(const struct x86_instruction *step)
{
	return step->operation == X86_MOVE || step->operation == X86_MOVE_SIGNED;
}

/* Whether trail[at] is a branch that let only indices up to some limit pass. */
static bool is_guard(const struct dispatch *dispatch, size_t at)
{
	const struct x86_instruction *step = &dispatch->trail[at];
	bool taken = step->target == dispatch->trail[at - 1].address;
	return step->flow == X86_FLOW_BRANCH &&
	       step->condition == (taken ? CONDITION_BELOW_OR_EQUAL : CONDITION_ABOVE);
}

/* The number of entries, from `cmp $last,index; ja default` before the load; 0 without that. */
static uint32_t find_count(const struct dispatch *dispatch, size_t load)
{
	/* The index is followed back through copies, to the register or variable that is tested. */
	const struct x86_memory *variable = NULL;
	int8_t reg = dispatch->trail[load].memory.index;
	bool guarded = false;
	for (size_t at = load + 1; at < dispatch->length; at++) {
		const struct x86_instruction *step = &dispatch->trail[at];
		bool tests_index =
			variable ? step->memory.reads && x86_same_operand(&step->memory, variable)
				 : step->destination.reg == reg;
		if (guarded && tests_index && step->operation == X86_COMPARE &&
		    step->source.kind == X86_OPERAND_IMMEDIATE)
			return (uint32_t)((uint64_t)step->immediate &
					  (step->destination.bytes == 1 ? UINT8_MAX : UINT32_MAX)) +
			       1;
		guarded = is_guard(dispatch, at) || (guarded && !step->flags_written);
		if (variable || !(step->written & x86_bit(reg)))
			continue;
		if (is_move(step) && step->source.kind == X86_OPERAND_REGISTER)
			reg = step->source.reg;
		else if (is_move(step) && step->memory.reads)
			variable = &step->memory;
		else
			break;
	}
	return 0;
}

static struct error *match_absolute(const struct dispatch *dispatch, size_t load,
				    struct x86_table *table)
{
	const struct x86_memory *memory = &dispatch->trail[load].memory;
	if (memory->addressing != X86_ADDRESS_PLAIN || memory->index == X86_NO_REGISTER ||
	    memory->scale != sizeof(uint64_t) || memory->width != sizeof(uint64_t))
		return NULL;
	uint64_t base = 0;
	if (memory->base != X86_NO_REGISTER)
		TRY(find_constant(dispatch, load, memory->base, &base));
	if (base || memory->base == X86_NO_REGISTER)
		*table = (struct x86_table){ base + (uint64_t)memory->displacement,
					     find_count(dispatch, load) };
	return NULL;
}

/* trail[sum] adds two registers. This tries `distance` as the one loaded from the table. */
static struct error *match_relative(const struct dispatch *dispatch, size_t sum, int distance,
				    int base, struct x86_table *table)
{
	const struct x86_instruction *trail = dispatch->trail;
	size_t load = find_writer(dispatch, sum, distance);
	if (load == dispatch->length || trail[load].operation != X86_MOVE_SIGNED)
		return NULL;
	if (trail[load].source.kind == X86_OPERAND_REGISTER) /* unoptimised: mov, then cltq */
		load = find_writer(dispatch, load, trail[load].source.reg);
	if (load == dispatch->length || !is_move(&trail[load]) ||
	    trail[load].memory.index == X86_NO_REGISTER ||
	    trail[load].memory.width != sizeof(int32_t))
		return NULL;
	*table = (struct x86_table){ .count = find_count(dispatch, load), .is_relative = true };
	return find_constant(dispatch, sum, base, &table->address);
}

struct error *x86_dispatch_find_table(const struct x86_function *function, uint64_t address,
				      size_t *budget, struct x86_table *table)
{
	struct dispatch dispatch = { function, budget, .length = 1 };
	struct x86_instruction *trail = dispatch.trail;
	*table = (struct x86_table){ 0 };
	if (!x86_function_decode(function, address, trail))
		return NULL;
	while (dispatch.length < LONGEST_TRAIL &&
	       x86_function_only_predecessor(function, trail[dispatch.length - 1].address,
					     &trail[dispatch.length]))
		dispatch.length++;
	if (trail->source.kind != X86_OPERAND_REGISTER)
		return match_absolute(&dispatch, 0, table);

	size_t writer = find_writer(&dispatch, 0, trail->source.reg);
	if (writer == dispatch.length)
		return NULL;
	const struct x86_instruction *step = &trail[writer];
	if (step->operation == X86_MOVE)
		return match_absolute(&dispatch, writer, table);
	if (step->operation != X86_ADD && step->operation != X86_LEA)
		return NULL;
	int8_t one = step->operation == X86_LEA ? step->memory.base : step->destination.reg;
	int8_t other = step->operation == X86_LEA ? step->memory.index : step->source.reg;
	if (one == X86_NO_REGISTER || other == X86_NO_REGISTER)
		return NULL;
	TRY(match_relative(&dispatch, writer, one, other, table));
	return table->address ? NULL : match_relative(&dispatch, writer, other, one, table);
}
