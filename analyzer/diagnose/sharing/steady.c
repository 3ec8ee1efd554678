#include "analyzer/diagnose/sharing/steady.h"

#include "analyzer/diagnose/sharing/steady.sql.h"
#include "base/number.h"

enum {
	MOST_TOUCHES = 64,    /* with more, alternation would have shown */
	MOST_IN_ONE_TURN = 4, /* if both have more and they never alternate, they took turns */
};

struct habit {
	struct habit_key {
		int32_t task_id, instruction_id;
	} key;
	uint64_t address;
	bool varies;
};

static struct habit_key key_of(const struct touch *touch)
{
	return (struct habit_key){ touch->task_id, touch->instruction_id };
}

bool steady_mark(struct touches *touches)
{
	CLEANUP(map_clear) struct map habits = MAP_OF(struct habit, key);
	VEC_FOREACH(touch, &touches->list) {
		struct habit_key key = key_of(touch);
		bool added;
		struct habit *habit = map_insert(&habits, &key, &added);
		if (!habit)
			return false;
		habit->varies |= !added && habit->address != touch->address;
		habit->address = touch->address;
	}
	VEC_FOREACH(touch, &touches->list) {
		struct habit_key key = key_of(touch);
		const struct habit *habit = map_find(&habits, &key);
		touch->is_steady = touch->instruction_id && !habit->varies;
	}
	return true;
}

/* One thread's steady touches of the same bytes. */
struct use {
	const struct touch *first, *last;
	size_t count;
	bool writes;
};

static bool is_part_of(const struct touch *touch, const struct use *use)
{
	return touch->is_steady && touch->task_id == use->first->task_id &&
	       touch->at == use->first->at;
}

static size_t find_uses(const struct touch *touches, size_t count, struct use *uses)
{
	size_t found = 0;
	for (const struct touch *touch = touches; touch < touches + count; touch++) {
		if (!touch->is_steady)
			continue;
		struct use *use = uses;
		while (use < uses + found && !is_part_of(touch, use))
			use++;
		if (use == uses + found)
			uses[found++] = (struct use){ touch };
		use->last = touch;
		use->count++;
		use->writes |= touch->writes;
	}
	return found;
}

static bool any_meet(const struct touch *touches, size_t count)
{
	for (size_t a = 0; a < count; a++)
		for (size_t b = 0; b < count; b++)
			if (touches[a].writes && touches[a].task_id != touches[b].task_id &&
			    (touch_bytes(&touches[a]) & touch_bytes(&touches[b])))
				return true;
	return false;
}

/* `a` starts first. */
static bool may_conflict(const struct use *a, const struct use *b)
{
	bool took_turns = a->last < b->first && MIN(a->count, b->count) > MOST_IN_ONE_TURN;
	return a->first->task_id != b->first->task_id && (a->writes || b->writes) && !took_turns &&
	       !touch_is_reuse(a->first, b->first);
}

/* One instruction that gives each thread an address of its own is telling even so. */
static bool has_enough(const struct use *a, const struct use *b)
{
	return MIN(a->count, b->count) >= 2 ||
	       (a->count + b->count >= 3 && a->first->instruction_id == b->first->instruction_id);
}

static struct error *runs_during(struct db *db, const struct use *use, const struct touch *touch,
				 int64_t *runs)
{
	return db_integer(db, runs, sql_is_bracketed, DB_INT(touch->sample_id),
			  DB_INT(touch->time_ns), DB_INT(use->first->task_id),
			  DB_INT(use->first->instruction_id));
}

struct error *steady_judge(struct db *db, struct touch *touches, size_t count,
			   struct steady_budget *budget, struct judgement *judgement)
{
	if (count < 2 || count > MOST_TOUCHES || any_meet(touches, count))
		return NULL;
	struct use uses[MOST_TOUCHES];
	const struct use *end = uses + find_uses(touches, count, uses);
	for (const struct use *a = uses; a < end && !judgement->verdict; a++) {
		for (const struct use *b = a + 1; b < end && !judgement->verdict; b++) {
			int *left =
				has_enough(a, b) ? &budget->for_verdicts : &budget->for_suspicions;
			if (!may_conflict(a, b) || !*left)
				continue;
			int64_t a_runs, b_runs;
			--*left;
			TRY(runs_during(db, a, b->first, &a_runs));
			TRY(runs_during(db, b, a->last, &b_runs));
			judgement->is_suspect |= a_runs && b_runs;
			if (a_runs && b_runs && has_enough(a, b))
				judgement->verdict = VERDICT_FALSE;
		}
	}
	for (size_t i = 0; i < count && (judgement->verdict || judgement->is_suspect); i++)
		touches[i].is_contended |= touches[i].is_steady;
	return NULL;
}
