#include "collector/recover/spin_wait.h"

#include "collector/recover/lap_flow.h"

/* The step that is charged, or the lap's length if none can be. */
static size_t choose_poll(const struct spin_loop *loop, uint64_t turn)
{
	uint64_t polls = loop->polls;
	if (!polls)
		return loop->lap.count;
	for (turn %= (uint64_t)__builtin_popcountll(polls); turn; turn--)
		polls &= polls - 1;
	return (size_t)__builtin_ctzll(polls);
}

/* A pointer that the loop loads in each lap, as it is by now. */
static struct x86_value pointer_by_now(const struct snapshot *snapshot,
				       const struct x86_memory *memory, struct x86_value address)
{
	uint64_t pointer;
	if (memory->width != sizeof(pointer) || !x86_is_known(address))
		return X86_UNKNOWN;
	if (lap_flow_is_in_frame(memory))
		return memory->base == ABI_FRAME_POINTER
			       ? snapshot_read_later(snapshot, memory->displacement)
			       : X86_UNKNOWN;
	return code_read_process(snapshot->place, address.bits, &pointer, sizeof(pointer)) ==
			       sizeof(pointer)
		       ? x86_known(pointer)
		       : X86_UNKNOWN;
}

/* The lap, run on from the sample. */
struct lap_run {
	const struct spin_loop *loop;
	const struct snapshot *snapshot;
	bool reads_process;
	size_t next;
	struct x86_state state;
	struct x86_value stored[LAP_FLOW_MOST_STEPS]; /* by each step so far */
};

static struct x86_value next_address(const struct lap_run *run)
{
	return x86_address(&run->loop->lap.items[run->next], &run->snapshot->bases, &run->state,
			   &run->state);
}

static struct x86_value next_load(const struct lap_run *run)
{
	const struct x86_instruction *steps = run->loop->lap.items;
	const struct x86_memory *memory = &steps[run->next].memory;
	if (!memory->reads || run->loop->polls >> run->next & 1)
		return X86_UNKNOWN;
	for (size_t i = run->next; i-- > 0;)
		if (steps[i].memory.writes && x86_same_operand(&steps[i].memory, memory))
			return run->stored[i];
	struct x86_value value =
		snapshot_read_stack(run->snapshot, next_address(run), memory->width);
	return value.known || !run->reads_process
		       ? value
		       : pointer_by_now(run->snapshot, memory, next_address(run));
}

static void run_step(struct lap_run *run)
{
	const struct x86_instruction *step = &run->loop->lap.items[run->next];
	if (step->operation == X86_MOVE && step->source.kind == X86_OPERAND_REGISTER)
		run->stored[run->next] = run->state.registers[step->source.reg];
	x86_execute(step, &run->snapshot->bases, next_load(run), &run->state);
	run->next++;
}

static struct x86_value address_at(const struct spin_loop *loop, const struct snapshot *snapshot,
				   size_t step, bool reads_process)
{
	struct lap_run run = { loop, snapshot, reads_process, .state = snapshot->state };
	while (run.next < step)
		run_step(&run);
	return next_address(&run);
}

/* Whether what was just read leads out of the loop, as when a lock is free at the first try. */
static bool may_be_over(const struct spin_loop *loop, const struct snapshot *snapshot)
{
	bool claims = false;
	VEC_FOREACH(step, &loop->lap)
		claims |= step->locked;
	for (struct lap_run run = { loop, snapshot, .state = snapshot->state };
	     run.next < loop->lap.count; run_step(&run)) {
		const struct x86_instruction *step = &loop->lap.items[run.next];
		uint64_t next = loop->lap.items[(run.next + 1) % loop->lap.count].address;
		if (step->flow != X86_FLOW_BRANCH || !(loop->exits >> run.next & 1))
			continue;
		if (!x86_may_lead_to(step, run.state.flags, next))
			return true;
		/* A claim is slow even if it succeeds, so only one that is seen to fail counts. */
		if (claims)
			return !x86_test_condition(step, run.state.flags, &(bool){ false });
	}
	return false;
}

static bool has_own_poll(const struct spin_loop *loop, const struct replay_outcome *outcome)
{
	for (size_t i = 0; outcome->has_access && i < loop->lap.count; i++)
		if (loop->polls >> i & 1 &&
		    loop->lap.items[i].address == outcome->instruction.address)
			return x86_is_known(outcome->address);
	return false;
}

void spin_wait_charge(const struct spin_loop *loop, const struct snapshot *snapshot, uint64_t turn,
		      struct replay_outcome *outcome)
{
	if (outcome->part != PART_SPIN && may_be_over(loop, snapshot))
		return;
	outcome->part = PART_SPIN;
	size_t poll = choose_poll(loop, turn);
	if (poll == loop->lap.count || has_own_poll(loop, outcome))
		return;
	*outcome = (struct replay_outcome){
		.part = PART_SPIN,
		.has_access = true,
		.is_located = true,
		.instruction = loop->lap.items[poll],
		.address = address_at(loop, snapshot, poll, false),
	};
	if (!x86_is_known(outcome->address))
		outcome->nearby = address_at(loop, snapshot, poll, true);
}
