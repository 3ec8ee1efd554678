#include "analyzer/present/page/content.h"

#include <assert.h>
#include <inttypes.h>

#include "analyzer/present/page/plots.h"
#include "analyzer/present/page/sheet.h"
#include "analyzer/present/view.h"
#include "base/arch/cache_line.h"
#include "base/number.h"
#include "base/text.h"

/* With the plots, which take under 1 MB, the budgets keep the page below 5 MB. */
enum {
	VIEWS_BUDGET_BYTES = 2400000, /* in equal parts */
	DETAILS_BUDGET_BYTES = 1200000,
	DETAIL_BUDGET_BYTES = 30000,
	MOST_VIEW_ROWS = 500,
	MOST_DETAIL_ROWS = 128,
	MOST_DETAILED_OBJECTS = 50,
	/* Under --time or --cpu, each object's details take a pass over the samples. */
	MOST_DETAILED_OBJECTS_BY_ROWS = 8,
};

#define DUMP_FLAGS (JSON_COMPACT | JSON_REAL_PRECISION(5))
#define ESCAPED_LESS_THAN "\\u003c"

static const char *const object_views[] = { "objects", "layout", "code", "threads" };

struct sink {
	FILE *out; /* NULL only counts */
	size_t size;
};

/* In JSON, a '<' can stand only inside a string, where it may be escaped. */
static int put_escaped(const char *bytes, size_t size, void *context)
{
	struct sink *sink = context;
	for (size_t i = 0; i < size; i++) {
		bool escape = bytes[i] == '<';
		size_t length = escape ? strlen(ESCAPED_LESS_THAN) : 1;
		if (sink->out)
			fwrite(escape ? ESCAPED_LESS_THAN : &bytes[i], 1, length, sink->out);
		sink->size += length;
	}
	return 0;
}

bool content_write(const json_t *content, FILE *out)
{
	return !json_dump_callback(content, put_escaped, &(struct sink){ out }, DUMP_FLAGS);
}

/* Adds the document under `name`, with as many rows as fit the budget. Adds its size to *spent. */
static struct error *add_sheet(json_t *sheets, const char *name, const struct document *document,
			       size_t rows, size_t budget_bytes, size_t *spent)
{
	for (;; rows = rows * 2 / 3) {
		AUTO(json_decref) json_t *sheet = sheet_of_document(document, rows);
		struct sink sink = { 0 };
		TRY_ALLOC(sheet && !json_dump_callback(sheet, put_escaped, &sink, DUMP_FLAGS));
		if (sink.size > budget_bytes && rows > 1)
			continue;
		*spent += sink.size;
		TRY_ALLOC(!json_object_set(sheets, name, sheet));
		return NULL;
	}
}

static struct error *list_objects(const struct table *objects, size_t most, json_t *ids)
{
	for (size_t row = 0; row < objects->row_count && json_array_size(ids) < most; row++) {
		int64_t id = table_int(objects, row, "object_id");
		if (id && table_int(objects, row, "samples"))
			TRY_ALLOC(!json_array_append_new(ids, json_integer(id)));
	}
	return NULL;
}

static size_t view_budget_bytes(void)
{
	size_t count = 0;
	for (const struct view *const *view = views; *view; view++)
		count += !(*view)->off_page;
	assert(count);
	return VIEWS_BUDGET_BYTES / count;
}

/* Also lists the objects that get details. */
static struct error *add_views(struct report *report, json_t *sheets, json_t *object_ids)
{
	size_t most_objects =
		report->rereads_rows ? MOST_DETAILED_OBJECTS_BY_ROWS : MOST_DETAILED_OBJECTS;
	for (size_t i = 0, spent = 0; views[i]; i++) {
		const struct view *view = views[i];
		if (view->off_page)
			continue;
		AUTO_DOCUMENT struct document document = { 0 };
		if (text_equal(view->name, DEFAULT_VIEW)) {
			TRY(view_build(view, report, NULL, &document));
			TRY(list_objects(document_table(&document, MAIN_TABLE), most_objects,
					 object_ids));
		} else {
			TRY(view->build(report, NULL, &document));
		}
		TRY(add_sheet(sheets, view->name, &document, MOST_VIEW_ROWS, view_budget_bytes(),
			      &spent));
	}
	return NULL;
}

static struct error *add_details(struct db *db, struct filter filter, const char *metric,
				 int64_t object_id, json_t *details, size_t *spent)
{
	char selector[24];
	snprintf(selector, sizeof(selector), "#%" PRId64, object_id);
	filter.object = selector;
	AUTO(report_close) struct report *report = NULL;
	TRY(report_open(db, &filter, metric, &report));
	json_t *sheets = json_object();
	TRY_ALLOC(!json_object_set_new(details, selector + 1, sheets));
	for (size_t i = 0; i < COUNT_OF(object_views); i++) {
		const struct view *view = view_find(object_views[i]);
		AUTO_DOCUMENT struct document document = { 0 };
		TRY(view->build(report, NULL, &document));
		/* The page says these once, not for each object. */
		if (!text_equal(view->name, "layout"))
			notes_clear(&document.notes);
		TRY(add_sheet(sheets, view->name, &document, MOST_DETAIL_ROWS, DETAIL_BUDGET_BYTES,
			      spent));
	}
	return NULL;
}

struct error *content_gather(struct db *db, const struct filter *filter, const char *metric,
			     json_t **content)
{
	AUTO(json_decref) json_t *sheets = json_object();
	AUTO(json_decref) json_t *object_ids = json_array();
	AUTO(json_decref) json_t *details = json_object();
	AUTO(json_decref) json_t *plots = NULL;
	TRY_ALLOC(sheets && object_ids && details);
	{
		AUTO(report_close) struct report *report = NULL;
		TRY(report_open(db, filter, metric, &report));
		TRY(add_views(report, sheets, object_ids));
		TRY(plots_make(report, object_ids, &plots));
	}
	size_t spent = 0;
	for (size_t i = 0; i < json_array_size(object_ids) && spent < DETAILS_BUDGET_BYTES; i++)
		TRY(add_details(db, *filter, metric,
				json_integer_value(json_array_get(object_ids, i)), details,
				&spent));
	TRY_ALLOC(*content = json_pack("{ss si sO sO sO}", "version", LOADSTONE_VERSION,
				       "cache_line_bytes", CACHE_LINE_BYTES, "views", sheets,
				       "plots", plots, "details", details));
	return NULL;
}
