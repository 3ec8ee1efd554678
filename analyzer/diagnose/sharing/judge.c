/*
 * A line is contended while threads come back to it: A, then B, then A again, soon, with a write
 * among them. Threads that use it one after the other never do that.
 *
 * Each change of thread in such a stretch, with a write on one side, is a handover. Handovers on
 * the same bytes show true sharing. Those on different bytes show false sharing, unless the luck of
 * sampling could explain them. steady.h and the pools of sharing.c cover what has too few samples.
 */
#include "analyzer/diagnose/sharing/judge.h"

#include <math.h>

#include "base/clock.h"
#include "base/map.h"
#include "base/number.h"

/* Longer than a scheduler's time slice, so that a busy machine hides nothing. */
#define SOON_NS (50 * NS_PER_MS)
/* A line that is seldom sampled is given longer. */
#define EVENTUALLY_NS NS_PER_SECOND
#define CLOSE_NS (25 * NS_PER_MS)
#define STRICT_SIGNIFICANCE 0.001

enum {
	FEW_TOUCHES = 16,     /* before a thread is back, on a line that counts as seldom sampled */
	ENOUGH_HANDOVERS = 6, /* of one kind, for that verdict */
	/* Fewer do if ENOUGH_HITM loads found the line modified, which is direct evidence. */
	ENOUGH_HANDOVERS_WITH_HITM = 2,
	ENOUGH_HITM = 3,
	MOST_COMPARED_THREADS = 256,
};

/* One thread on the line. */
struct party {
	int64_t task_id;
	size_t last;	/* its latest touch so far */
	uint64_t bytes; /* from here on, only of contended touches */
	uint32_t touches;
	uint32_t uses[CACHE_LINE_BYTES], writes[CACHE_LINE_BYTES]; /* by first byte */
	uint64_t written[CACHE_LINE_BYTES];
};

const char *verdict_name(enum sharing_verdict verdict)
{
	return verdict == VERDICT_BOTH ? "both" : verdict == VERDICT_TRUE ? "true" : "false";
}

static uint64_t time_between(const struct touch *earlier, const struct touch *later)
{
	return (uint64_t)later->time_ns - (uint64_t)earlier->time_ns;
}

static struct party *party_of(struct map *parties, const struct touch *touch, bool *added)
{
	return map_insert(parties, &(int64_t){ touch->task_id }, added);
}

/* Sets reach[i] to the end of the stretch that touch i starts, if it starts one. */
static struct error *find_stretches(const struct touch *touches, size_t count, struct map *parties,
				    size_t *reach)
{
	size_t after_write = 0, latest_end = 0;
	for (size_t i = 0; i < count; i++) {
		bool is_new;
		struct party *party = party_of(parties, &touches[i], &is_new);
		TRY_ALLOC(party);
		size_t start = TAKE_OR(party->last, i);
		if (touches[i].writes)
			after_write = i + 1;
		if (is_new || start + 1 == i || after_write <= start)
			continue;
		uint64_t gap_ns = time_between(&touches[start], &touches[i]);
		bool is_tight =
			gap_ns <= SOON_NS || (gap_ns <= EVENTUALLY_NS && i - start <= FEW_TOUCHES);
		/* A seldom sampled thread that was amid the others' samples is still at it. */
		if (is_tight || (gap_ns <= EVENTUALLY_NS && latest_end > start))
			reach[start] = i;
		if (is_tight)
			latest_end = i;
	}
	return NULL;
}

static struct error *mark_stretches(struct touch *touches, size_t count, struct map *parties)
{
	AUTO_FREE size_t *reach = calloc(count, sizeof(*reach));
	TRY_ALLOC(reach);
	TRY(find_stretches(touches, count, parties, reach));
	for (size_t i = 0, end = 0; i < count; i++) {
		struct touch *touch = &touches[i];
		end = MAX(end, reach[i]);
		touch->is_contended = (end && i <= end) || touch->hitm;
		if (!touch->is_contended)
			continue;
		struct party *party = party_of(parties, touch, NULL);
		TRY_ALLOC(party);
		party->bytes |= touch_bytes(touch);
		party->touches++;
		party->uses[touch->at % CACHE_LINE_BYTES]++;
		if (touch->writes) {
			party->writes[touch->at % CACHE_LINE_BYTES]++;
			party->written[touch->at % CACHE_LINE_BYTES] |= touch_bytes(touch);
		}
	}
	return NULL;
}

