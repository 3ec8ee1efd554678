#include "analyzer/names/loops/visits.h"

#include "analyzer/names/loops/visits.sql.h"
#include "base/arch/cache_line.h"
#include "base/number.h"
#include "base/sorted.h"

enum {
	/* A run has to be long enough to hold several samples of each of many threads. */
	RUNS = 32,
	ROWS_IN_RUN = 2048,
};

/* Boyer and Moore's majority vote. */
static void vote(struct data_visit *visit, const struct blame *blame)
{
	if (!visit->field_lead) {
		visit->layout = blame->layout;
		visit->field = blame->field;
	}
	visit->field_lead +=
		visit->layout == blame->layout && visit->field == blame->field ? 1 : -1;
}

static struct error *take_row(struct naming *naming, const struct db_rows *row, int32_t run,
			      struct visits *visits)
{
	struct named_instruction *instruction =
		naming_find(&naming->instructions, row, "instruction_id");
	int64_t offset = db_int(row, "offset");
	struct blame blame = blame_offsets(
		naming, naming_find(&naming->origins, row, "origin_id"), instruction,
		(struct offsets){ true, offset, offset, .block_size = db_int(row, "size") });
	if (!instruction || !blame.object)
		return NULL;
	bool added;
	struct data_visit *visit = map_insert(
		&visits->by_key, &(struct visit_key){ instruction, blame.object }, &added);
	TRY_ALLOC(visit && (!added || vec_push(&visits->list, visit)));
	visit->samples++;
	visit->width = MIN(MAX(db_int(row, "width"), 0), UINT16_MAX);
	vote(visit, &blame);
	if (db_int(row, "index_lost") || instruction->has_rough_addresses)
		return NULL;
	/* Addresses of the kernel lose their top bits, so that differences cannot overflow. */
	uint64_t address = ((uint64_t)db_int(row, "base") + (uint64_t)offset) << 4 >> 4;
	/* An address read from a variable afterwards is the same for a batch of samples. */
	const footprint_list *seen = &visit->footprints;
	if (db_int(row, "is_nearby") && seen->count &&
	    seen->items[seen->count - 1].address == address)
		return NULL;
	if (blame.offsets.known)
		offsets_merge(&visit->offsets, &blame.offsets);
	visit->straddling +=
		(int64_t)(address % CACHE_LINE_BYTES) + visit->width > CACHE_LINE_BYTES;
	TRY_ALLOC(vec_push(&visit->footprints,
			   (struct footprint){ .address = address,
					       .time_ns = MAX(db_int(row, "time_ns"), 0),
					       .space_id = (int32_t)db_int(row, "space_id"),
					       .task_id = (int32_t)db_int(row, "task_id"),
					       .stream = (int32_t)instruction->id,
					       .run = run }));
	return NULL;
}

static struct error *read_run(struct naming *naming, int64_t first, int64_t count, int32_t run,
			      struct visits *visits)
{
	AUTO_ROWS struct db_rows rows = { 0 };
	TRY(db_query(naming->db, &rows, sql_visit_rows, DB_INT(first), DB_INT(first + count)));
	while (db_next(&rows))
		TRY(take_row(naming, &rows, run, visits));
	return db_rows_error(&rows);
}

static int by_key(const void *left, const void *right)
{
	const struct data_visit *a = *(struct data_visit *const *)left,
				*b = *(struct data_visit *const *)right;
	return COMPARE(a->key.instruction->id, b->key.instruction->id)
		       ?: COMPARE(a->key.object->id, b->key.object->id);
}

struct error *visits_read(struct naming *naming, struct visits *visits)
{
	visits->by_key = MAP_OF(struct data_visit, key);
	int64_t rows;
	TRY(db_integer(naming->db, &rows, sql_visit_row_count));
	/* First touches are rows too, and may outnumber the samples. */
	double length = ROWS_IN_RUN * (double)rows / MAX(naming->samples, 1);
	int64_t spacing = rows / RUNS + 1;
	bool is_whole = length >= (double)spacing;
	for (int32_t run = 0; run < RUNS; run++)
		TRY(read_run(naming, run * spacing, is_whole ? spacing : (int64_t)length,
			     is_whole ? 0 : run, visits));
	vec_sort(&visits->list, by_key);
	return NULL;
}

void visits_clear(struct visits *visits)
{
	MAP_FOREACH(struct data_visit, visit, &visits->by_key)
		vec_free(&visit->footprints);
	map_clear(&visits->by_key);
	vec_free(&visits->list);
}

struct data_visit **visits_of(const struct visits *visits,
			      const struct named_instruction *instruction, size_t *count)
{
	struct data_visit **all = visits->list.items;
	size_t first =
		SORTED_COUNT(i, visits->list.count, all[i]->key.instruction->id < instruction->id);
	*count = SORTED_COUNT(i, visits->list.count,
			      all[i]->key.instruction->id <= instruction->id) -
		 first;
	return *count ? all + first : NULL;
}
