#include "analyzer/diagnose/trial/fixable.h"

#include "analyzer/diagnose/trial/fixable.sql.h"
#include "base/text.h"

enum {
	SMALLEST_PAGE_BYTES = 4096
};

static bool copy_text(char **copy, const struct db_rows *row, const char *column)
{
	const char *text = db_text(row, column);
	return !text || (*copy = strdup(text));
}

static struct error *add_object(struct report *report, int64_t id, fixables *objects)
{
	AUTO_ROWS struct db_rows row = { 0 };
	TRY(db_query(report->db, &row, sql_describe_object, DB_INT(id)));
	if (!db_next(&row))
		return db_rows_error(&row);
	TRY_ALLOC(vec_push(objects,
			   (struct fixable){
				   .id = id,
				   .size = db_int(&row, "size"),
				   .language = language_named(db_text(&row, "language")),
				   .is_mapped = db_int(&row, "is_mapped"),
				   .is_in_image = db_int(&row, "is_in_image"),
				   .is_named_range = db_int(&row, "is_range"),
				   .holds_single_values = db_int(&row, "holds_single_values"),
				   .is_part = db_int(&row, "is_part"),
			   }));
	struct fixable *it = &objects->items[objects->count - 1];
	TRY_ALLOC(copy_text(&it->name, &row, "name") &&
		  copy_text(&it->variable, &row, "variable") &&
		  copy_text(&it->label, &row, "label") && copy_text(&it->kind, &row, "kind") &&
		  copy_text(&it->place, &row, "place") &&
		  copy_text(&it->allocator, &row, "allocator"));
	return NULL;
}

struct error *fixables_read(struct report *report, const char *ids, fixables *objects)
{
	for (char *end; *ids; ids = end + (*end != '\0')) {
		int64_t id = strtoll(ids, &end, 10);
		bool is_known = false;
		VEC_FOREACH(object, objects)
			is_known |= object->id == id;
		if (!is_known)
			TRY(add_object(report, id, objects));
	}
	return NULL;
}

void fixables_clear(fixables *objects)
{
	VEC_FOREACH(object, objects) {
		free(object->name);
		free(object->variable);
		free(object->label);
		free(object->kind);
		free(object->place);
		free(object->allocator);
	}
	vec_free(objects);
}

static const char *obstacle_of_global(const struct fixable *object, enum fix_kind kind)
{
	if (kind == FIX_ALIGN)
		return "a global cannot be moved without recompiling";
	if (kind == FIX_KEEP_FREED)
		return "a global is never freed";
	if (object->language == LANGUAGE_GO)
		return "a Go program loads no preloaded library";
	if (kind == FIX_HUGE_PAGES && object->size < FIX_HUGE_PAGE_BYTES)
		return "it is a global of less than one huge page, 2 MiB";
	return object->size < SMALLEST_PAGE_BYTES ? "it is a global of less than one page" : NULL;
}

const char *fixable_obstacle(const struct fixable *object, enum fix_kind kind)
{
	if (kind == FIX_ALIGN && object->is_mapped)
		return "it comes from mmap, and so starts on a page already";
	if (object->allocator)
		return kind == FIX_ALIGN && object->is_part ? "it is only a part of its blocks"
							    : NULL;
	if (text_equal(object->kind, "global") && object->is_in_image)
		return obstacle_of_global(object, kind);
	if (object->is_named_range)
		return "it is a range named with loadstone.h; choose the block or global that holds it";
	if (text_equal(object->kind, "heap") || text_equal(object->kind, "anon"))
		return "the capture does not say where it is allocated; launch the program with"
		       " `loadstone record`, and with heap tracking";
	return "it is neither a heap site nor a global";
}
