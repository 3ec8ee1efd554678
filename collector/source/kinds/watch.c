/* Hardware breakpoints. The address is known only once the program is loaded. */
#include <assert.h>
#include <inttypes.h>
#include <linux/hw_breakpoint.h>
#include <stdio.h>

#include "collector/source/kinds/kinds.h"

enum {
	DEBUG_REGISTERS = 4,
	WIDEST_BYTES = 8,
};

enum watch_quirk {
	/* Set on our own events. An imported sample without registers is taken as it is. */
	WATCH_PLANNED = 1 << 0,
};

/* Negotiates a breakpoint on memory of our own, so that a refusal comes before the launch. */
static struct error *plan_watch(struct planner *planner)
{
	static uint64_t any_word;
	if (!planner->request->watch)
		return error_new("name the variable with --watch SYMBOL");
	struct event event = planner_event(planner, PERF_TYPE_BREAKPOINT, 0, "mem");
	event.source = &source_watch;
	event.quirks = WATCH_PLANNED;
	event.shares_traps = true;
	event.attr.bp_type = HW_BREAKPOINT_W;
	event.attr.bp_addr = (uintptr_t)&any_word;
	event.attr.bp_len = sizeof(any_word);
	event.attr.sample_type |= PERF_SAMPLE_ADDR | PERF_SAMPLE_PHYS_ADDR;
	planner_ask_context(planner, &event, true);
	TRY(planner_set_rate(planner, &event, 0));
	TRY(planner_negotiate(planner, &event));
	planner->plan->breakpoint = event;
	return NULL;
}

/* A debug register covers 1, 2, 4 or 8 aligned bytes. */
static uint64_t slot_bytes(uint64_t address, uint64_t wanted)
{
	uint64_t bytes = WIDEST_BYTES;
	while (bytes > wanted || address % bytes)
		bytes /= 2;
	return bytes;
}

struct error *plan_add_watch(struct plan *plan, uint64_t address, uint64_t size, bool reads_too,
			     struct notes *notes)
{
	assert(plan->source == &source_watch);
	if (!size)
		return error_new("there are no bytes to watch at 0x%" PRIx64, address);
	struct event event = plan->breakpoint;
	event.attr.bp_type = reads_too ? HW_BREAKPOINT_RW : HW_BREAKPOINT_W;
	event.op = reads_too ? OP_UNKNOWN : OP_STORE;
	uint64_t covered = 0;
	for (int slot = 0; slot < DEBUG_REGISTERS && covered < size; slot++) {
		uint64_t start = address + covered, bytes = slot_bytes(start, size - covered);
		event.attr.bp_addr = start;
		event.attr.bp_len = bytes;
		snprintf(event.name, sizeof(event.name), "mem:0x%" PRIx64 "/%" PRIu64 ":%s", start,
			 bytes, reads_too ? "rw" : "w");
		TRY_ALLOC(vec_push(&plan->events, event));
		covered += bytes;
	}
	if (covered == size)
		return NULL;
	return notes_add(notes,
			 "the %d debug registers watch only the first %" PRIu64 " of %" PRIu64
			 " bytes; --watch SYMBOL+OFFSET chooses others",
			 DEBUG_REGISTERS, covered, size);
}

static bool recognise_watch(struct event *event, const struct cpu_identity *cpu)
{
	(void)cpu;
	if (event->attr.type != PERF_TYPE_BREAKPOINT || !(event->attr.bp_type & HW_BREAKPOINT_RW))
		return false;
	event->op = event->attr.bp_type == HW_BREAKPOINT_W ? OP_STORE : OP_UNKNOWN;
	return true;
}

/* The kernel reports the start of the watched bytes and the IP after the access. */
static void decode_trap(const struct event *event, const struct sample *sample,
			struct decoded_sample *decoded)
{
	decoded->needs_recovery = sample->user_regs || event->quirks & WATCH_PLANNED;
}

const struct source source_watch = {
	.name = "watch",
	.title = "a watchpoint",
	.pmu = "breakpoint",
	.traits = { .counts_accesses = true,
		    .counts_exactly = true,
		    .sees_writes = true,
		    .watches_range = true,
		    .needs_recovery = true },
	.rank = 3,
	.probe_period = 1,
	.plan = plan_watch,
	.recognise = recognise_watch,
	.code_knows_op = true, /* a breakpoint on writes cannot tell a store from an update */
	.decode = decode_trap,
	.recover = decoder_recover_watched,
};
