#include "collector/recover/decoder.h"

#include <linux/hw_breakpoint.h>

#include "base/number.h"
#include "collector/recover/consensus.h"

struct decoder {
	struct instruction_cache cache;
	struct word_cache words;
	uint64_t timer_samples;
	int32_t steps[X86_REGISTERS];
};

struct error *decoder_create(struct decoder **decoder)
{
	TRY_ALLOC(*decoder = calloc(1, sizeof(**decoder)));
	instruction_cache_init(&(*decoder)->cache);
	return NULL;
}

void decoder_free(struct decoder *decoder)
{
	if (decoder)
		instruction_cache_clear(&decoder->cache);
	free(decoder);
}

static void describe_instruction(const struct x86_instruction *instruction, bool writes_back,
				 uint64_t bias, struct decoded_access *access)
{
	const struct x86_memory *memory = &instruction->memory;
	*access = (struct decoded_access){
		.found = true,
		.ip = instruction->address + bias,
		.op = !memory->writes ? OP_LOAD
		      : memory->reads ? OP_UPDATE
				      : OP_STORE,
		.width = memory->width,
		.writes_back = writes_back,
		.locked = instruction->locked,
		.prefetches = instruction->prefetches,
		.is_call = instruction->flow == X86_FLOW_CALL,
	};
}

static void describe(const struct replay_outcome *outcome, uint64_t bias,
		     struct decoded_access *access)
{
	describe_instruction(&outcome->instruction, outcome->writes_back, bias, access);
	access->found = outcome->is_located;
	if (!access->found)
		access->ip = 0;
}

static void set_address(const struct snapshot *snapshot, struct decoded_access *access,
			struct x86_value address, enum addr_quality quality)
{
	if (x86_is_known(address) && (is_user_address(address.bits) ||
				      (snapshot->place->copy && is_kernel_address(address.bits)))) {
		access->addr = address.bits;
		access->quality = quality;
	}
}

static struct replay_outcome outcome_at(const struct cached_instruction *cached)
{
	return (struct replay_outcome){
		.has_access = cached->is_decoded && x86_accesses_memory(&cached->instruction),
		.is_located = true,
		.writes_back = cached->writes_back,
		.instruction = cached->instruction,
	};
}

/* Turns a movs or cmps from the string that `memory` describes to its other one. */
static void switch_string(struct replay_outcome *outcome, const struct x86_state *state)
{
	struct x86_memory *memory = &outcome->instruction.memory;
	int other = memory->base == X86_RDI ? X86_RSI : X86_RDI;
	struct x86_value apart =
		x86_subtract(state->registers[other], state->registers[memory->base]);
	outcome->address = x86_add(outcome->address, apart);
	memory->base = (int8_t)other;
	memory->reads = true;
	memory->writes = false;
}

/* An interrupt stops a `rep` instruction midway, so there the sampled IP is the access itself. */
static bool is_repeating(const struct cached_instruction *cached, const struct x86_state *state,
			 struct replay_outcome *outcome)
{
	const struct x86_instruction *instruction = &cached->instruction;
	if (!cached->is_decoded || !instruction->repeated ||
	    instruction->memory.addressing != X86_ADDRESS_STRING || !state->registers[X86_RCX].bits)
		return false;
	*outcome = outcome_at(cached);
	outcome->part = PART_DATA;
	outcome->address = state->registers[instruction->memory.base];
	return true;
}

static void recover_timer(const struct cached_instruction *cached, const struct snapshot *snapshot,
			  uint64_t coin, struct decoded_access *access)
{
	struct replay_outcome outcome;
	size_t ways = 0;
	if (!is_repeating(cached, &snapshot->state, &outcome))
		ways = consensus_find(cached, snapshot, coin, &outcome);
	/* Nothing tells which of two strings the time went to, so each gets half. */
	else if (outcome.instruction.two_strings && __builtin_parityll(coin))
		switch_string(&outcome, &snapshot->state);
	if (outcome.has_access)
		describe(&outcome, snapshot->bases.image, access);
	access->part = outcome.part;
	if (!outcome.has_access)
		return;
	bool is_exact = cached->knows_function && ways == 1 && outcome.is_intact;
	set_address(snapshot, access, outcome.nearby, ADDR_NEARBY);
	set_address(snapshot, access, outcome.address, is_exact ? ADDR_EXACT : ADDR_DERIVED);
	if (!access->quality && access->found) {
		set_address(snapshot, access, outcome.first_element, ADDR_NEARBY);
		access->index_lost = access->quality != ADDR_NONE;
	}
}

