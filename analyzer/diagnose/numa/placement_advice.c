#include "analyzer/diagnose/numa/placement_advice.h"

#include <stdio.h>

#include "analyzer/diagnose/fix_wording.h"
#include "analyzer/query/phrase.h"
#include "base/text.h"

const char *placement_name(enum placement_verdict verdict)
{
	static const char *const names[] = {
		[VERDICT_TOO_FEW_SAMPLES] = "cannot tell",
		[VERDICT_ONLY_FAULTS] = "cannot tell",
		[VERDICT_ONE_NODE_MACHINE] = "nothing to fix",
		[VERDICT_CACHED] = "nothing to fix",
		[VERDICT_LOCAL] = "nothing to fix",
		[VERDICT_SPREAD] = "nothing to fix",
		[VERDICT_NO_CPUS] = "on a node without CPUs",
		[VERDICT_OTHER_NODE] = "used from another node",
		[VERDICT_THREADS_MOVE] = "threads move",
		[VERDICT_SERIAL_INITIALISATION] = "serial initialisation",
		[VERDICT_MISPLACED_PARTS] = "misplaced parts",
		[VERDICT_READ_MOSTLY] = "shared, read-mostly",
		[VERDICT_SHARED] = "shared by all",
		[VERDICT_MOVED] = "moved by balancing",
		[VERDICT_BOUNCING] = "moves back and forth",
	};
	return names[verdict];
}

static char *advise_on_shared(const struct usage *usage)
{
	if (usage->extent_bytes < usage->page_size)
		return strdup(
			"It is too small to interleave: give each node or thread its own, and "
			"see `loadstone report sharing` for the contended cache lines.");
	return text_format(
		"Interleave it over nodes %s, with %s; `numactl --interleave=%s` does so for the whole "
		"program.%s",
		usage->users, fix_wording_placing(usage->language)->interleave, usage->users,
		usage->sees_writes ? ""
				   : " Stores were not sampled: if it is seldom written, "
				     "a copy on each node is better.");
}

static bool belongs_to_thread(const struct usage *usage)
{
	return usage->is_stack || usage->is_tls;
}

/* A thread's stack and thread-local data are not the program's to allocate, bind or interleave. */
static char *advise_on_thread_memory(enum placement_verdict verdict, const struct usage *usage)
{
	const char *subject = usage->is_stack ? "A stack" : "Thread-local data";
	const char *away = usage->is_stack ? "off the stack" : "out of thread-local storage";
	if (verdict_is_of_balancing(verdict))
		return text_format(
			"%s should stay with its thread: pin that thread from its start, with "
			"%s, and take what other threads use %s.",
			subject, fix_wording_placing(usage->language)->start_pinned, away);
	if (verdict == VERDICT_NO_CPUS)
		return text_format("%s follows its thread's memory policy: start the program with "
				   "`numactl --membind=%s`, and give node %d only to colder data.",
				   subject, usage->users, usage->cpuless.node);
	if (verdict == VERDICT_OTHER_NODE)
		return text_format(
			"%s lies where its thread began: start that thread on node %d, with %s or "
			"`numactl --cpunodebind=%d`. Or take what other threads use %s.",
			subject, usage->cpu.node,
			fix_wording_placing(usage->language)->start_pinned, usage->cpu.node, away);
	const char *own = verdict == VERDICT_READ_MOSTLY ? "copy what it reads into"
			  : verdict == VERDICT_SHARED	 ? "gather its results in"
							 : "keep its part in";
	return text_format(
		"%s lies on the node of its one thread: let each thread %s variables of its own, or "
		"run them all on node %d with `numactl --cpunodebind=%d`. Or take what they share %s.",
		subject, own, usage->cpu.node, usage->cpu.node, away);
}