static void count_handover(const struct touch *from, const struct touch *to,
			   struct handovers *handovers)
{
	if (from->task_id == to->task_id || !(from->writes || to->writes) ||
	    touch_is_reuse(from, to))
		return;
	if (touch_bytes(from) & touch_bytes(to))
		handovers->same++;
	else
		handovers->apart++;
	handovers->bytes += to->width;
}

bool handovers_keep_apart(const struct handovers *handovers)
{
	const double margin = 4;
	double by_chance = (double)handovers->bytes / CACHE_LINE_BYTES;
	return by_chance >= margin * (double)MAX(handovers->same, 1);
}

/* Fisher's exact test: that `hits` samples among those of two like threads all go to the first. */
static double chance_of_one_sidedness(double hits, double first, double second)
{
	return exp(lgamma(first + 1) - lgamma(first - hits + 1) - lgamma(first + second + 1) +
		   lgamma(first + second - hits + 1));
}

/*
 * The least chance that it is only for lack of samples that `other` misses what `writer` writes.
 * `hits` is the writer's `writes` or its `uses`.
 */
static double chance_of_missing(const struct party *writer, const uint32_t *hits,
				const struct party *other)
{
	double least = 1;
	for (int at = 0; at < CACHE_LINE_BYTES; at++)
		if (writer->writes[at] && !(writer->written[at] & other->bytes))
			least = fmin(least, chance_of_one_sidedness(hits[at], writer->touches,
								    other->touches));
	return least;
}

/* Holds each thread against each other one, and against all of them, which takes fewer samples. */
static bool has_private_bytes(const struct map *parties, double significance)
{
	const struct party *compared[MOST_COMPARED_THREADS];
	size_t count = 0;
	MAP_FOREACH(struct party, party, parties)
		if (party->touches && count < COUNT_OF(compared))
			compared[count++] = party;
	double pairs = (double)(count * (count - 1));
	for (size_t a = 0; a < count && count > 1; a++) {
		const struct party *writer = compared[a];
		struct party others = { 0 };
		for (size_t b = 0; b < count; b++) {
			if (b == a)
				continue;
			if (chance_of_missing(writer, writer->writes, compared[b]) * pairs <
			    significance)
				return true;
			others.bytes |= compared[b]->bytes;
			others.touches += compared[b]->touches;
		}
		if (chance_of_missing(writer, writer->uses, &others) * pairs < STRICT_SIGNIFICANCE)
			return true;
	}
	return false;
}

static bool could_be_shared(const struct touch *touches, size_t count)
{
	bool several = false, written = false;
	for (size_t i = 0; i < count; i++) {
		several |= touches[i].task_id != touches->task_id;
		written |= touches[i].writes;
	}
	return several && written;
}

static enum sharing_verdict verdict_of(const struct handovers *handovers, const struct map *parties,
				       int64_t enough)
{
	/* A hundredth on the same bytes is what threads that trade places now and then give. */
	bool is_true = handovers->same >= enough && handovers->same * 100 > handovers->apart;
	bool is_false = handovers->apart >= enough &&
			(handovers_keep_apart(handovers) ||
			 has_private_bytes(parties, handovers->same ? STRICT_SIGNIFICANCE : 0.05));
	return (is_true ? VERDICT_TRUE : VERDICT_NONE) | (is_false ? VERDICT_FALSE : VERDICT_NONE);
}

struct error *judge_line(struct touch *touches, size_t count, struct judgement *judgement)
{
	*judgement = (struct judgement){ 0 };
	size_t hitm = 0;
	for (size_t i = 0; i < count; i++)
		hitm += touches[i].hitm;
	judgement->is_suspect = hitm >= ENOUGH_HITM;
	if (!could_be_shared(touches, count))
		return NULL;

	CLEANUP(map_clear) struct map parties = MAP_OF(struct party, task_id);
	TRY(mark_stretches(touches, count, &parties));
	for (const struct touch *to = touches + 1; to < touches + count; to++) {
		if (to[-1].is_contended && to->is_contended)
			count_handover(to - 1, to, &judgement->handovers);
		if (time_between(to - 1, to) <= CLOSE_NS)
			count_handover(to - 1, to, &judgement->close);
	}
	const struct handovers *handovers = &judgement->handovers;
	judgement->verdict =
		verdict_of(handovers, &parties,
			   hitm >= ENOUGH_HITM ? ENOUGH_HANDOVERS_WITH_HITM : ENOUGH_HANDOVERS);
	judgement->is_suspect |= handovers->same + handovers->apart > 0;
	return NULL;
}