struct watched {
	uint64_t start, size;
	bool only_writes;
};

static bool touches(const struct replay_outcome *outcome, const struct watched *watched)
{
	uint64_t start = outcome->address.bits;
	return x86_is_known(outcome->address) && start < watched->start + watched->size &&
	       watched->start < start + outcome->instruction.memory.width;
}

static uint64_t distance(uint64_t a, uint64_t b)
{
	return a > b ? a - b : b - a;
}

/* Of a movs's or cmps's strings, takes the one that is passing the watched bytes. */
static void choose_string(struct replay_outcome *outcome, const struct x86_state *state,
			  const struct watched *watched)
{
	struct replay_outcome other = *outcome;
	if (!outcome->instruction.two_strings || watched->only_writes)
		return;
	switch_string(&other, state);
	if (distance(other.address.bits, watched->start) <
	    distance(outcome->address.bits, watched->start))
		*outcome = other;
}

/* The trap follows the access at once, and the watched address confirms or refutes each path. */
static bool find_watched_access(const struct cached_instruction *cached,
				const struct snapshot *snapshot, const struct watched *watched,
				struct replay_outcome *outcome)
{
	size_t unrefuted = 0;
	VEC_FOREACH(path, &cached->paths) {
		struct replay_outcome candidate;
		if (!replay_path(path, snapshot, &candidate) || !candidate.has_access ||
		    !candidate.is_last ||
		    (watched->only_writes && !candidate.instruction.memory.writes))
			continue;
		choose_string(&candidate, &snapshot->state, watched);
		if (touches(&candidate, watched)) {
			*outcome = candidate;
			return true;
		}
		if (!x86_is_known(candidate.address) || candidate.instruction.repeated) {
			*outcome = candidate;
			unrefuted++;
		}
	}
	if (!is_repeating(cached, &snapshot->state, outcome))
		return unrefuted == 1;
	choose_string(outcome, &snapshot->state, watched);
	return true;
}

static void recover_watch(const struct cached_instruction *cached, const struct snapshot *snapshot,
			  const struct watched *watched, struct decoded_access *access)
{
	struct replay_outcome outcome;
	bool is_found = cached && find_watched_access(cached, snapshot, watched, &outcome);
	if (is_found)
		describe(&outcome, snapshot->bases.image, access);
	else if (watched->only_writes)
		access->op = OP_STORE;

	if (is_found && touches(&outcome, watched) && outcome.address.bits >= watched->start) {
		access->addr = outcome.address.bits;
		access->quality = ADDR_EXACT;
		return;
	}
	/* Some of the watched bytes were touched, but not necessarily the first. */
	bool has_first =
		(is_found && (touches(&outcome, watched) || outcome.instruction.repeated)) ||
		MAX(access->width, 1) >= watched->size;
	access->addr = watched->start;
	access->quality = has_first ? ADDR_DERIVED : ADDR_NEARBY;
	if (access->width > watched->size)
		access->width = (uint16_t)watched->size;
}

