/*
 * The rules are tried in order, and the first that fits holds: those of judge_by_shares, and then
 * those for threads that use disjoint parts or for threads that share pages. Shares are of the
 * object's use, as usage.h defines it. What automatic balancing did can overrule them.
 */
#include "analyzer/diagnose/numa/verdict.h"

static const double MOST = 0.65;
static const double NEARLY_ALL = 0.85;
/* Well-placed parts still have some remote use, in the huge pages where two of them meet. */
static const double LEAST_REMOTE_SHARE = 0.15;
static const double MOST_WRITES_OF_READ_MOSTLY = 0.05;
/* With this much of it served by the caches, no placement would be noticed. */
static const double LEAST_CACHED_SHARE = 0.98;
/* How far above an even share a node may be, for pages that count as interleaved. */
static const double SPREAD_SLACK = 0.2;
/* Of the object, that balancing must have moved to be worth a verdict. */
static const double LEAST_MOVED_SHARE = 0.1;

enum {
	LEAST_RETURNS = 4,
	LEAST_MOVED_PAGES = 16,
	LEAST_REMOTE_SAMPLES = 5, /* fewer count as local, whatever their share */
};

bool verdict_placed_from_one_node(const struct usage *usage)
{
	return usage->placer.threads && usage->placer.cpu.share >= NEARLY_ALL;
}

static bool is_mostly_local(const struct usage *usage)
{
	return usage->remote < LEAST_REMOTE_SAMPLES ||
	       usage->remote < LEAST_REMOTE_SHARE * usage->used;
}

/* Whether nodes without CPUs account for most of what is remote. */
static bool is_mostly_cpuless(const struct usage *usage)
{
	return usage->cpuless.share * usage->used > MOST * usage->remote;
}

/* Without first touches, pages that all lie on one node are taken to have been placed from it. */
static enum placement_verdict judge_disjoint(const struct usage *usage)
{
	bool placed_where_it_lies =
		!usage->placer.threads || (verdict_placed_from_one_node(usage) &&
					   usage->placer.cpu.node == usage->memory.node);
	if (usage->memory.share >= NEARLY_ALL && placed_where_it_lies)
		return VERDICT_SERIAL_INITIALISATION;
	return usage->away_share >= 1 - NEARLY_ALL ? VERDICT_THREADS_MOVE : VERDICT_MISPLACED_PARTS;
}

static enum placement_verdict judge_shared(const struct usage *usage)
{
	if (usage->sees_writes && usage->write_share <= MOST_WRITES_OF_READ_MOSTLY)
		return VERDICT_READ_MOSTLY;
	bool spread = usage->user_count &&
		      usage->memory.share <= 1.0 / usage->user_count + SPREAD_SLACK &&
		      usage->memory.share < NEARLY_ALL;
	return spread ? VERDICT_SPREAD : VERDICT_SHARED;
}

/* False if it takes a look at the parts. */
static bool judge_by_shares(const struct usage *usage, enum placement_verdict *verdict)
{
	if (usage->one_node && usage->remote == 0)
		*verdict = VERDICT_ONE_NODE_MACHINE;
	else if (usage->only_faults && (is_mostly_local(usage) || usage->memory.share < NEARLY_ALL))
		*verdict = VERDICT_ONLY_FAULTS;
	else if (usage->cached >= LEAST_USE_SAMPLES && usage->cached_share >= LEAST_CACHED_SHARE)
		*verdict = VERDICT_CACHED;
	else if (usage->used < LEAST_USE_SAMPLES)
		*verdict = VERDICT_TOO_FEW_SAMPLES;
	else if (is_mostly_local(usage))
		*verdict = VERDICT_LOCAL;
	else if (is_mostly_cpuless(usage))
		*verdict = VERDICT_NO_CPUS;
	else if (usage->cpu.share >= NEARLY_ALL)
		*verdict = VERDICT_OTHER_NODE;
	else if (usage->busiest_thread_share >= NEARLY_ALL)
		*verdict = VERDICT_THREADS_MOVE;
	else
		return false;
	return true;
}

static struct error *judge_use(const struct usage *usage, struct parts *parts,
			       enum placement_verdict *verdict)
{
	if (judge_by_shares(usage, verdict))
		return NULL;
	bool disjoint;
	TRY(parts_are_disjoint(parts, usage, &disjoint));
	*verdict = disjoint ? judge_disjoint(usage) : judge_shared(usage);
	return NULL;
}

static bool is_much(const struct usage *usage, double bytes)
{
	double whole =
		usage->resident_bytes > 0 ? usage->resident_bytes : (double)usage->size_bytes;
	return bytes >= LEAST_MOVED_SHARE * whole &&
	       bytes >= (double)(LEAST_MOVED_PAGES * usage->page_size);
}

struct error *verdict_reach(const struct usage *usage, struct parts *parts,
			    enum placement_verdict *verdict)
{
	TRY(judge_use(usage, parts, verdict));
	if (usage->returns >= LEAST_RETURNS && is_much(usage, usage->returned_bytes))
		*verdict = VERDICT_BOUNCING;
	else if (!verdict_is_fault(*verdict) && is_much(usage, usage->moved_bytes))
		*verdict = VERDICT_MOVED;
	return NULL;
}
