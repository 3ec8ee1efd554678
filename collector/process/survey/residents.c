#include "collector/process/survey/residents.h"

#include <math.h>

#include "base/number.h"
#include "collector/process/survey/survey.sql.h"

static const double AS_LARGE = 0.98;
static const double CLEARLY_LARGER = 1.1;
/* An estimate that could be further off than this, as a part of itself, is no answer. */
static const double MOST_ERROR = 0.2;

enum {
	/* An object can be made of many origins, so they are kept far below a large one's size. */
	LEAST_KEPT_BYTES = 32 << 10,
	LEAST_NEW_SITE_BYTES = 256 << 10,
};

struct resident {
	struct resident_key key;
	holding_list holdings;
	double peak_bytes, shifted_bytes;
	holding_list fullest; /* the latest look that lacked nothing */
	double shifted_by_then;
	uint64_t time_ns;
	bool was_seen, is_stored;
};

void residents_init(struct residents *residents, struct heap *heap, struct catalog *catalog)
{
	*residents = (struct residents){ heap, catalog, .kept = MAP_OF(struct resident, key) };
}

void residents_clear(struct residents *residents)
{
	MAP_FOREACH(struct resident, resident, &residents->kept) {
		vec_free(&resident->holdings);
		vec_free(&resident->fullest);
	}
	map_clear(&residents->kept);
	vec_free(&residents->round);
}

static int by_owner_and_turn(const void *left, const void *right)
{
	const struct holding *a = left, *b = right;
	return memcmp(&a->key, &b->key, sizeof(a->key)) ?: COMPARE(a->turn, b->turn);
}

static int by_node_and_place(const void *left, const void *right)
{
	const struct holding *a = left, *b = right;
	return COMPARE(a->node, b->node) ?: COMPARE(a->lo, b->lo) ?: COMPARE(a->hi, b->hi)
		?: COMPARE((uintptr_t)a->policy, (uintptr_t)b->policy);
}

/*
 * Shared pages count in just one process: that which makes the sum largest. Those after it do not
 * count at all, since a page that it shared may have become theirs alone before their turn came.
 */
static unsigned choose_last_turn(const struct holding *first, const struct holding *end)
{
	double own = 0, shared = 0, most = 0;
	unsigned best = first->turn;
	for (const struct holding *it = first; it < end; it++) {
		shared = it > first && it[-1].turn != it->turn ? 0 : shared;
		*(it->is_shared ? &shared : &own) += it->bytes;
		if (own + shared >= most) {
			most = own + shared;
			best = it->turn;
		}
	}
	return best;
}

static struct error *add_up(struct holding *first, struct holding *end, holding_list *sum)
{
	unsigned last = choose_last_turn(first, end);
	qsort(first, (size_t)(end - first), sizeof(*first), by_node_and_place);
	for (const struct holding *it = first; it < end; it++) {
		if (it->turn > last || (it->turn < last && it->is_shared))
			continue;
		struct holding *like = sum->count ? &sum->items[sum->count - 1] : NULL;
		if (!like || by_node_and_place(like, it) != 0) {
			TRY_ALLOC(vec_push(sum, *it));
			continue;
		}
		like->bytes += it->bytes;
		like->huge_bytes += it->huge_bytes;
		like->variance += it->variance;
	}
	return NULL;
}

static double bytes_on(const holding_list *holdings, int node)
{
	double bytes = 0;
	VEC_FOREACH(holding, holdings)
		bytes += holding->node == node ? holding->bytes : 0;
	return bytes;
}

static double all_bytes(const holding_list *holdings)
{
	double bytes = 0;
	VEC_FOREACH(holding, holdings)
		bytes += holding->bytes;
	return bytes;
}

/* What the nodes have in `a` beyond what they may have in `b`. */
static double surplus(const holding_list *a, const holding_list *b)
{
	double bytes = 0;
	VEC_FOREACH(it, a)
		if (it->node >= 0 && (it == a->items || it[-1].node != it->node))
			bytes += fmax(bytes_on(a, it->node) - bytes_on(b, it->node), 0);
	return fmax(bytes - bytes_on(b, -1), 0);
}

