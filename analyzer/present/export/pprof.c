#include "analyzer/present/export/pprof.h"

#include <math.h>

#include "analyzer/present/export/protobuf.h"
#include "analyzer/present/stacks.h"
#include "analyzer/present/stacks.sql.h"
#include "base/clock.h"
#include "base/text.h"

/* The field numbers of profile.proto. */
enum {
	PROFILE_SAMPLE_TYPE = 1,
	PROFILE_SAMPLE = 2,
	PROFILE_MAPPING = 3,
	PROFILE_LOCATION = 4,
	PROFILE_FUNCTION = 5,
	PROFILE_STRING = 6,
	PROFILE_TIME_NS = 9,
	PROFILE_DURATION_NS = 10,
	TYPE_NAME = 1,
	TYPE_UNIT = 2,
	SAMPLE_LOCATION = 1,
	SAMPLE_VALUE = 2,
	SAMPLE_LABEL = 3,
	LABEL_KEY = 1,
	LABEL_TEXT = 2,
	LABEL_NUMBER = 3,
	OWN_ID = 1, /* of a mapping, a location or a function */
	MAPPING_LIMIT = 3,
	MAPPING_FILE = 5,
	MAPPING_BUILD_ID = 6,
	MAPPING_HAS_FUNCTIONS = 7,
	MAPPING_HAS_INLINED = 10, /* the last of four such flags */
	LOCATION_MAPPING = 2,
	LOCATION_ADDRESS = 3,
	LOCATION_LINE = 4,
	LINE_FUNCTION = 1,
	LINE_NUMBER = 2,
	FUNCTION_NAME = 2,
	FUNCTION_FILE = 4,
};

/* Strings, mappings, functions and locations are each known by two numbers or by a text. */
struct numbered {
	uint64_t key[2];
	uint64_t id;
};

struct string {
	const char *text;
	uint64_t index;
};

/* Each part is written when it is first needed, since the fields of a message may interleave. */
struct pprof {
	struct gzip *gzip;
	struct protobuf profile; /* what has not been written yet */
	struct map strings, mappings, functions, locations;
	bool with_cost;
};

static void pprof_clear(struct pprof *pprof)
{
	gzip_free(pprof->gzip);
	protobuf_clear(&pprof->profile);
	map_clear(&pprof->strings);
	map_clear(&pprof->mappings);
	map_clear(&pprof->functions);
	map_clear(&pprof->locations);
}

/* Like the functions below, it leaves a failure in the profile, which the next write reports. */
static uint64_t string_index(struct pprof *pprof, const char *text)
{
	bool added = false;
	struct string *string = map_insert(&pprof->strings, text ? text : "", &added);
	AUTO_FREE char *printable = string && added ? strdup(string->text) : NULL;
	if (!string || (added && !printable)) {
		pprof->profile.failed = true;
		return 0;
	}
	if (added) {
		string->index = map_count(&pprof->strings) - 1;
		text_make_printable(printable); /* pprof prints names as they are */
		protobuf_add_text(&pprof->profile, PROFILE_STRING, printable);
	}
	return string->index;
}

/* If the key is new, starts `message` with its id and returns true. */
static bool introduce(struct pprof *pprof, struct map *map, uint64_t first, uint64_t second,
		      uint64_t *id, struct protobuf *message)
{
	bool added = false;
	struct numbered *entry = map_insert(map, (uint64_t[]){ first, second }, &added);
	pprof->profile.failed |= !entry;
	if (entry && added) {
		entry->id = map_count(map);
		protobuf_add_number(message, OWN_ID, entry->id);
	}
	*id = entry ? entry->id : 0;
	return entry && added;
}

static uint64_t mapping_id(struct pprof *pprof, const struct code *code)
{
	uint64_t id, file = string_index(pprof, code->module);
	uint64_t build_id = string_index(pprof, code->build_id);
	struct protobuf mapping = { 0 };
	if (!introduce(pprof, &pprof->mappings, file, build_id, &id, &mapping))
		return id;
	protobuf_add_number(&mapping, MAPPING_LIMIT, UINT64_MAX);
	protobuf_add_number(&mapping, MAPPING_FILE, file);
	protobuf_add_number(&mapping, MAPPING_BUILD_ID, build_id);
	/* Otherwise pprof would name the addresses again, from whatever file has that path. */
	for (unsigned flag = MAPPING_HAS_FUNCTIONS; flag <= MAPPING_HAS_INLINED; flag++)
		protobuf_add_number(&mapping, flag, true);
	protobuf_add_message(&pprof->profile, PROFILE_MAPPING, &mapping);
	return id;
}

static uint64_t function_id(struct pprof *pprof, const char *name_text, const char *file_text)
{
	uint64_t id, name = string_index(pprof, name_text), file = string_index(pprof, file_text);
	struct protobuf function = { 0 };
	if (!introduce(pprof, &pprof->functions, name, file, &id, &function))
		return id;
	protobuf_add_number(&function, FUNCTION_NAME, name);
	protobuf_add_number(&function, FUNCTION_FILE, file);
	protobuf_add_message(&pprof->profile, PROFILE_FUNCTION, &function);
	return id;
}

