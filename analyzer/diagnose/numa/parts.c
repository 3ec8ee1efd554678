/*
 * Both tests compare how often owners meet with how often they would if each used all of the
 * object. Offset ranges need few samples, but see only one contiguous part for each owner. Pairs of
 * samples on one page also see striped parts and separate heap blocks, but need more samples.
 */
#include "analyzer/diagnose/numa/parts.h"

#include "analyzer/diagnose/numa/parts.sql.h"
#include "base/number.h"

/* Owners that meet less than this, beside ones that share everything, keep to their parts. */
static const double MOST_MEETING = 0.3;

enum {
	LEAST_RANGE_SAMPLES = 4, /* of one owner, for its range of offsets to count */
	LEAST_PAGE_PAIRS = 60,	 /* which takes about 8 x sqrt(the object's pages) samples */
	MOST_ROWS_READ = 50000,
};

struct range {
	double start, end, samples;
};

struct page_users {
	VEC(struct range) ranges; /* the busiest first */
	double samples;
};

static int compare_reals(const void *left, const void *right)
{
	return COMPARE(*(const double *)left, *(const double *)right);
}

static struct error *read_ranges(struct db *db, const struct usage *usage, bool by_thread,
				 struct page_users *layout)
{
	AUTO_ROWS struct db_rows rows = { 0 };
	TRY(db_query(db, &rows, sql_owner_ranges, DB_INT(usage->object_id),
		     DB_INT(usage->recording_id), DB_INT(by_thread)));
	while (db_next(&rows)) {
		double samples = db_real(&rows, "samples"), low = db_real(&rows, "min_offset"),
		       high = db_real(&rows, "max_offset");
		if (samples < LEAST_RANGE_SAMPLES)
			continue;
		/* Samples fall short of the true ends by their spacing, and a page is not split. */
		double margin = (high - low) / (samples - 1) + (double)usage->page_size / 2;
		TRY_ALLOC(vec_push(&layout->ranges, (struct range){ .start = low - margin,
								    .end = high + margin,
								    .samples = samples }));
		layout->samples += samples;
	}
	return db_rows_error(&rows);
}

/* The samples between two edges that are not those of the owner with the most there. */
static double outnumbered_between(const struct page_users *layout, double start, double end)
{
	double all = 0, most = 0;
	VEC_FOREACH(range, &layout->ranges) {
		if (range->start > start || range->end < end)
			continue;
		double samples = range->samples * (end - start) / (range->end - range->start);
		all += samples;
		most = MAX(most, samples);
	}
	return all - most;
}

static struct error *ranges_are_disjoint(struct db *db, const struct usage *usage, bool by_thread,
					 bool *disjoint)
{
	AUTO_VEC struct page_users layout = { 0 };
	TRY(read_ranges(db, usage, by_thread, &layout));
	*disjoint = false;
	if (layout.ranges.count < 2 || 2 * layout.samples < usage->used)
		return NULL;
	AUTO_VEC VEC(double) edges = { 0 };
	VEC_FOREACH(range, &layout.ranges)
		TRY_ALLOC(vec_push(&edges, range->start) && vec_push(&edges, range->end));
	vec_sort(&edges, compare_reals);
	double outnumbered = 0;
	for (size_t i = 1; i < edges.count; i++)
		outnumbered += outnumbered_between(&layout, edges.items[i - 1], edges.items[i]);
	*disjoint = outnumbered < MOST_MEETING * (layout.samples - layout.ranges.items[0].samples);
	return NULL;
}

struct page_sample {
	int64_t page, task_id, cpu_node;
};

struct page_samples {
	int64_t object_and_recording[2];
	VEC(struct page_sample) list;
};

static struct error *read_page_samples(struct parts *parts)
{
	parts->samples = MAP_OF(struct page_samples, object_and_recording);
	AUTO_ROWS struct db_rows rows = { 0 };
	TRY(db_query(parts->db, &rows, sql_page_samples, DB_INT(MOST_ROWS_READ)));
	while (db_next(&rows)) {
		int64_t key[] = { db_int(&rows, "object_id"), db_int(&rows, "recording_id") };
		struct page_samples *samples = map_insert(&parts->samples, key, NULL);
		struct page_sample sample = { db_int(&rows, "page"), db_int(&rows, "task_id") };
		if (!db_known_int(&rows, "cpu_node", &sample.cpu_node))
			sample.cpu_node = -1;
		TRY_ALLOC(samples && vec_push(&samples->list, sample));
	}
	return db_rows_error(&rows);
}

struct like_samples {
	int64_t key[2];
	double count;
};

/* Counts the ordered pairs of samples that have one key. */
struct pair_count {
	struct map groups;
	double pairs;
};

static bool count_sample(struct pair_count *count, int64_t page, int64_t owner)
{
	struct like_samples *group = map_insert(&count->groups, (int64_t[]){ page, owner }, NULL);
	if (group)
		count->pairs += 2 * group->count++;
	return group;
}

static void count_clear(struct pair_count *count)
{
	map_clear(&count->groups);
}

static struct error *pages_are_disjoint(const struct page_samples *samples, bool by_thread,
					bool *disjoint)
{
	CLEANUP(count_clear) struct pair_count by_page = { MAP_OF(struct like_samples, key) };
	CLEANUP(count_clear) struct pair_count by_owner = by_page;
	CLEANUP(count_clear) struct pair_count by_both = by_page;
	VEC_FOREACH(sample, &samples->list) {
		int64_t owner = by_thread ? sample->task_id : sample->cpu_node;
		TRY_ALLOC(count_sample(&by_page, sample->page, 0) &&
			  count_sample(&by_owner, 0, owner) &&
			  count_sample(&by_both, sample->page, owner));
	}
	double all = (double)samples->list.count;
	double mixed_by_chance = 1 - (by_owner.pairs + all) / (all * all);
	*disjoint = by_page.pairs >= LEAST_PAGE_PAIRS &&
		    by_page.pairs - by_both.pairs < MOST_MEETING * by_page.pairs * mixed_by_chance;
	return NULL;
}

void parts_clear(struct parts *parts)
{
	MAP_FOREACH(struct page_samples, samples, &parts->samples)
		vec_free(&samples->list);
	map_clear(&parts->samples);
}

/* By node, threads of one node may share a part. By thread, they may move between nodes. */
struct error *parts_are_disjoint(struct parts *parts, const struct usage *usage, bool *disjoint)
{
	*disjoint = false;
	for (int by_thread = 0; by_thread < 2 && !*disjoint; by_thread++)
		TRY(ranges_are_disjoint(parts->db, usage, by_thread, disjoint));
	if (*disjoint)
		return NULL;
	if (!parts->pages_read)
		TRY(read_page_samples(parts));
	parts->pages_read = true;
	const struct page_samples *samples =
		map_find(&parts->samples, (int64_t[]){ usage->object_id, usage->recording_id });
	for (int by_thread = 0; samples && by_thread < 2 && !*disjoint; by_thread++)
		TRY(pages_are_disjoint(samples, by_thread, disjoint));
	return NULL;
}
