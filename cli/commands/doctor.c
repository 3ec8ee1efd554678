#include <inttypes.h>
#include <sys/utsname.h>

#include "base/number.h"
#include "base/text.h"
#include "cli/message.h"
#include "cli/render/render.h"
#include "collector/doctor/doctor.h"

#define APPEND(buffer, ...)                                                                        \
	snprintf((buffer) + strlen(buffer), sizeof(buffer) - strlen(buffer), __VA_ARGS__)

static const char *const health_names[] = {
	[HEALTH_UNAVAILABLE] = "unavailable",
	[HEALTH_LIMITED] = "limited",
	[HEALTH_WORKS] = "works",
};

static const char *const judgement_names[] = {
	[JUDGEMENT_MISSING] = "missing",
	[JUDGEMENT_WRONG] = "wrong",
	[JUDGEMENT_RIGHT] = "right",
};

#define OBSTACLE_COLUMNS                                                                           \
	{ "errno", COLUMN_TEXT }, { "obstacle", COLUMN_TEXT, .flags = DATA_ONLY },                 \
		{ "cause", COLUMN_TEXT, .flags = DATA_ONLY },                                      \
		{ "fix", COLUMN_TEXT, .flags = DATA_ONLY },                                        \
	{                                                                                          \
		"advice", COLUMN_DETAIL, .flags = SHOW_ONLY                                        \
	}

static const struct column event_columns[] = {
	{ "source", COLUMN_TEXT },
	{ "event", COLUMN_TEXT },
	{ "status", COLUMN_TEXT },
	{ "opens", COLUMN_FLAG, .spare = 3 },
	{ "counts", COLUMN_FLAG, .spare = 4 },
	{ "samples", COLUMN_COUNT, .spare = 1 },
	{ "highest_precision", COLUMN_NUMBER, .flags = DATA_ONLY },
	{ "addresses", COLUMN_TEXT },
	{ "latencies", COLUMN_TEXT },
	{ "levels", COLUMN_TEXT },
	{ "memory_latency_cycles", COLUMN_NUMBER, .flags = DATA_ONLY },
	{ "pmu", COLUMN_TEXT, .flags = DATA_ONLY },
	{ "cpu_wide_only", COLUMN_FLAG, .flags = DATA_ONLY },
	{ "cpus", COLUMN_TEXT, .flags = DATA_ONLY },
	{ "type", COLUMN_NUMBER, .flags = DATA_ONLY },
	{ "config", COLUMN_HEX, .flags = DATA_ONLY },
	{ "config1", COLUMN_HEX, .flags = DATA_ONLY },
	{ "config2", COLUMN_HEX, .flags = DATA_ONLY },
	{ "sample_type", COLUMN_HEX, .flags = DATA_ONLY },
	{ "precise_ip", COLUMN_NUMBER, .flags = DATA_ONLY },
	{ "period", COLUMN_NUMBER, .flags = DATA_ONLY },
	{ "frequency_hz", COLUMN_NUMBER, .flags = DATA_ONLY },
	{ "use_clockid", COLUMN_FLAG, .flags = DATA_ONLY },
	{ "fields", COLUMN_JSON, .flags = DATA_ONLY },
	{ "notes", COLUMN_JSON, .flags = DATA_ONLY },
	{ "arrived", COLUMN_DETAIL, .flags = SHOW_ONLY },
	OBSTACLE_COLUMNS,
	{ 0 },
};

static const struct column limit_columns[] = {
	{ "limit", COLUMN_TEXT },
	{ "status", COLUMN_TEXT },
	{ "detail", COLUMN_PROSE },
	OBSTACLE_COLUMNS,
	{ 0 },
};

