#include "collector/process/survey/survey.h"

#include "base/number.h"
#include "collector/process/survey/process_survey.h"
#include "collector/process/survey/survey.sql.h"

/*
 * A round's CPU time is paid off by a pause of PAUSE_PER_COST times as much. The more a round is
 * likely to find, the more may still be unpaid when it starts: so much time, or the pauses for so
 * many rounds like the last, whichever is more.
 */
struct round_credit {
	uint64_t ns, rounds;
};

static const struct round_credit ONCE_SETTLED = { 10 * NS_PER_SECOND, 8 };
static const struct round_credit WHILE_STEADY = { 3 * NS_PER_SECOND, 3 }; /* pages may have moved */
static const struct round_credit WHILE_CHANGING = { NS_PER_SECOND,
						    0 }; /* it will soon be outdated */

enum {
	PAUSE_PER_COST = 100,
	LEISURELY_PAUSE_PER_COST = 500,
	SHORTEST_PAUSE_NS = 20 * NS_PER_MS,
	/* While memory is steady, a pause is a part of the recording so far, up to a limit. */
	AGE_PER_PAUSE = 4,
	LONGEST_PAUSE_NS = NS_PER_SECOND,
	PAGES_PER_CHANGE = 200, /* of which one must have come or gone, to count as a change */
	SETTLED_RATIO = 256,	/* a change is over when it is so many times its latest part */

	STEP_NS = 2 * NS_PER_MS, /* after which no further process is begun until the next poll */
	LAST_ROUND_NS = 500 * NS_PER_MS,
	STORE_NS = NS_PER_SECOND,
	THREADS_PER_ROUND = 64,
	THREADS_IN_LAST_ROUND = 4096,
};

struct survey_turn {
	pid_t pid, tid;
	uint32_t space_number;
};

struct survey {
	struct tasks *tasks;
	struct node_watch *nodes;
	uint64_t pause_per_cost;
	struct owners owners;
	struct residents residents;
	VEC(struct survey_turn) turns; /* of this round, the youngest address space first */
	size_t done;
	size_t next_task; /* see tasks_next_live */
	uint64_t ended_ns, paid_ns, stored_ns;
	uint64_t round_debt_ns;		    /* the pause that the last round has earned */
	uint64_t changed_pages, tasks_seen; /* when the last round began */
};

struct error *survey_create(struct tasks *tasks, struct heap *heap, struct node_watch *nodes,
			    struct survey **survey)
{
	TRY_ALLOC(*survey = malloc(sizeof(**survey)));
	**survey = (struct survey){ tasks, nodes, PAUSE_PER_COST };
	owners_init(&(*survey)->owners, heap);
	residents_init(&(*survey)->residents, heap, tasks->spaces->catalog);
	return NULL;
}

void survey_slow_down(struct survey *survey)
{
	survey->pause_per_cost = LEISURELY_PAUSE_PER_COST;
}

void survey_free(struct survey *survey)
{
	if (!survey)
		return;
	owners_clear(&survey->owners);
	residents_clear(&survey->residents);
	vec_free(&survey->turns);
	free(survey);
}

/* Goes on where the last round stopped. */
static struct error *look_at_threads(struct survey *survey, size_t most)
{
	const struct spaces *all = survey->tasks->spaces;
	const struct task *first = NULL, *task;
	for (; most && (task = tasks_next_live(survey->tasks, &survey->next_task)) && task != first;
	     most--) {
		first = first ?: task;
		struct thread_settings it;
		if (all->inspector->read_settings(task->pid, task->tid, &it))
			TRY(writer_put(catalog_writer(all->catalog), sql_put_task_settings,
				       DB_INT(task->id), DB_TEXT(it.cpus), DB_TEXT(it.memory_nodes),
				       DB_TEXT(it.memory_policy),
				       DB_INT_IF(it.moved_pages >= 0, it.moved_pages),
				       DB_INT(task->born_ns != 0)));
	}
	return NULL;
}

static int youngest_first(const void *left, const void *right)
{
	const struct survey_turn *a = left, *b = right;
	return COMPARE(b->space_number, a->space_number);
}