static char *advise(enum placement_verdict verdict, const struct usage *usage)
{
	if (belongs_to_thread(usage) && verdict_is_fault(verdict) &&
	    verdict != VERDICT_THREADS_MOVE)
		return advise_on_thread_memory(verdict, usage);
	const char *code = usage->placer.threads ? usage->placer.code : NULL;
	const char *at = code ? ", at " : "";
	code = code ? code : "";
	switch (verdict) {
	case VERDICT_TOO_FEW_SAMPLES:
		return text_format("Cannot tell: too few samples %shave a node.",
				   usage->not_beyond ? "from beyond the caches " : "");
	case VERDICT_ONLY_FAULTS:
		return strdup("Cannot tell from page faults: record with the default source.");
	case VERDICT_NO_CPUS:
		return text_format("It is on a node without CPUs. Bind it to node %d, with "
				   "%s, or with `numactl --membind=%s`, and leave "
				   "node %d to colder data.",
				   usage->cpu.node, fix_wording_placing(usage->language)->bind,
				   usage->users, usage->cpuless.node);
	case VERDICT_OTHER_NODE:
		return text_format("Bind it to node %d with %s, or let a thread "
				   "there initialise it%s%s. Or move its threads to its memory.",
				   usage->cpu.node, fix_wording_placing(usage->language)->bind, at,
				   code);
	case VERDICT_THREADS_MOVE:
		return text_format(
			"Pin each thread to a node before it first touches its data, with %s.",
			fix_wording_placing(usage->language)->pin);
	case VERDICT_SERIAL_INITIALISATION:
		return text_format("Initialise it in parallel%s%s: let each thread, pinned to its "
				   "node, first write the part that it will use.",
				   at, code);
	case VERDICT_MISPLACED_PARTS:
		return text_format(
			"Let each thread first write the very part that it will use%s%s, "
			"under the default memory policy. Parts smaller than a huge page "
			"need MADV_NOHUGEPAGE.",
			at, code);
	case VERDICT_READ_MOSTLY:
		return text_format("Replicate it: keep a copy on each of nodes %s, "
				   "with %s, and let each thread read its own node's.",
				   usage->users, fix_wording_placing(usage->language)->bind);
	case VERDICT_MOVED:
		return text_format(
			"The kernel is mending its placement, with a fault and a copy for each page. "
			"Place it right from the start: let the threads that use it first write it%s%s, "
			"and pin them, with %s.",
			at, code, fix_wording_placing(usage->language)->pin);
	case VERDICT_BOUNCING:
		return text_format(
			"Several nodes take turns with it, and each move costs a fault and a copy. "
			"Pin the threads that use it to one node, with %s. Or give it a memory policy, "
			"which balancing leaves alone, with %s.",
			fix_wording_placing(usage->language)->pin,
			fix_wording_placing(usage->language)->interleave);
	case VERDICT_SHARED:
		return advise_on_shared(usage);
	default:
		return strdup("Nothing to fix.");
	}
}

char *placement_advice(enum placement_verdict verdict, const struct usage *usage)
{
	char *advice = advise(verdict, usage);
	bool moves_to_user = verdict == VERDICT_OTHER_NODE || verdict == VERDICT_NO_CPUS;
	bool needs_first_touch = verdict == VERDICT_OTHER_NODE || verdict == VERDICT_THREADS_MOVE ||
				 verdict == VERDICT_SERIAL_INITIALISATION;
	if (needs_first_touch && usage->policy) {
		AUTO_FREE char *policy = text_format(
			"Its memory policy, %s, overrides the first touch, so change or drop that.",
			usage->policy);
		advice = phrase_append(advice, " ", policy);
	}
	if (moves_to_user && usage->user_was_full) {
		AUTO_FREE char *full =
			text_format("Node %d was full, so make room there first.", usage->cpu.node);
		advice = phrase_append(advice, " ", full);
	}
	return advice;
}

struct short_text placement_fix(enum placement_verdict verdict, const struct usage *usage)
{
	struct short_text fix = { "" };
	if (belongs_to_thread(usage) ||
	    (usage->size_bytes ?: usage->extent_bytes) < usage->page_size)
		return fix;
	if (verdict == VERDICT_OTHER_NODE || verdict == VERDICT_NO_CPUS)
		snprintf(fix.text, sizeof(fix.text), "bind=%d", usage->cpu.node);
	/* Interleaving does nothing for an object that is used in one page. */
	bool is_spreadable = verdict == VERDICT_SHARED || verdict == VERDICT_READ_MOSTLY ||
			     verdict == VERDICT_SERIAL_INITIALISATION ||
			     verdict == VERDICT_MISPLACED_PARTS;
	if (is_spreadable && usage->extent_bytes >= usage->page_size)
		snprintf(fix.text, sizeof(fix.text), "interleave");
	return fix;
}