static const struct column machine_columns[] = {
	{ "version", COLUMN_TEXT },
	{ "kernel", COLUMN_TEXT },
	{ "arch", COLUMN_TEXT },
	{ "cpu_vendor", COLUMN_TEXT },
	{ "cpu_family", COLUMN_NUMBER },
	{ "cpu_model", COLUMN_NUMBER },
	{ "cpus", COLUMN_NUMBER },
	{ "virtual_machine", COLUMN_FLAG },
	{ "perf_event_paranoid", COLUMN_NUMBER },
	{ "perf_event_max_sample_rate", COLUMN_NUMBER },
	{ "perf_event_mlock_kb", COLUMN_NUMBER },
	{ "cap_perfmon", COLUMN_FLAG },
	{ "cap_sys_admin", COLUMN_FLAG },
	{ "user_namespace", COLUMN_FLAG },
	{ "seccomp", COLUMN_FLAG },
	{ "auto_source", COLUMN_TEXT },
	{ "auto_reason", COLUMN_TEXT },
	{ "sysfs", COLUMN_JSON },
	{ 0 },
};

static struct db_value text_or_null(const char *text)
{
	return DB_TEXT(text && *text ? text : NULL);
}

static struct error *add_headlines(struct document *document, const struct diagnosis *diagnosis,
				   const struct utsname *system)
{
	const struct kernel_facts *facts = &diagnosis->facts;
	char paranoid[16] = "unknown";
	if (facts->has_paranoid)
		snprintf(paranoid, sizeof(paranoid), "%d", facts->paranoid);
	const char *rights = facts->cap_sys_admin ? "CAP_SYS_ADMIN"
			     : facts->cap_perfmon ? "CAP_PERFMON"
						  : "no capabilities";
	TRY(notes_add(&document->headlines, "%s, %d CPUs%s; Linux %s; perf_event_paranoid %s; %s%s",
		      cpu_vendor_name(facts->cpu.vendor) ?: system->machine,
		      id_set_count(&facts->online),
		      facts->cpu.virtual_machine ? ", a virtual machine" : "", system->release,
		      paranoid, rights, facts->seccomp ? "; a seccomp filter" : ""));
	if (!diagnosis->auto_source)
		return notes_add(&document->warnings, "`record` will fail: %s",
				 diagnosis->auto_reason);
	return notes_add(&document->headlines, "`record` will use source %s: %s",
			 diagnosis->auto_source, diagnosis->auto_reason);
}

static struct error *add_machine(struct document *document, const struct diagnosis *diagnosis)
{
	const struct kernel_facts *facts = &diagnosis->facts;
	struct utsname system = { 0 };
	uname(&system);
	TRY(add_headlines(document, diagnosis, &system));
	struct table *table;
	TRY(document_add_table(document, "machine", machine_columns, &table));
	table->single = table->data_only = true;
	const char *vendor = cpu_vendor_name(facts->cpu.vendor);
	TRY(table_add(table, { "version", DB_TEXT(LOADSTONE_VERSION) },
		      { "kernel", DB_TEXT(system.release) }, { "arch", DB_TEXT(system.machine) },
		      { "cpu_vendor", DB_TEXT(vendor) },
		      { "cpu_family", DB_INT_IF(vendor, facts->cpu.family) },
		      { "cpu_model", DB_INT_IF(vendor, facts->cpu.model) },
		      { "cpus", DB_INT(id_set_count(&facts->online)) },
		      { "virtual_machine", DB_INT(facts->cpu.virtual_machine) },
		      { "perf_event_paranoid", DB_INT_IF(facts->has_paranoid, facts->paranoid) },
		      { "perf_event_max_sample_rate",
			DB_INT_IF(facts->max_sample_rate_hz, facts->max_sample_rate_hz) },
		      { "perf_event_mlock_kb", DB_INT_IF(facts->has_paranoid, facts->mlock_kb) },
		      { "cap_perfmon", DB_INT(facts->cap_perfmon) },
		      { "cap_sys_admin", DB_INT(facts->cap_sys_admin) },
		      { "user_namespace", DB_INT(facts->user_namespace) },
		      { "seccomp", DB_INT(facts->seccomp) },
		      { "auto_source", DB_TEXT(diagnosis->auto_source) },
		      { "auto_reason", DB_TEXT(diagnosis->auto_reason) }));
	AUTO(json_decref) json_t *files = NULL;
	TRY(doctor_read_pmus(&files));
	return table_set_json(table, 0, "sysfs", TAKE(files));
}

