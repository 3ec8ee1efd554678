#include "collector/trial/trial.h"

#include <errno.h>
#include <sys/random.h>

struct error *trial_prepare(struct fix_trial *trial, const struct trial_runner *runner,
			    unsigned most_pairs)
{
	trial->wall.limit = trial->cpu.limit = most_pairs;
	TRY(fix_check_machine(&trial->fix));
	return fix_check_program(&trial->target, runner->command[0]);
}

static struct error *run_arm(struct fix_trial *trial, struct trial_runner *runner, bool applies,
			     bool checks, struct run_cost *cost, struct fix_outcome *outcome)
{
	struct trial_arm arm = { &trial->fix, &trial->target, applies, checks };
	struct error *error = trial_run(runner, &arm, cost, outcome);
	trial->has_failed_run = error;
	return error ?: fix_check_found(&trial->target, outcome);
}

/* The first run shows that the command works as it is, before the fix can be blamed. */
struct error *trial_check(struct fix_trial *trial, struct trial_runner *runner)
{
	struct run_cost cost;
	TRY(run_arm(trial, runner, false, true, &cost, &trial->baseline));
	TRY(run_arm(trial, runner, true, true, &cost, &trial->outcome));
	return fix_check_effect(&trial->fix, &trial->baseline, &trial->outcome);
}

struct error *trial_add_pair(struct fix_trial *trial, struct trial_runner *runner)
{
	uint8_t toss;
	if (getrandom(&toss, sizeof(toss), 0) < 0)
		return error_errno(errno, "cannot shuffle the runs");
	trial->coin = trial->wall.count % 2 ? trial->coin : toss % 2;
	bool applies = paired_times_fix_goes_first(&trial->wall, trial->coin);
	struct run_cost costs[2] = { 0 };
	for (int turn = 0; turn < 2; turn++, applies = !applies) {
		struct fix_outcome outcome;
		TRY(run_arm(trial, runner, applies, false, &costs[applies], &outcome));
		if (outcome.refusal)
			return error_errno(outcome.refusal, "the kernel refused it in a later run");
	}
	paired_times_add(&trial->wall, costs[false].wall_ns, costs[true].wall_ns);
	paired_times_add(&trial->cpu, costs[false].cpu_ns, costs[true].cpu_ns);
	for (int arm = 0; arm < 2; arm++) {
		trial->sums[arm].wall_ns += costs[arm].wall_ns;
		trial->sums[arm].cpu_ns += costs[arm].cpu_ns;
		trial->sums[arm].page_faults += costs[arm].page_faults;
	}
	return NULL;
}
