#include "collector/recover/spin_loop.h"

#include "collector/recover/lap_flow.h"

enum {
	MOST_VISITS = 128,
};

/* What a way through the code has met so far. Each combination is followed separately. */
enum {
	MET_PAUSE = 1 << 0,
	MET_LOAD = 1 << 1, /* from outside the frame */
};

struct lap_visit {
	struct x86_instruction step;
	unsigned met; /* this step included */
	int parent;   /* -1 for the first */
};

struct lap_search {
	const struct x86_function *function;
	bool after_pause; /* the thread is known to wait */
	struct lap_visit visits[MOST_VISITS];
	int count;
};

/* Whether a loop that only waits can have this instruction. */
static bool is_idle(const struct x86_instruction *step)
{
	if (step->synchronising || step->operation == X86_NOP)
		return true;
	if (step->memory.writes)
		return !step->locked && lap_flow_is_in_frame(&step->memory);
	return step->quick && (step->written || step->flags_written || step->flow != X86_FLOW_NEXT);
}

/* A loop that pauses may also read a clock or count its laps, but other stores would be work. */
static bool may_accompany_pause(const struct x86_instruction *step)
{
	return !step->memory.writes || (step->operation == X86_ADD && !step->locked &&
					step->source.kind == X86_OPERAND_IMMEDIATE);
}

static bool is_counting(const struct x86_instruction *step)
{
	return (step->operation == X86_ADD || step->operation == X86_SUBTRACT) &&
	       step->source.kind == X86_OPERAND_IMMEDIATE && !x86_accesses_memory(step);
}

/* Whether all that the lap does serves its tests. */
static bool does_nothing_else(const instruction_list *lap, const struct lap_flow *flow)
{
	if (!flow->polls || flow->retries || (flow->reads & ~(flow->tested | flow->pointers)) ||
	    __builtin_popcountll(flow->changes) > 1)
		return false;
	for (size_t i = 0; i < lap->count; i++) {
		const struct x86_instruction *step = &lap->items[i];
		if (!is_idle(step) || (flow->changes >> i & 1 && !is_counting(step)))
			return false;
	}
	return true;
}

/* A locked access that nothing tests releases a lock, or updates data. */
static bool locks_only_to_poll(const instruction_list *lap, const struct lap_flow *flow)
{
	for (size_t i = 0; i < lap->count; i++)
		if (lap->items[i].locked && !(flow->polls >> i & 1))
			return false;
	return true;
}

/* Keeps the lap that ends with visit `last` if it spins. */
static struct error *try_lap(const struct lap_search *search, int last, struct spin_loop *loop)
{
	AUTO_VEC instruction_list lap = { 0 };
	for (int at = last; at >= 0; at = search->visits[at].parent)
		TRY_ALLOC(vec_insert(&lap, 0, search->visits[at].step));
	if (lap.count > LAP_FLOW_MOST_STEPS)
		return NULL;
	struct lap_flow flow = lap_flow_follow(&lap);
	bool pauses = search->visits[last].met & MET_PAUSE;
	/* Ordinary code is full of short cuts through several tests that never all hold. */
	if (!pauses && __builtin_popcountll(flow.tests) > 1)
		return NULL;
	if (!locks_only_to_poll(&lap, &flow) ||
	    !((pauses && search->after_pause) || does_nothing_else(&lap, &flow)))
		return NULL;
	spin_loop_clear(loop);
	*loop = (struct spin_loop){ .lap = lap,
				    .polls = flow.polls,
				    .exits = pauses ? flow.tests : UINT64_MAX,
				    .is_doubtful = !pauses && flow.changes };
	lap = (instruction_list){ 0 };
	return NULL;
}

static void visit(struct lap_search *search, uint64_t address, int parent)
{
	if (search->count == MOST_VISITS)
		return;
	struct lap_visit *next = &search->visits[search->count];
	const struct x86_instruction *step = &next->step;
	if (!x86_function_decode(search->function, address, &next->step) ||
	    step->flow > X86_FLOW_JUMP ||
	    !(is_idle(step) || (search->after_pause && may_accompany_pause(step))))
		return;
	next->parent = parent;
	next->met = (parent < 0 ? 0 : search->visits[parent].met) |
		    (step->synchronising == X86_PAUSES ? MET_PAUSE : 0) |
		    (step->memory.reads && !lap_flow_is_in_frame(&step->memory) ? MET_LOAD : 0);
	for (int i = 0; i < search->count; i++)
		if (search->visits[i].step.address == address && search->visits[i].met == next->met)
			return;
	search->count++;
}

static bool comes_from_pause(const path_list *paths)
{
	VEC_FOREACH(path, paths)
		if (path->kind == PATH_NO_ACCESS &&
		    path->steps.items[path->access].synchronising == X86_PAUSES)
			return true;
	return false;
}

/* The shortest lap may only count pauses, so the search goes on until one has a variable. */
struct error *spin_loop_find(const struct x86_function *function, uint64_t address,
			     const path_list *paths, struct spin_loop *loop)
{
	struct lap_search search;
	search.function = function;
	search.after_pause = comes_from_pause(paths);
	search.count = 0;
	visit(&search, address, -1);
	for (int at = 0; at < search.count && !loop->polls; at++) {
		const struct x86_instruction *step = &search.visits[at].step;
		const uint64_t ways[] = { x86_flow_runs_on(step->flow) ? x86_next_address(step) : 0,
					  step->target };
		for (size_t i = 0; i < 2; i++) {
			if (ways[i] == address)
				TRY(try_lap(&search, at, loop));
			else if (ways[i])
				visit(&search, ways[i], at);
		}
	}
	return NULL;
}

void spin_loop_clear(struct spin_loop *loop)
{
	vec_free(&loop->lap);
	*loop = (struct spin_loop){ 0 };
}

bool spin_loop_holds(const struct spin_loop *loop, const struct path *path)
{
	size_t length = path->steps.count - path->access, lap = loop->lap.count;
	if (!lap || (path->kind != PATH_ACCESS && path->kind != PATH_NO_ACCESS))
		return false;
	for (size_t back = 0; back < length; back++)
		if (path->steps.items[path->steps.count - 1 - back].address !=
		    loop->lap.items[lap - 1 - back % lap].address)
			return false;
	return true;
}