/* Completes the last row. */
static struct error *set_obstacle(struct table *table, const struct obstacle *obstacle)
{
	if (!obstacle->kind)
		return NULL;
	size_t row = table->row_count - 1;
	bool repeated = row && text_equal(table_text(table, row - 1, "cause"), obstacle->cause) &&
			text_equal(table_text(table, row - 1, "fix") ?: "", obstacle->fix);
	TRY(table_set(table, row, "errno",
		      DB_TEXT(obstacle->code ? strerrorname_np(obstacle->code) : NULL)));
	TRY(table_set(table, row, "obstacle", DB_TEXT(obstacle->kind)));
	TRY(table_set(table, row, "cause", DB_TEXT(obstacle->cause)));
	TRY(table_set(table, row, "fix", text_or_null(obstacle->fix)));
	if (repeated)
		return table_set(table, row, "advice", DB_TEXT("the same obstacle"));
	return table_set_text(table, row, "advice", "%s%s%s", obstacle->cause,
			      *obstacle->fix ? "\nfix: " : "", obstacle->fix);
}

/* Which fields arrived: for people as a line, and for scripts as a count of samples for each. */
static struct error *set_fields(struct table *table, const struct event_finding *finding)
{
	const struct probe_result *probe = &finding->probe;
	const struct {
		const char *name;
		uint64_t samples;
	} fields[] = {
		{ "exact_ip", probe->exact_ips }, { "registers", probe->registers },
		{ "addr", probe->addresses },	  { "phys_addr", probe->physical_addresses },
		{ "weight", probe->latencies },	  { "level", probe->levels },
	};
	AUTO(json_decref) json_t *counts = json_object();
	char line[192] = "fields: ip";
	for (size_t i = 0; i < COUNT_OF(fields); i++) {
		TRY_ALLOC(!json_object_set_new(counts, fields[i].name,
					       json_integer((json_int_t)fields[i].samples)));
		if (fields[i].samples)
			APPEND(line, ", %s", fields[i].name);
	}
	if (finding->highest_precision >= 0)
		APPEND(line, "; precision up to %d", finding->highest_precision);
	if (probe->cold_median_cycles)
		APPEND(line, "; memory took %" PRIu64 " cycles", probe->cold_median_cycles);
	TRY(table_set(table, table->row_count - 1, "arrived", DB_TEXT(line)));
	return table_set_json(table, table->row_count - 1, "fields", TAKE(counts));
}

static struct error *set_notes(struct table *table, const struct notes *notes)
{
	AUTO(json_decref) json_t *lines = json_array();
	VEC_FOREACH(line, &notes->lines)
		TRY_ALLOC(!json_array_append_new(lines, json_of_text(*line)));
	return table_set_json(table, table->row_count - 1, "notes", TAKE(lines));
}

