#include "analyzer/query/filter.h"

#include "analyzer/query/filter.sql.h"
#include "analyzer/query/function_names.h"
#include "analyzer/query/row_sums.h"
#include "analyzer/query/units.h"
#include "base/id_set.h"
#include "base/number.h"
#include "base/quantity.h"
#include "base/text.h"

struct time_range {
	int64_t from_ns, to_ns;
};

static struct error *check_ids(const char *option, const char *list)
{
	for (const char *id = list; id; id = *id ? id + 1 : NULL) {
		size_t digits = strspn(id, "0123456789");
		bool leading_zero = digits > 1 && *id == '0';
		id += digits;
		if (!digits || leading_zero || (*id && *id != ','))
			return error_new("%s takes numbers with commas between them, such as 12,15,"
					 " not '%s'",
					 option, list);
	}
	return NULL;
}

/* Reads up to `stop`. An empty time leaves *time_ns alone. */
static bool parse_time(const char *text, const char *stop, int64_t *time_ns)
{
	return text == stop || quantity_duration(text, (size_t)(stop - text), time_ns);
}

static struct error *parse_range(const char *text, struct time_range *range)
{
	*range = (struct time_range){ INT64_MIN, INT64_MAX };
	if (!text)
		return NULL;
	const char *comma = strchr(text, ',');
	if (!comma || !parse_time(text, comma, &range->from_ns) ||
	    !parse_time(comma + 1, strchr(comma, 0), &range->to_ns))
		return error_new("--time takes FROM,TO in seconds since the start, such as 1.5,3 or"
				 " 200ms, (to the end), not '%s'",
				 text);
	if (range->from_ns > range->to_ns)
		return error_new("--time %s ends before it starts", text);
	return NULL;
}

static struct error *check_cpus(const char *list)
{
	struct id_set cpus;
	struct error *error = list ? id_set_parse(&cpus, list) : NULL;
	if (error)
		return error_wrap(error, "--cpu");
	return list && !id_set_count(&cpus) ? error_new("--cpu takes a list such as 0-3,8") : NULL;
}

static bool chooses_tasks(const struct filter *filter)
{
	return filter->captures || filter->pids || filter->tids || filter->comm || filter->program;
}

struct error *filter_check(const struct filter *filter)
{
	TRY(check_ids("--capture", filter->captures));
	TRY(check_ids("--pid", filter->pids));
	TRY(check_ids("--tid", filter->tids));
	if (text_equal(filter->object, "") || text_equal(filter->type, ""))
		return error_new("--object and --type take a name, which cannot be empty");
	if (text_equal(filter->function, "") || text_equal(filter->comm, "") ||
	    text_equal(filter->program, ""))
		return error_new(
			"--function, --comm and --program take a name, which cannot be empty");
	TRY(check_cpus(filter->cpus));
	return parse_range(filter->time, &(struct time_range){ 0 });
}

char *filter_describe(const struct filter *filter)
{
	const char *const parts[][2] = {
		{ "--capture", filter->captures },  { "--pid", filter->pids },
		{ "--tid", filter->tids },	    { "--time", filter->time },
		{ "--object", filter->object },	    { "--type", filter->type },
		{ "--function", filter->function }, { "--comm", filter->comm },
		{ "--cpu", filter->cpus },	    { "--program", filter->program },
	};
	char *text = strdup("");
	for (size_t i = 0; text && i < COUNT_OF(parts); i++) {
		if (!parts[i][1])
			continue;
		AUTO_FREE char *before = text;
		text = text_format("%s%s%s %s", before, *before ? " " : "", parts[i][0],
				   parts[i][1]);
	}
	return text;
}

static struct error *choose_named(struct db *db, const char *sql, const char *kind,
				  const char *name, const char *view, struct notes *notes)
{
	if (!name)
		return NULL;
	TRY(db_run(db, sql, DB_TEXT(name)));
	if (sqlite3_changes(db->handle))
		return NULL;
	return notes_add(notes, "No %s is named like '%s': `loadstone report %s` lists them.", kind,
			 name, view);
}

