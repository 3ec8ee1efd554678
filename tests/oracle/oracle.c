/*
 * oracle [-s STEPS] [-b BURST] [-j] [-v] COMMAND...
 *
 * Single-steps a program, so that every access is known, and after each step gives address recovery
 * what a timer sample would hold. An answer is right if it names the latest access: its address,
 * its instruction, and whether it read or wrote. A nearby address need only be mapped. Prints the
 * counts as JSON.
 *
 *   -s  how many steps to judge
 *   -b  step in bursts this long, and let the program run for a moment before each
 *   -j  hide the program's files, as if a JIT had made all its code
 *   -v  list the wrong answers on stderr
 */
#include <asm/perf_regs.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/number.h"
#include "base/text.h"
#include "tests/oracle/tracee.h"
#include "tests/oracle/truth.h"

enum {
	PAUSE_MICROSECONDS = 1000,
	STACK_COPY_BYTES = 256,
};

static const char *const kinds[] = { "exact", "derived", "nearby", "instruction" };

struct oracle {
	struct tracee tracee;
	struct decoder *decoder;
	uint64_t wanted_steps, burst_steps, steps;
	bool is_verbose;
	uint64_t answers[COUNT_OF(kinds)], wrong[COUNT_OF(kinds)];
};

static struct error *recover(struct oracle *oracle, const struct user_regs_struct *r,
			     const struct mapping *mapping, struct decoded_access *access)
{
	static const struct perf_event_attr timer = {
		.sample_regs_user = ((2 << PERF_REG_X86_FLAGS) - 1) | 0xff << PERF_REG_X86_R8,
	};
	const uint64_t values[] = { r->rax, r->rbx, r->rcx, r->rdx,    r->rsi, r->rdi,
				    r->rbp, r->rsp, r->rip, r->eflags, r->r8,  r->r9,
				    r->r10, r->r11, r->r12, r->r13,    r->r14, r->r15 };
	uint8_t stack[STACK_COPY_BYTES];
	const struct sample sample = {
		.ip = r->rip,
		.user_abi = PERF_SAMPLE_REGS_ABI_64,
		.user_regs = values,
		.user_stack = stack,
		.user_stack_size = tracee_read(&oracle->tracee, r->rsp, stack, sizeof(stack)),
	};
	struct code_place place = mapping->place;
	place.thread_pointer = r->fs_base;
	return decoder_recover(oracle->decoder, &place, &timer, &sample, access);
}

static bool is_right(const struct decoded_access *answer, const struct truth *truth)
{
	bool claims_address = answer->quality && answer->quality != ADDR_NEARBY;
	for (int i = 0; i < truth->count && (!answer->found || answer->ip == truth->ip); i++) {
		const struct true_access *access = &truth->accesses[i];
		if ((!claims_address || answer->addr == access->address) &&
		    access->reads == (answer->op != OP_STORE) &&
		    access->writes == (answer->op != OP_LOAD))
			return true;
	}
	return false;
}

static struct error *judge(struct oracle *oracle, const struct user_regs_struct *registers,
			   const struct truth *latest, const struct truth *coming)
{
	const struct mapping *mapping;
	struct decoded_access answer;
	TRY(tracee_locate(&oracle->tracee, registers->rip, &mapping));
	TRY(recover(oracle, registers, mapping, &answer));
	oracle->steps++;
	if (!answer.found && !answer.quality)
		return NULL;

	size_t kind = 0;
	while (strcmp(kinds[kind], addr_quality_name(answer.quality) ?: "instruction") != 0)
		kind++;
	oracle->answers[kind]++;
	bool is_mapped = answer.quality != ADDR_NEARBY ||
			 tracee_read(&oracle->tracee, answer.addr, &(char){ 0 }, 1);
	/* In the middle of a `rep` instruction, the element that it is at is as good. */
	if (is_mapped &&
	    (is_right(&answer, latest) || (coming->repeats && is_right(&answer, coming))))
		return NULL;
	oracle->wrong[kind]++;
	uint64_t bias = mapping->place.bias;
	if (oracle->is_verbose)
		fprintf(stderr, "%s at %s %#" PRIx64 ": named %#" PRIx64 ", was %#" PRIx64 "\n",
			kinds[kind], mapping->path, coming->ip - bias,
			answer.found ? answer.ip - bias : 0, latest->ip - bias);
	return NULL;
}

static struct error *run_burst(struct oracle *oracle)
{
	struct truth latest = { 0 }, coming;
	struct user_regs_struct registers;
	for (uint64_t i = 0;
	     i < oracle->burst_steps && oracle->steps < oracle->wanted_steps &&
	     tracee_step(&oracle->tracee) && tracee_registers(&oracle->tracee, &registers);
	     i++) {
		uint8_t code[16] = { 0 };
		tracee_read(&oracle->tracee, registers.rip, code, sizeof(code));
		truth_find(code, &registers, &coming);
		if (latest.count)
			TRY(judge(oracle, &registers, &latest, &coming));
		if (coming.count)
			latest = coming;
	}
	return NULL;
}

static struct error *run(struct oracle *oracle, char **command)
{
	TRY(decoder_create(&oracle->decoder));
	TRY(tracee_start(&oracle->tracee, command));
	while (oracle->steps < oracle->wanted_steps && !oracle->tracee.has_ended)
		if (oracle->burst_steps == UINT64_MAX ||
		    tracee_run_for(&oracle->tracee, PAUSE_MICROSECONDS))
			TRY(run_burst(oracle));

	printf("{\"steps\": %" PRIu64, oracle->steps);
	for (size_t i = 0; i < COUNT_OF(kinds); i++)
		printf(", \"%s\": {\"answers\": %" PRIu64 ", \"wrong\": %" PRIu64 "}", kinds[i],
		       oracle->answers[i], oracle->wrong[i]);
	puts("}");
	return NULL;
}

int main(int argc, char **argv)
{
	struct oracle oracle = { .wanted_steps = 100000, .burst_steps = UINT64_MAX };
	int option;
	while ((option = getopt(argc, argv, "+s:b:jv")) != -1 && option != '?') {
		if (option == 's')
			oracle.wanted_steps = strtoull(optarg, NULL, 10);
		if (option == 'b')
			oracle.burst_steps = strtoull(optarg, NULL, 10);
		oracle.tracee.hides_files |= option == 'j';
		oracle.is_verbose |= option == 'v';
	}
	if (option == '?' || optind == argc) {
		fputs("usage: oracle [-s STEPS] [-b BURST] [-j] [-v] COMMAND...\n", stderr);
		return 2;
	}
	struct error *error = run(&oracle, argv + optind);
	decoder_free(oracle.decoder);
	tracee_finish(&oracle.tracee);
	if (!error)
		return 0;
	fprintf(stderr, "oracle: %s\n", error->message);
	error_free(error);
	return 1;
}
