#include "analyzer/diagnose/numa/placement_evidence.h"

#include <inttypes.h>
#include <math.h>

#include "analyzer/query/phrase.h"
#include "analyzer/query/units.h"
#include "base/text.h"

static char *describe_use(enum placement_verdict verdict, const struct usage *usage)
{
	struct short_text memory = format_percent(usage->memory.share);
	switch (verdict) {
	case VERDICT_NO_CPUS:
		return text_format("%s goes to memory without CPUs, on node %d",
				   format_percent(usage->cpuless.share).text, usage->cpuless.node);
	case VERDICT_OTHER_NODE:
		if (usage->memory.node == usage->cpu.node)
			return text_format("%s comes from node %d, but only %s stays there",
					   format_percent(usage->cpu.share).text, usage->cpu.node,
					   memory.text);
		return text_format("%s comes from node %d, and %s goes to node %d",
				   format_percent(usage->cpu.share).text, usage->cpu.node,
				   memory.text, usage->memory.node);
	case VERDICT_THREADS_MOVE:
		return text_format("its threads move, and were off their usual node for %s of it",
				   format_percent(usage->away_share).text);
	case VERDICT_SERIAL_INITIALISATION:
	case VERDICT_MISPLACED_PARTS:
		return text_format("%" PRId64
				   " threads on nodes %s use disjoint parts, and %s goes "
				   "to node %d",
				   usage->threads, usage->users, memory.text, usage->memory.node);
	case VERDICT_READ_MOSTLY:
		return text_format("%" PRId64 " threads on nodes %s read the same pages, and about "
				   "%s is writes",
				   usage->threads, usage->users,
				   format_percent(usage->write_share).text);
	default:
		return text_format("%" PRId64
				   " threads on nodes %s use the same pages, and %s goes "
				   "to node %d",
				   usage->threads, usage->users, memory.text, usage->memory.node);
	}
}

/* Why it does not lie on the node that first touched it. */
static char *explain_elsewhere(const struct usage *usage)
{
	if (usage->policy)
		return text_format("; its memory policy, %s, put it elsewhere", usage->policy);
	if (usage->moved_bytes > 0)
		return strdup("");
	if (usage->placer.was_full)
		return strdup("; that node was full");
	return strdup(
		"; a memory policy, a full node, migration or the page cache put it elsewhere");
}

static char *describe_placer(const struct usage *usage)
{
	const struct placer *placer = &usage->placer;
	if (!placer->threads)
		return strdup("Its first touch was not seen.");
	AUTO_FREE char *who = placer->threads > 1
				      ? text_format("%" PRId64 " threads", placer->threads)
				      : strdup(placer->thread ? placer->thread : "one thread");
	bool one_node = verdict_placed_from_one_node(usage) && placer->cpu.node >= 0;
	AUTO_FREE char *where =
		one_node ? text_format(" on node %d", placer->cpu.node) : strdup("");
	AUTO_FREE char *cause =
		one_node && usage->used > 0 && placer->cpu.node != usage->memory.node
			? explain_elsewhere(usage)
			: strdup("");
	if (!who || !where || !cause)
		return NULL;
	return text_format("It was first touched by %s%s%s%s%s.", who, where,
			   placer->code ? ", in " : "", placer->code ? placer->code : "", cause);
}

static char *describe_samples(enum placement_verdict verdict, const struct usage *usage)
{
	if (verdict == VERDICT_ONE_NODE_MACHINE)
		return strdup("The machine has one node.");
	if (verdict == VERDICT_ONLY_FAULTS)
		return strdup("Page faults show who placed it, not who uses it.");
	if (verdict == VERDICT_CACHED)
		return text_format("The caches serve %s of it, so its node does not matter.",
				   format_percent(usage->cached_share).text);
	if (verdict == VERDICT_TOO_FEW_SAMPLES && usage->not_beyond)
		return text_format(
			"%s of its %s sample%s came from beyond the caches, and both nodes "
			"are known for %s.",
			format_count(usage->samples - usage->not_beyond).text,
			format_count(usage->samples).text, plural(usage->samples),
			format_count(llround(usage->used)).text);
	if (verdict == VERDICT_TOO_FEW_SAMPLES)
		return text_format("Both nodes are known for %s of its %s sample%s.",
				   format_count(usage->placed).text,
				   format_count(usage->samples).text, plural(usage->samples));
	struct short_text remote = format_percent(usage->remote / usage->used);
	if (verdict == VERDICT_LOCAL)
		return text_format("%s of its use is remote.", remote.text);
	AUTO_FREE char *use = describe_use(verdict, usage);
	AUTO_FREE char *placer = describe_placer(usage);
	if (!use || !placer)
		return NULL;
	return text_format("%s of its use is remote: %s. %s", remote.text, use, placer);
}

static char *describe_moves(const struct usage *usage)
{
	int64_t pages = llround(usage->moved_bytes / (double)usage->page_size);
	if (!pages)
		return strdup("");
	char *moves = text_format("Automatic balancing moved %s page%s of it (%s)",
				  format_count(pages).text, plural(pages),
				  format_bytes(usage->moved_bytes).text);
	AUTO_FREE char *returns =
		usage->returns
			? text_format(
				  ", %s of those back to a node that they had left.",
				  format_percent(usage->returned_bytes / usage->moved_bytes).text)
			: strdup(".");
	return phrase_append(moves, "", returns);
}

char *placement_evidence(enum placement_verdict verdict, const struct usage *usage)
{
	AUTO_FREE char *moves = describe_moves(usage);
	if (!verdict_is_of_balancing(verdict)) {
		char *evidence = describe_samples(verdict, usage);
		return moves && !*moves ? evidence : phrase_append(evidence, " ", moves);
	}
	if (usage->used >= LEAST_USE_SAMPLES) {
		AUTO_FREE char *use = text_format("%s of its use, from node%s %s, is remote.",
						  format_percent(usage->remote / usage->used).text,
						  plural(usage->user_count), usage->users);
		moves = phrase_append(TAKE(moves), " ", use);
	}
	AUTO_FREE char *placer = describe_placer(usage);
	return phrase_append(TAKE(moves), " ", placer);
}