static struct error *add_event(struct table *table, const struct event_finding *finding)
{
	const struct perf_event_attr *attr = &finding->event.attr;
	const struct probe_result *probe = &finding->probe;
	bool opens = finding->opens, probed = probe->cpu >= 0 && !probe->obstacle.kind;
	AUTO_FREE char *cpus = id_set_format(&finding->event.cpus);
	TRY_ALLOC(cpus);
	TRY(table_add(table, { "source", DB_TEXT(finding->source) },
		      { "event", text_or_null(finding->event.name) },
		      { "status", DB_TEXT(health_names[finding->health]) },
		      { "opens", DB_INT(opens) }, { "counts", DB_INT_IF(probed, probe->count > 0) },
		      { "samples", DB_INT_IF(probed, probe->samples) },
		      { "highest_precision",
			DB_INT_IF(finding->highest_precision >= 0, finding->highest_precision) },
		      { "addresses", DB_TEXT(judgement_names[finding->addresses]) },
		      { "latencies", DB_TEXT(judgement_names[finding->latencies]) },
		      { "levels", DB_TEXT(judgement_names[finding->levels]) },
		      { "memory_latency_cycles",
			DB_INT_IF(probe->cold_median_cycles, probe->cold_median_cycles) },
		      { "pmu", text_or_null(finding->pmu) },
		      { "cpu_wide_only", DB_INT_IF(opens, finding->cpu_wide_only) },
		      { "cpus", text_or_null(cpus) }, { "type", DB_INT_IF(opens, attr->type) },
		      { "config", DB_INT_IF(opens, attr->config) },
		      { "config1", DB_INT_IF(opens, attr->config1) },
		      { "config2", DB_INT_IF(opens, attr->config2) },
		      { "sample_type", DB_INT_IF(opens, attr->sample_type) },
		      { "precise_ip", DB_INT_IF(opens, attr->precise_ip) },
		      { "period", DB_INT_IF(opens && !attr->freq, attr->sample_period) },
		      { "frequency_hz", DB_INT_IF(opens && attr->freq, attr->sample_freq) },
		      { "use_clockid", DB_INT_IF(opens, attr->use_clockid) }));
	if (probe->samples)
		TRY(set_fields(table, finding));
	TRY(set_notes(table, &finding->notes));
	return set_obstacle(table, &finding->obstacle);
}

static struct error *describe(const struct diagnosis *diagnosis, enum format format,
			      struct document *document)
{
	TRY(add_machine(document, diagnosis));
	struct table *table;
	TRY(document_add_table(document, MAIN_TABLE, event_columns, &table));
	VEC_FOREACH(finding, &diagnosis->events)
		TRY(add_event(table, finding));
	VEC_FOREACH(line, &diagnosis->auto_notes.lines)
		TRY(notes_add(&document->notes, "`record` will say: %s", *line));
	TRY(document_add_table(document, "limits", limit_columns, &table));
	VEC_FOREACH(finding, &diagnosis->limits) {
		const struct obstacle *obstacle = &finding->obstacle;
		TRY(table_add(table, { "limit", DB_TEXT(finding->name) },
			      { "status", DB_TEXT(health_names[finding->health]) },
			      { "detail", text_or_null(finding->detail) }));
		TRY(set_obstacle(table, obstacle));
		/* CSV has room for only the main table. */
		if (obstacle->kind && format == FORMAT_CSV)
			TRY(notes_add(&document->warnings, "%s: %s%s%s", finding->name,
				      obstacle->cause, *obstacle->fix ? ": " : "", obstacle->fix));
	}
	return NULL;
}

static struct error *doctor(enum format format)
{
	CLEANUP(diagnosis_clear) struct diagnosis diagnosis = { 0 };
	AUTO_DOCUMENT struct document document = { 0 };
	TRY(doctor_examine(&diagnosis));
	TRY(describe(&diagnosis, format, &document));
	return render_document(stdout, format, &document);
}

static int run(const struct arguments *arguments)
{
	enum format format;
	struct error *error = render_format(arguments, &format);
	return error ? message_usage(arguments, error) : message_failure(arguments, doctor(format));
}

const struct command command_doctor = {
	.name = "doctor",
	.summary = "test what this machine can sample, and say what is in the way",
	.usage = "[--format FORMAT]",
	.details =
		"Opens each source for real and samples a known access pattern in a thread of\n"
		"its own. It changes no setting, and exits with 0 whatever it finds. Attach the\n"
		"JSON to a bug report; it holds no host, user or program names.",
	.examples = "loadstone doctor\n"
		    "loadstone doctor --format json > doctor.json",
	.options = (const struct option_spec[]){ OPTION_FORMAT, { 0 } },
	.pages = true,
	.run = run,
};
