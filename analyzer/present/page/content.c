#include "analyzer/present/page/content.h"

#include <inttypes.h>

#include "analyzer/present/page/content.sql.h"
#include "analyzer/present/page/plots.h"
#include "analyzer/present/page/sheet.h"
#include "analyzer/present/stacks.h"
#include "analyzer/present/view.h"
#include "analyzer/query/function_names.h"
#include "base/arch/cache_line.h"
#include "base/number.h"
#include "base/text.h"

/* With the plots, which take under 1 MB, the budgets keep the page below 5 MB. */
enum {
	VIEWS_BUDGET_BYTES = 1900000, /* in equal parts */
	DETAILS_BUDGET_BYTES = 1700000,
	DETAIL_BUDGET_BYTES = 30000,
	LISTING_BUDGET_BYTES = 40000,
	MOST_LISTINGS = 6,
	MOST_VIEW_ROWS = 500,
	MOST_DETAIL_ROWS = 128,
	MOST_CALLER_ROWS = 24,
	MOST_DETAILED_OBJECTS = 50,
	/* With a call graph, each object's callers take a pass over the samples. This limits the
	 * sum of those passes. */
	MOST_ROWS_FOR_CALLERS = 500000,
	/* Under --time or --cpu, each object's details take a pass over the samples. */
	MOST_DETAILED_OBJECTS_BY_ROWS = 8,
};

/* For a function to get a listing of its source. */
static const double LEAST_LISTED_SHARE = 0.02;

#define DUMP_FLAGS (JSON_COMPACT | JSON_REAL_PRECISION(5))
#define ESCAPED_LESS_THAN "\\u003c"

static const char *const object_views[] = { "objects", "layout", "code", "threads", "callers" };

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
	return VIEWS_BUDGET_BYTES / MAX(count, 1);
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

static bool has_source(const struct table *lines)
{
	for (size_t row = 0; row < lines->row_count; row++)
		if (table_text(lines, row, "source"))
			return true;
	return false;
}

/* Of a module whose source is missing, one listing is enough to say so. */
static struct error *add_listings(struct report *report, json_t *listings)
{
	AUTO(table_free) struct table *hottest = NULL;
	TRY(table_create("hottest",
			 (const struct column[]){ { "function" }, { "module_id" }, { 0 } },
			 &hottest));
	TRY(table_query(hottest, report->db, sql_listed_functions, DB_REAL(LEAST_LISTED_SHARE),
			DB_INT(MOST_LISTINGS)));
	int64_t sourceless_id = -1;
	for (size_t row = 0, spent = 0; row < hottest->row_count; row++) {
		int64_t module_id = table_int(hottest, row, "module_id");
		if (module_id == sourceless_id)
			continue;
		const char *function = table_text(hottest, row, "function");
		bool is_known; /* the view refuses a name that is not */
		TRY(function_names_match(report->db, function, &is_known));
		if (!is_known)
			continue;
		AUTO_DOCUMENT struct document document = { 0 };
		TRY(view_find("annotate")->build(report, function, &document));
		if (!has_source(document_table(&document, MAIN_TABLE)))
			sourceless_id = module_id;
		json_t *listing = json_pack("{so}", "function", json_of_name(function));
		TRY_ALLOC(!json_array_append_new(listings, listing));
		TRY(add_sheet(listing, "sheet", &document, MOST_DETAIL_ROWS, LISTING_BUDGET_BYTES,
			      &spent));
	}
	return NULL;
}

/* Afterwards the report is good only for another filter. */
static struct error *add_details(struct report *report, struct filter filter, int64_t object_id,
				 bool with_callers, json_t *details, size_t *spent)
{
	char selector[24];
	snprintf(selector, sizeof(selector), "#%" PRId64, object_id);
	filter.object = selector;
	TRY(report_refilter(report, &filter));
	json_t *sheets = json_object();
	TRY_ALLOC(!json_object_set_new(details, selector + 1, sheets));
	for (size_t i = 0; i < COUNT_OF(object_views); i++) {
		const struct view *view = view_find(object_views[i]);
		bool is_layout = text_equal(view->name, "layout");
		bool is_callers = text_equal(view->name, "callers");
		if ((is_layout && !report->totals.typed) || (is_callers && !with_callers))
			continue;
		AUTO_DOCUMENT struct document document = { 0 };
		TRY(view->build(report, NULL, &document));
		/* The page says these once, not for each object. */
		if (!is_layout)
			notes_clear(&document.notes);
		TRY(add_sheet(sheets, view->name, &document,
			      is_callers ? MOST_CALLER_ROWS : MOST_DETAIL_ROWS, DETAIL_BUDGET_BYTES,
			      spent));
	}
	return NULL;
}

struct error *content_gather(struct db *db, const struct page_request *request, json_t **content)
{
	AUTO(json_decref) json_t *sheets = json_object();
	AUTO(json_decref) json_t *object_ids = json_array();
	AUTO(json_decref) json_t *listings = json_array();
	AUTO(json_decref) json_t *details = json_object();
	AUTO(json_decref) json_t *plots = NULL;
	TRY_ALLOC(sheets && object_ids && listings && details);
	AUTO(report_close) struct report *report = NULL;
	TRY(report_open(db, &request->filter, request->metric, &report));
	report->wishes = (struct view_wishes){ .for_screen = true,
					       .for_page = true,
					       .most_rows = MOST_VIEW_ROWS,
					       .symfs = request->symfs,
					       .input = request->input };
	TRY(add_views(report, sheets, object_ids));
	TRY(add_listings(report, listings));
	TRY(plots_make(report, object_ids, &plots));
	bool has_callers;
	int64_t rows;
	TRY(stacks_have_callers(report, &has_callers));
	TRY(db_integer(db, &rows, sql_sample_row_count));
	size_t with_callers = has_callers ? MOST_ROWS_FOR_CALLERS / (size_t)MAX(rows, 1) : 0;
	report->wishes.most_rows = MOST_DETAIL_ROWS;
	size_t spent = 0;
	for (size_t i = 0; i < json_array_size(object_ids) && spent < DETAILS_BUDGET_BYTES; i++)
		TRY(add_details(report, request->filter,
				json_integer_value(json_array_get(object_ids, i)), i < with_callers,
				details, &spent));
	TRY_ALLOC(*content = json_pack("{ss si sO sO sO sO}", "version", LOADSTONE_VERSION,
				       "cache_line_bytes", CACHE_LINE_BYTES, "views", sheets,
				       "listings", listings, "plots", plots, "details", details));
	return NULL;
}
