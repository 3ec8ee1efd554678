#include "analyzer/diagnose/sharing/sides.h"

#include "analyzer/diagnose/sharing/side_labels.h"
#include "analyzer/diagnose/sharing/sides.sql.h"
#include "base/number.h"
#include "base/text.h"

enum {
	/* Among more, a side with one sample is a passer-by, like the thread that sets up. */
	MANY_TOUCHES = 2 * CACHE_LINE_BYTES
};

typedef VEC(const struct touch *) touch_list;

static int compare_sides(const struct touch *a, const struct touch *b)
{
	if (a->at != b->at)
		return COMPARE(a->at, b->at);
	return a->writes != b->writes ? COMPARE(b->writes, a->writes)
				      : COMPARE(a->origin_id, b->origin_id);
}

static int by_side_and_instruction(const void *left, const void *right)
{
	const struct touch *a = *(const struct touch *const *)left;
	const struct touch *b = *(const struct touch *const *)right;
	int order = compare_sides(a, b);
	if (!order)
		order = COMPARE(a->instruction_id, b->instruction_id);
	return order ? order : COMPARE(a->sample_id, b->sample_id);
}

static bool copy_text(char **text, const struct db_rows *row, const char *column)
{
	return !db_text(row, column) || (*text = strdup(db_text(row, column)));
}

bool side_is_lock(const struct side *side)
{
	static const char *const takers[] = {
		"pthread_mutex_", "pthread_rwlock_", "pthread_spin_",
		"lll_",		  "::futex::Mutex",  "::futex::RwLock"
	};
	for (size_t i = 0; side->function && i < COUNT_OF(takers); i++)
		if (strstr(side->function, takers[i]))
			return true;
	return false;
}

static struct error *find_levels(struct db *db, const struct db_rows *names, struct side *side)
{
	static const struct column columns[] = {
		{ "type_id" }, { "type" },  { "size" },	       { "is_own" },	    { "language" },
		{ "start" },   { "name" },  { "part_offset" }, { "element_size" },  { "element" },
		{ "bounds" },  { "field" }, { "member" },      { "member_offset" }, { 0 },
	};
	TRY(table_create("levels", columns, &side->levels));
	TRY(table_query(side->levels, db, sql_levels, DB_ID(db_int(names, "type_id")),
			DB_INT(db_int(names, "type_offset")), DB_INT(side->offset),
			DB_INT(db_int(names, "is_placed")), DB_ID(side->element_bytes),
			DB_INT(side->element), DB_TEXT(db_text(names, "bounds"))));
	side->language = language_named(db_text(names, "language"));
	for (size_t level = side->levels->row_count; level--;)
		if (table_int(side->levels, level, "is_own"))
			side->language = language_named(table_text(side->levels, level, "language"))
						 ?: side->language;
	return NULL;
}

static struct error *name_side(struct db *db, struct side *side)
{
	AUTO_ROWS struct db_rows row = { 0 };
	TRY(db_query(db, &row, sql_names, DB_INT(side->touch->sample_id), DB_INT(CACHE_LINE_BYTES),
		     DB_INT(side->touch->instruction_id)));
	if (!db_next(&row))
		return error_first(db_rows_error(&row), error_new("a sample has disappeared"));
	side->object_id = db_int(&row, "object_id");
	side->held_id = db_int(&row, "held_id");
	side->source_line = db_int(&row, "source_line");
	side->is_own_code = db_int(&row, "is_own_code");
	side->ip = db_int(&row, "ip");
	side->code_offset = db_int(&row, "code_offset");
	TRY_ALLOC(copy_text(&side->object, &row, "object") &&
		  copy_text(&side->variable, &row, "variable") &&
		  copy_text(&side->object_label, &row, "object_label") &&
		  copy_text(&side->kind, &row, "kind") && copy_text(&side->type, &row, "type") &&
		  copy_text(&side->held_type, &row, "held_type") &&
		  copy_text(&side->allocator, &row, "allocator") &&
		  copy_text(&side->field, &row, "field") &&
		  copy_text(&side->function, &row, "function") &&
		  copy_text(&side->file, &row, "file") && copy_text(&side->module, &row, "module"));
	side->offset = db_int(&row, "offset");
	side->block_bytes = db_int(&row, "block_bytes");
	int64_t element_bytes = db_int(&row, "element_bytes");
	if (element_bytes > 0 && side->block_bytes / 2 >= element_bytes) {
		side->element = (side->offset - db_int(&row, "type_start")) / element_bytes;
		side->element_bytes = element_bytes;
	}
	TRY(find_levels(db, &row, side));
	VEC_FOREACH(task_id, &side->task_ids) {
		int64_t tid;
		TRY(db_integer(db, &tid, sql_tid, DB_INT(*task_id)));
		TRY_ALLOC(vec_push(&side->tids, tid));
	}
	return NULL;
}