static struct error *begin_round(struct survey *survey, size_t most_threads)
{
	survey->turns.count = survey->done = survey->residents.round.count = 0;
	MAP_FOREACH(struct process, process, &survey->tasks->processes)
		TRY_ALLOC(
			process->pid <= 0 || process->is_hidden ||
			vec_push(&survey->turns,
				 (struct survey_turn){ process->pid,
						       tasks_live_tid(survey->tasks, process->pid),
						       process->space->number }));
	vec_sort(&survey->turns, youngest_first);
	TRY(node_watch_store(survey->nodes, catalog_writer(survey->tasks->spaces->catalog)));
	return look_at_threads(survey, most_threads);
}

static struct error *take_turn(struct survey *survey, uint64_t applied_ns)
{
	const struct survey_turn *turn = &survey->turns.items[survey->done++];
	const struct process *process = tasks_process(survey->tasks, turn->pid);
	if (!process || process->space->number != turn->space_number)
		return NULL;
	if (survey->turns.count > 1 && survey->tasks->spaces->inspector->borrows_memory(turn->pid))
		return NULL;
	const struct surveyed surveyed = {
		.owners = &survey->owners,
		.space = process->space,
		.tid = turn->tid,
		.node_count = topology_node_count(survey->nodes->topology),
		.only_node = topology_only_memory_node(survey->nodes->topology),
		.has_company = survey->turns.count > 1,
	};
	return process_survey(surveyed, applied_ns, (unsigned)survey->done,
			      &survey->residents.round);
}

static uint64_t now_ns(const struct survey *survey)
{
	return inspector_now_ns(survey->tasks->spaces->inspector);
}

/* Takes turns for about so long, and ends the round after the last. */
static struct error *work(struct survey *survey, uint64_t applied_ns, uint64_t most_ns)
{
	for (uint64_t began_ns = clock_thread_cpu_ns(); survey->done < survey->turns.count;) {
		if (clock_thread_cpu_ns() - began_ns > most_ns)
			return NULL;
		TRY(take_turn(survey, applied_ns));
	}
	survey->ended_ns = now_ns(survey);
	return residents_end_round(&survey->residents, survey->ended_ns);
}

static bool is_due(const struct survey *survey, const struct memory_trend *trend, uint64_t now)
{
	uint64_t pause_ns = SHORTEST_PAUSE_NS;
	struct round_credit credit = WHILE_STEADY;
	uint64_t age_ns = now - MIN(catalog_start_ns(survey->tasks->spaces->catalog), now);
	uint64_t unseen = trend->changed_pages - survey->changed_pages;
	uint64_t latest = trend->latest_pages[0] + trend->latest_pages[1];
	if (unseen > trend->pages / PAGES_PER_CHANGE)
		credit = latest * SETTLED_RATIO <= unseen ? ONCE_SETTLED : WHILE_CHANGING;
	else if (survey->tasks->totals.seen == survey->tasks_seen)
		pause_ns = MAX(pause_ns, MIN(age_ns / AGE_PER_PAUSE, LONGEST_PAUSE_NS));
	return now >= survey->ended_ns + pause_ns &&
	       survey->paid_ns <= now + MAX(credit.ns, credit.rounds * survey->round_debt_ns);
}

struct error *survey_poll(struct survey *survey, uint64_t applied_ns,
			  const struct memory_trend *trend)
{
	uint64_t now = now_ns(survey);
	bool is_in_round = survey->done < survey->turns.count;
	if (!is_in_round && !is_due(survey, trend, now))
		return NULL;
	uint64_t began_ns = clock_thread_cpu_ns();
	if (!is_in_round) {
		survey->round_debt_ns = 0;
		survey->changed_pages = trend->changed_pages;
		survey->tasks_seen = survey->tasks->totals.seen;
		TRY(begin_round(survey, THREADS_PER_ROUND));
	}
	TRY(work(survey, applied_ns, STEP_NS));
	if (now >= survey->stored_ns + STORE_NS) {
		survey->stored_ns = now;
		TRY(residents_store(&survey->residents));
	}
	uint64_t debt_ns = survey->pause_per_cost * (clock_thread_cpu_ns() - began_ns);
	survey->round_debt_ns += debt_ns;
	survey->paid_ns = MAX(survey->paid_ns, now) + debt_ns;
	return NULL;
}

struct error *survey_finish(struct survey *survey, uint64_t applied_ns)
{
	TRY(begin_round(survey, THREADS_IN_LAST_ROUND));
	TRY(work(survey, applied_ns, LAST_ROUND_NS));
	return residents_store(&survey->residents);
}
