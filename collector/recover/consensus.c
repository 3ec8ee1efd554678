#include "collector/recover/consensus.h"

#include "collector/recover/spin_wait.h"

/* Keeps in `outcome` only what `other`, which is just as possible, agrees with. */
static void reconcile(struct replay_outcome *outcome, const struct replay_outcome *other)
{
	if (other->part != outcome->part)
		outcome->part = PART_UNKNOWN;
	if (!other->has_access || other->instruction.address != outcome->instruction.address)
		outcome->has_access = false;
	if (!x86_is_known(other->address) || other->address.bits != outcome->address.bits)
		outcome->address = X86_UNKNOWN;
}

/* What several possible paths have in common. */
struct consensus {
	size_t count;
	struct replay_outcome outcome;
};

static void consensus_add(struct consensus *consensus, const struct replay_outcome *outcome)
{
	if (consensus->count++)
		reconcile(&consensus->outcome, outcome);
	else
		consensus->outcome = *outcome;
}

size_t consensus_find(const struct cached_instruction *cached, const struct snapshot *snapshot,
		      uint64_t coin, struct replay_outcome *outcome)
{
	struct consensus all = { 0 }, lapping = { 0 };
	size_t ways = 0, spinning = 0;
	VEC_FOREACH(path, &cached->paths) {
		ways += path->kind != PATH_TABLE;
		enum likelihood likelihood = replay_path(path, snapshot, outcome);
		if (likelihood == PATH_PROVEN)
			return ways;
		if (likelihood == PATH_IMPOSSIBLE)
			continue;
		consensus_add(&all, outcome);
		if (path->jumps_back)
			consensus_add(&lapping, outcome);
		spinning += spin_loop_holds(&cached->spin, path);
	}
	*outcome = all.outcome;
	/* A loop is lapped far more often than entered. That settles a part, but no address. */
	if (!outcome->part)
		outcome->part = lapping.outcome.part;
	if (spinning && (spinning == all.count || !cached->spin.is_doubtful))
		spin_wait_charge(&cached->spin, snapshot, coin, outcome);
	return ways;
}