static bool is_better(const struct resident *resident, const holding_list *found)
{
	double bytes = all_bytes(found), kept = all_bytes(&resident->holdings);
	bool knows_as_much = bytes - bytes_on(found, -1) >=
			     AS_LARGE * (kept - bytes_on(&resident->holdings, -1));
	return bytes >= AS_LARGE * resident->peak_bytes &&
	       (knows_as_much || bytes > CLEARLY_LARGER * kept);
}

/* A page that is on its way between two nodes is missing from a look, so that is no base. */
static struct error *note_shift(struct resident *resident, const holding_list *found)
{
	holding_list *base = &resident->fullest;
	resident->shifted_bytes =
		resident->shifted_by_then + fmin(surplus(found, base), surplus(base, found));
	if (all_bytes(found) < all_bytes(base))
		return NULL;
	resident->shifted_by_then = resident->shifted_bytes;
	base->count = 0;
	VEC_FOREACH(holding, found)
		TRY_ALLOC(vec_push(base, *holding));
	return NULL;
}

static struct error *consider(struct residents *residents, struct holding *first,
			      struct holding *end, uint64_t time_ns)
{
	AUTO_VEC holding_list found = { 0 };
	TRY(add_up(first, end, &found));
	double bytes = all_bytes(&found), variance = 0;
	VEC_FOREACH(holding, &found)
		variance += holding->variance;
	if (bytes < LEAST_KEPT_BYTES || sqrt(variance) > MOST_ERROR * bytes)
		return NULL;
	struct resident *resident = map_insert(&residents->kept, &first->key, NULL);
	TRY_ALLOC(resident);
	bool is_new = !TAKE_OR(resident->was_seen, true);
	if ((is_new && first->is_doubtful) || !is_better(resident, &found))
		return NULL;
	TRY(note_shift(resident, &found));
	found = TAKE_OR(resident->holdings, found);
	resident->peak_bytes = fmax(resident->peak_bytes, bytes);
	resident->time_ns = time_ns;
	resident->is_stored = false;
	return NULL;
}

struct error *residents_end_round(struct residents *residents, uint64_t time_ns)
{
	vec_sort(&residents->round, by_owner_and_turn);
	struct holding *all = residents->round.items;
	size_t count = TAKE_OR(residents->round.count, 0);
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && memcmp(&all[end].key, &all[first].key, sizeof(all->key)) == 0)
			end++;
		TRY(consider(residents, all + first, all + end, time_ns));
	}
	return NULL;
}

/* Rounds so that the results add up to the rounded sum. */
static int64_t round_in_sum(double *sum, double bytes)
{
	int64_t before = llround(*sum);
	*sum += bytes;
	return llround(*sum) - before;
}

static struct error *store(struct residents *residents, struct resident *resident)
{
	uint32_t origin_id = (uint32_t)resident->key.origin_id;
	double bytes = all_bytes(&resident->holdings);
	if (resident->key.site)
		TRY(heap_site_origin(residents->heap, resident->key.site,
				     bytes >= LEAST_NEW_SITE_BYTES, &origin_id));
	if (!origin_id)
		return NULL;
	struct writer *writer = catalog_writer(residents->catalog);
	resident->is_stored = true;
	TRY(writer_put(writer, sql_forget_resident, DB_INT(origin_id), DB_INT(resident->key.part)));
	double sum = 0, huge_sum = 0;
	VEC_FOREACH(it, &resident->holdings) {
		int64_t whole = round_in_sum(&sum, it->bytes);
		int64_t huge = isnan(it->huge_bytes) ? -1 : round_in_sum(&huge_sum, it->huge_bytes);
		TRY(writer_put(writer, sql_add_resident, DB_INT(origin_id), DB_INT(it->key.part),
			       DB_INT(it->lo), DB_INT(it->hi), DB_INT_IF(it->node >= 0, it->node),
			       DB_TEXT(it->policy), DB_INT(whole),
			       DB_INT_IF(huge >= 0, MIN(huge, whole)), DB_INT(it->variance > 0),
			       catalog_time(residents->catalog, resident->time_ns),
			       DB_INT(llround(resident->shifted_bytes * it->bytes / bytes))));
	}
	return NULL;
}

struct error *residents_store(struct residents *residents)
{
	MAP_FOREACH(struct resident, resident, &residents->kept)
		if (!resident->is_stored && resident->holdings.count)
			TRY(store(residents, resident));
	return NULL;
}