static void add_line(struct protobuf *location, uint64_t function, int64_t number)
{
	struct protobuf line = { 0 };
	protobuf_add_number(&line, LINE_FUNCTION, function);
	protobuf_add_number(&line, LINE_NUMBER, number);
	protobuf_add_message(location, LOCATION_LINE, &line);
}

static uint64_t code_location_id(struct pprof *pprof, const struct code *code)
{
	uint64_t id;
	struct protobuf location = { 0 };
	if (!introduce(pprof, &pprof->locations, code->id, 0, &id, &location))
		return id;
	if (code->module)
		protobuf_add_number(&location, LOCATION_MAPPING, mapping_id(pprof, code));
	protobuf_add_number(&location, LOCATION_ADDRESS, code->ip);
	VEC_FOREACH(line, &code->lines)
		add_line(&location, function_id(pprof, line->function, line->file), line->line);
	protobuf_add_message(&pprof->profile, PROFILE_LOCATION, &location);
	return id;
}

static uint64_t data_location_id(struct pprof *pprof, const char *name)
{
	uint64_t id, function = function_id(pprof, name, NULL);
	struct protobuf location = { 0 };
	if (!introduce(pprof, &pprof->locations, 0, function, &id, &location))
		return id;
	add_line(&location, function, 0);
	protobuf_add_message(&pprof->profile, PROFILE_LOCATION, &location);
	return id;
}

static void add_label(struct pprof *pprof, struct protobuf *sample, const char *key, unsigned field,
		      uint64_t value)
{
	struct protobuf label = { 0 };
	protobuf_add_number(&label, LABEL_KEY, string_index(pprof, key));
	protobuf_add_number(&label, field, value);
	protobuf_add_message(sample, SAMPLE_LABEL, &label);
}

static struct error *write_sample(void *context, const struct exported_stack *stack)
{
	struct pprof *pprof = context;
	struct protobuf sample = { 0 };
	if (stack->field)
		protobuf_add_number(&sample, SAMPLE_LOCATION,
				    data_location_id(pprof, stack->field));
	if (stack->object)
		protobuf_add_number(&sample, SAMPLE_LOCATION,
				    data_location_id(pprof, stack->object));
	VEC_FOREACH(code, &stack->codes)
		protobuf_add_number(&sample, SAMPLE_LOCATION, code_location_id(pprof, *code));
	protobuf_add_number(&sample, SAMPLE_VALUE, stack->samples);
	if (pprof->with_cost)
		protobuf_add_number(&sample, SAMPLE_VALUE, llround(stack->cost));
	if (stack->host)
		add_label(pprof, &sample, "host", LABEL_TEXT, string_index(pprof, stack->host));
	if (stack->comm)
		add_label(pprof, &sample, "comm", LABEL_TEXT, string_index(pprof, stack->comm));
	if (stack->pid >= 0)
		add_label(pprof, &sample, "pid", LABEL_NUMBER, stack->pid);
	if (stack->tid >= 0)
		add_label(pprof, &sample, "tid", LABEL_NUMBER, stack->tid);
	protobuf_add_message(&pprof->profile, PROFILE_SAMPLE, &sample);
	return gzip_write(pprof->gzip, &pprof->profile, false);
}

static void add_sample_type(struct pprof *pprof, const char *name, enum metric_unit unit)
{
	static const char *const units[] = { [METRIC_SAMPLES] = "count",
					     [METRIC_EVENTS] = "count",
					     [METRIC_TIME_NS] = "nanoseconds",
					     [METRIC_LATENCY_CYCLES] = "cycles" };
	struct protobuf type = { 0 };
	protobuf_add_number(&type, TYPE_NAME, string_index(pprof, name));
	protobuf_add_number(&type, TYPE_UNIT, string_index(pprof, units[unit]));
	protobuf_add_message(&pprof->profile, PROFILE_SAMPLE_TYPE, &type);
}

static struct error *add_time_span(struct pprof *pprof, struct db *db)
{
	AUTO_ROWS struct db_rows rows = { 0 };
	TRY(db_query(db, &rows, sql_time_span));
	if (db_next(&rows)) {
		protobuf_add_number(&pprof->profile, PROFILE_TIME_NS,
				    db_int(&rows, "started_at") * NS_PER_SECOND);
		protobuf_add_number(&pprof->profile, PROFILE_DURATION_NS,
				    db_int(&rows, "duration_ns"));
	}
	return db_rows_error(&rows);
}

struct error *pprof_write(struct report *report, FILE *out)
{
	const struct map numbers = MAP_OF(struct numbered, key);
	CLEANUP(pprof_clear)
	struct pprof pprof = { .strings = MAP_OF_STRINGS(struct string),
			       .mappings = numbers,
			       .functions = numbers,
			       .locations = numbers,
			       .with_cost = report->metric.unit != METRIC_SAMPLES };
	TRY(gzip_create(out, &pprof.gzip));
	string_index(&pprof, ""); /* the format wants it first */
	add_sample_type(&pprof, "samples", METRIC_SAMPLES);
	if (pprof.with_cost) /* the last type is the one that pprof shows */
		add_sample_type(&pprof, report->metric.name, report->metric.unit);
	TRY(add_time_span(&pprof, report->db));
	TRY(stacks_walk(report, true, write_sample, &pprof));
	return gzip_write(pprof.gzip, &pprof.profile, true);
}