static struct error *note_late_start(struct db *db, struct time_range range, struct notes *notes)
{
	int64_t duration_ns;
	TRY(db_integer(db, &duration_ns, sql_longest_recording));
	if (range.from_ns <= duration_ns)
		return NULL;
	return notes_add(notes, "--time counts from the start of the recording, which lasts %s.",
			 format_duration((double)duration_ns).text);
}

static struct error *choose_tasks(struct db *db, const struct filter *filter, struct notes *notes)
{
	TRY(db_run(db, sql_choose_phases, DB_TEXT(filter->captures), DB_TEXT(filter->pids),
		   DB_TEXT(filter->tids), DB_TEXT(filter->comm), DB_TEXT(filter->program)));
	if (!chooses_tasks(filter) || sqlite3_changes(db->handle))
		return NULL;
	return notes_add(notes, "No such task: `loadstone report %s` lists them.",
			 filter->program ? "programs" : "threads");
}

/* *by_callers is set if some samples pass only by their stacks, which the facts do not have. */
static struct error *choose_code(struct db *db, const char *function, struct notes *notes,
				 bool *by_callers)
{
	if (!function)
		return NULL;
	bool any;
	TRY(function_names_match(db, function, &any));
	if (!any)
		return notes_add(
			notes,
			"No function is named like '%s': `loadstone report code` lists them.",
			function);
	TRY(function_names_find_callers(db, by_callers));
	return db_exec(db, sql_choose_code);
}

static struct error *choose_cpus(struct db *db, const char *list, struct notes *notes)
{
	if (!list)
		return NULL;
	struct id_set cpus;
	TRY(id_set_parse(&cpus, list));
	ID_SET_FOREACH(cpu, &cpus)
		TRY(db_run(db, sql_choose_cpu, DB_INT(cpu)));
	int64_t knows_cpus;
	TRY(db_integer(db, &knows_cpus, sql_knows_cpus));
	return knows_cpus
		       ? NULL
		       : notes_add(notes, "No sample says on which CPU it was taken, so none passes"
					  " --cpu. `perf record` needs --sample-cpu for that.");
}

struct error *filter_choose_objects(struct db *db, const char *name)
{
	TRY(db_run(db, sql_forget_objects));
	return db_run(db, sql_choose_objects, DB_TEXT(name));
}

struct error *filter_apply(struct db *db, const struct filter *filter, struct notes *notes,
			   bool *read_rows)
{
	TRY(filter_check(filter));
	struct time_range range;
	TRY(parse_range(filter->time, &range));
	TRY(db_exec(db, sql_create));
	TRY(db_run(db, sql_describe, DB_INT(range.from_ns), DB_INT(range.to_ns),
		   DB_INT(filter->time != NULL), DB_INT(chooses_tasks(filter)),
		   DB_INT(filter->object != NULL), DB_INT(filter->type != NULL),
		   DB_INT(filter->function != NULL), DB_INT(filter->cpus != NULL)));
	TRY(choose_tasks(db, filter, notes));
	TRY(choose_named(db, sql_choose_objects, "object", filter->object, "objects", notes));
	TRY(choose_named(db, sql_choose_types, "type", filter->type, "fields", notes));
	bool by_callers = false;
	TRY(choose_code(db, filter->function, notes, &by_callers));
	TRY(choose_cpus(db, filter->cpus, notes));
	*read_rows = filter->time || filter->cpus || by_callers;
	if (!*read_rows && !chooses_tasks(filter) && !filter->object && !filter->type &&
	    !filter->function)
		return db_exec(db, sql_pass_all);
	TRY(db_exec(db, sql_pass_some));
	if (!*read_rows)
		return db_run(db, sql_keep_from_facts);
	TRY(note_late_start(db, range, notes));
	if (filter->time)
		TRY(db_exec(db, sql_narrow_to_time));
	return row_sums_keep(db);
}

struct error *filter_remove(struct db *db)
{
	return db_exec(db, sql_remove);
}
