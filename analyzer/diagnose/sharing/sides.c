#include "analyzer/diagnose/sharing/sides.h"

#include <inttypes.h>
#include <stdio.h>

#include "analyzer/diagnose/sharing/sides.sql.h"
#include "base/number.h"
#include "base/text.h"

enum {
	/* Among more, a side with one sample is a passer-by, such as the thread that initialises.
	 */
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

/* Rather than a block, or a place such as "[heap]" or "server (.bss)". */
static bool is_variable(const struct side *side)
{
	bool is_declared = text_equal(side->kind, "global") || text_equal(side->kind, "tls") ||
			   text_equal(side->kind, "stack");
	return is_declared && side->object && !text_ends_with(side->object, ")") &&
	       !text_ends_with(side->object, "]");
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

/* The place of the side's block among those on the line, from 1; 0 if there is just one. */
static int number_block(const struct sides *sides, const struct side *side)
{
	int blocks = 1, number = 1;
	for (const struct side *next = sides->list.items + 1;
	     next < sides->list.items + sides->list.count; next++) {
		blocks += !side_same_block(next - 1, next);
		if (next == side)
			number = blocks;
	}
	return blocks > 1 ? number : 0;
}

/* The elements of a member that is an array all have its name. */
static bool has_namesake(const struct sides *sides, const struct side *side)
{
	VEC_FOREACH(other, &sides->list)
		if (side->field && text_equal(other->field, side->field) &&
		    other->offset != side->offset && other->element == side->element &&
		    side_same_block(other, side))
			return true;
	return false;
}

/* A lock's words mean nothing to its user, and less than a line holds only one, unless it spins. */
static bool stands_for_block(const struct side *side)
{
	if (!side->offset && side->block_bytes == side->touch->width)
		return true;
	return side_is_lock(side) && !strstr(side->function, "_spin_") && side->block_bytes > 0 &&
	       side->block_bytes < CACHE_LINE_BYTES;
}

static struct error *make_labels(const struct sides *sides, struct side *side)
{
	char block[sizeof("block 2147483647")] = "";
	int number = number_block(sides, side);
	if (number)
		snprintf(block, sizeof(block), "block %d", number);
	const char *variable = is_variable(side) ? side->object : block;
	/* A pointer stands for all its blocks, and in "[heap]" offsets do not count from it. */
	if (!*variable && side->variable && !text_starts_with(side->object ?: "[", "["))
		variable = side->variable;
	int64_t offset = side->offset;
	const char *dot = side->field ? "." : "", *field = side->field ? side->field : "";
	bool is_whole = *variable && stands_for_block(side);
	if (side->element_bytes && (side->field || side->touch->width >= side->element_bytes))
		side->label =
			text_format("%s[%" PRId64 "]%s%s", variable, side->element, dot, field);
	else if (side->field || is_whole)
		side->label = text_format("%s%s%s", variable, *variable ? dot : "", field);
	else
		side->label = text_format("%s%c0x%" PRIx64, variable, offset < 0 ? '-' : '+',
					  offset < 0 ? -(uint64_t)offset : (uint64_t)offset);
	TRY_ALLOC(side->label);
	if (has_namesake(sides, side)) {
		AUTO_FREE char *ambiguous = side->label;
		TRY_ALLOC(side->label = text_format("%s at byte %d", ambiguous,
						    (int)(side->touch->at % CACHE_LINE_BYTES)));
	}
	TRY_ALLOC(side->name = strdup(side->field ? side->field : side->label));
	return NULL;
}

static struct error *name_side(struct db *db, struct side *side)
{
	AUTO_ROWS struct db_rows row = { 0 };
	TRY(db_query(db, &row, sql_names, DB_INT(side->touch->sample_id),
		     DB_INT(CACHE_LINE_BYTES)));
	if (!db_next(&row))
		return error_first(db_rows_error(&row), error_new("a sample has disappeared"));
	side->object_id = db_int(&row, "object_id");
	side->source_line = db_int(&row, "source_line");
	side->is_own_code = db_int(&row, "is_own_code");
	side->ip = db_int(&row, "ip");
	side->code_offset = db_int(&row, "code_offset");
	TRY_ALLOC(copy_text(&side->object, &row, "object") &&
		  copy_text(&side->variable, &row, "variable") &&
		  copy_text(&side->object_label, &row, "object_label") &&
		  copy_text(&side->kind, &row, "kind") && copy_text(&side->type, &row, "type") &&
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
		TRY(make_labels(sides, side));
	return NULL;
}

void sides_clear(struct sides *sides)
{
	VEC_FOREACH(side, &sides->list) {
		char *texts[] = { side->object,	  side->kind,	  side->type,	     side->field,
				  side->function, side->file,	  side->module,	     side->name,
				  side->label,	  side->variable, side->object_label };
		for (size_t i = 0; i < COUNT_OF(texts); i++)
			free(texts[i]);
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