static int by_id(const void *left, const void *right)
{
	return COMPARE(*(const int32_t *)left, *(const int32_t *)right);
}

static void sort_distinct(id_list *ids)
{
	vec_sort(ids, by_id);
	size_t kept = 0;
	VEC_FOREACH(id, ids)
		if (!kept || *id != ids->items[kept - 1])
			ids->items[kept++] = *id;
	ids->count = kept;
}

/* `touches` are one side's, by instruction. */
static struct error *add_side(struct sides *sides, const struct touch *const *touches, size_t count)
{
	TRY_ALLOC(vec_push(&sides->list, (struct side){ touches[0], .samples = (int64_t)count }));
	struct side *side = &sides->list.items[sides->list.count - 1];
	for (size_t i = 0, run = 0, longest = 0; i < count; i++) {
		run = i && touches[i]->instruction_id == touches[i - 1]->instruction_id ? run + 1
											: 1;
		if (run > longest) {
			longest = run;
			side->touch = touches[i];
		}
		side->hitm += touches[i]->hitm;
		TRY_ALLOC(vec_push(&side->task_ids, touches[i]->task_id));
	}
	sort_distinct(&side->task_ids);
	return NULL;
}

static struct error *count_users(const touch_list *touches, struct sides *sides)
{
	AUTO_VEC id_list tasks = { 0 }, spaces = { 0 };
	VEC_FOREACH(touch, touches)
		TRY_ALLOC(vec_push(&tasks, (*touch)->task_id) &&
			  vec_push(&spaces, (*touch)->space_id));
	sort_distinct(&tasks);
	sort_distinct(&spaces);
	sides->threads = (int64_t)tasks.count;
	sides->processes = (int64_t)spaces.count;
	return NULL;
}

struct error *sides_find(struct db *db, const struct shared_line *line, struct sides *sides)
{
	AUTO_VEC touch_list touches = { 0 };
	for (size_t i = 0; i < line->touch_count; i++)
		if (line->touches[i].is_contended)
			TRY_ALLOC(vec_push(&touches, &line->touches[i]));
	vec_sort(&touches, by_side_and_instruction);
	TRY(count_users(&touches, sides));

	size_t fewest = touches.count > MANY_TOUCHES ? 2 : 1;
	for (size_t first = 0, end = 0; first < touches.count; first = end) {
		while (end < touches.count &&
		       !compare_sides(touches.items[first], touches.items[end]))
			end++;
		if (end - first >= fewest || (end == touches.count && !sides->list.count))
			TRY(add_side(sides, &touches.items[first], end - first));
	}
	VEC_FOREACH(side, &sides->list) {
		TRY(name_side(db, side));
		if (!sides->busiest || side->samples > sides->busiest->samples)
			sides->busiest = side;
	}
	VEC_FOREACH(side, &sides->list)
		TRY(side_labels_make(sides, side));
	return NULL;
}

void sides_clear(struct sides *sides)
{
	VEC_FOREACH(side, &sides->list) {
		char *texts[] = { side->object,	   side->kind,	       side->type,
				  side->field,	   side->function,     side->file,
				  side->module,	   side->name,	       side->label,
				  side->variable,  side->object_label, side->allocator,
				  side->held_type, side->tag };
		for (size_t i = 0; i < COUNT_OF(texts); i++)
			free(texts[i]);
		table_free(side->levels);
		vec_free(&side->task_ids);
		vec_free(&side->tids);
	}
	vec_free(&sides->list);
}

bool side_same_block(const struct side *a, const struct side *b)
{
	/* Each process has a region of its own for memory that they share. */
	return a->object_id == b->object_id &&
	       (a->touch->memory < 0 || !text_equal(a->kind, "heap") ||
		a->touch->block == b->touch->block);
}