static void read_steps(struct decoder *decoder, const struct step_registers *lap, uint64_t ip,
		       const struct snapshot *snapshot, struct decoded_access *access)
{
	const struct x86_value *registers = snapshot->state.registers;
	int64_t place = access->found ? (int64_t)(access->ip - ip) : 0;
	if (place < lap->start || place >= lap->end)
		return;
	for (int reg = 0; reg < X86_REGISTERS; reg++) {
		int64_t value = (int64_t)registers[reg].bits;
		bool is_step = lap->steady & x86_bit(reg) && value == (int32_t)value;
		decoder->steps[reg] = is_step ? (int32_t)value : 0;
	}
	access->steps = decoder->steps;
	if (lap->counter != X86_NO_REGISTER)
		access->way_to_go =
			(int32_t)((lap->limit == X86_NO_REGISTER ? (uint64_t)lap->constant
								 : registers[lap->limit].bits) -
				  registers[lap->counter].bits);
}

struct error *decoder_recover(struct decoder *decoder, const struct code_place *place,
			      const struct perf_event_attr *attr, const struct sample *sample,
			      struct decoded_access *access)
{
	*access = (struct decoded_access){ 0 };
	struct snapshot snapshot;
	if (!snapshot_take(&snapshot, place, &decoder->words, attr, sample))
		return NULL;
	const struct cached_instruction *cached;
	TRY(instruction_cache_get(&decoder->cache, place, snapshot.ip, true, &cached));
	recover_timer(cached, &snapshot, decoder->timer_samples++, access);
	read_steps(decoder, &cached->step_registers, sample->ip, &snapshot, access);
	return NULL;
}

struct error *decoder_recover_watched(struct decoder *decoder, const struct code_place *place,
				      const struct perf_event_attr *attr,
				      const struct sample *sample, struct decoded_access *access)
{
	*access = (struct decoded_access){ 0 };
	struct snapshot snapshot;
	const struct cached_instruction *cached = NULL;
	if (snapshot_take(&snapshot, place, &decoder->words, attr, sample))
		TRY(instruction_cache_get(&decoder->cache, place, snapshot.ip, true, &cached));
	const struct watched watched = {
		.start = sample->addr ? sample->addr : attr->bp_addr,
		.size = attr->bp_len,
		.only_writes = attr->bp_type == HW_BREAKPOINT_W,
	};
	recover_watch(cached, &snapshot, &watched, access);
	return NULL;
}

struct error *decoder_describe(struct decoder *decoder, const struct code_place *place, uint64_t ip,
			       struct decoded_access *access)
{
	*access = (struct decoded_access){ 0 };
	if (!place->elf || !elf_file_is_x86_64(place->elf))
		return NULL;
	const struct cached_instruction *cached;
	TRY(instruction_cache_get(&decoder->cache, place, ip - place->bias, false, &cached));
	const struct x86_instruction *instruction = &cached->instruction;
	if (cached->is_decoded && x86_accesses_memory(instruction))
		describe_instruction(instruction, cached->writes_back, place->bias, access);
	/* It has two accesses, and only the sample can say which this was. */
	if (instruction->two_strings ||
	    (instruction->memory.reads &&
	     (instruction->flow == X86_FLOW_CALL || instruction->stack_change < 0)))
		access->op = OP_UNKNOWN;
	return NULL;
}

struct error *decoder_find_fault(struct decoder *decoder, const struct code_place *place,
				 const struct perf_event_attr *attr, const struct sample *sample,
				 uint64_t ip, uint64_t *address)
{
	*address = 0;
	struct sample in_user_mode = *sample;
	in_user_mode.ip = ip;
	struct snapshot snapshot;
	if (!snapshot_take(&snapshot, place, &decoder->words, attr, &in_user_mode))
		return NULL;
	const struct cached_instruction *cached;
	TRY(instruction_cache_get(&decoder->cache, place, snapshot.ip, false, &cached));
	const struct x86_instruction *instruction = &cached->instruction;
	if (!cached->is_decoded || !x86_accesses_memory(instruction))
		return NULL;
	struct x86_value found = instruction->memory.addressing == X86_ADDRESS_STRING
					 ? snapshot.state.registers[instruction->memory.base]
					 : x86_address(instruction, &snapshot.bases,
						       &snapshot.state, &(struct x86_state){ 0 });
	*address = x86_is_known(found) && is_user_address(found.bits) ? found.bits : 0;
	return NULL;
}
