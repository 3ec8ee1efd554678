#include "collector/process/jit/jit_names.h"

#include <fcntl.h>

#include "base/text.h"
#include "collector/process/jit/jit_process.h"
#include "collector/process/space.sql.h"

/* Sets a version's number apart from an offset or an address. */
#define VERSION_MARK (UINT64_C(1) << 63)

enum {
	MOST_VERSIONS = 1 << 20, /* bounds our memory; later code has no name */
	MOST_ANCESTORS = 4,
	WATCH_INTERVAL_NS = 50 * NS_PER_MS,
	IMPORT_SLACK_SECONDS = 2, /* an import knows its start only roughly */
	FEW_SAMPLES = 20,
	WORTH_SAYING_PERCENT = 10,
};

struct jit_row {
	uint32_t instruction_id, version;
};

struct jit_names {
	struct tasks *tasks;
	struct map names, processes;
	jit_versions versions;
	VEC(struct jit_row) waiting; /* instructions whose version had no name yet */
	uint32_t last_instruction_id;
	uint64_t watched_ns, unnamed_samples;
	struct {
		uint64_t samples;
		pid_t pid;
		enum perf_map_state state;
		bool is_cut;
	} worst; /* the process with the most samples that have no name */
};

struct error *jit_names_create(struct tasks *tasks, struct jit_names **jit)
{
	TRY_ALLOC(*jit = malloc(sizeof(**jit)));
	**jit = (struct jit_names){ tasks,
				    MAP_OF_STRINGS(const char *),
				    { sizeof(void *), sizeof(struct jit_process) } };
	return NULL;
}

void jit_names_free(struct jit_names *jit)
{
	if (!jit)
		return;
	MAP_FOREACH(struct jit_process, process, &jit->processes)
		jit_process_clear(process);
	map_clear(&jit->processes);
	map_clear(&jit->names);
	vec_free(&jit->versions);
	vec_free(&jit->waiting);
	free(jit);
}

static struct error *find_process(struct jit_names *jit, struct space *space,
				  struct jit_process **process)
{
	bool added;
	TRY_ALLOC(*process = map_insert(&jit->processes, &space, &added));
	if (added)
		jit_process_init(*process, &jit->names);
	return NULL;
}

/* The space that this one was forked from, or NULL. */
static struct space *parent_of(struct tasks *tasks, const struct space *space)
{
	const struct task *task = tasks_find(tasks, space->pid, space->born_ns);
	const struct task *parent = task && task->parent_tid
					    ? tasks_find(tasks, task->parent_tid, space->born_ns)
					    : NULL;
	struct space *origin = parent ? task_phase_at(parent, space->born_ns)->space : NULL;
	return origin && origin->lineage == space->lineage ? origin : NULL;
}

/* A forked child runs its parent's code, and its own map, if it has one, lists only its own. */
static struct error *inherit_name(struct jit_names *jit, struct space *space, uint64_t time_ns,
				  struct jit_version *version)
{
	for (int tried = 0; tried < MOST_ANCESTORS && version->has_witness && !version->name &&
			    (space = parent_of(jit->tasks, space));
	     tried++) {
		struct jit_process *parent;
		TRY(find_process(jit, space, &parent));
		TRY(jit_process_catch_up(parent, time_ns));
		version->name = jit_process_inherited_name(parent, version, time_ns);
	}
	return NULL;
}

struct error *jit_names_identify(struct jit_names *jit, struct space *space, uint64_t time_ns,
				 struct instruction *instruction)
{
	if (space->pid <= 0 || jit->versions.count >= MOST_VERSIONS)
		return NULL;
	struct jit_process *process;
	uint32_t number;
	bool is_new;
	TRY(find_process(jit, space, &process));
	TRY(jit_process_version(process, &jit->versions, instruction->ip, time_ns, &number,
				&is_new));
	instruction->offset = VERSION_MARK | number;
	return is_new ? inherit_name(jit, space, time_ns, &jit->versions.items[number]) : NULL;
}

static struct jit_version *version_of(struct jit_names *jit, const struct instruction *instruction)
{
	return !instruction->module_id && instruction->offset & VERSION_MARK
		       ? &jit->versions.items[(uint32_t)instruction->offset]
		       : NULL;
}

static struct error *store(struct jit_names *jit, struct jit_row row)
{
	const char *name = jit->versions.items[row.version].name;
	return name ? writer_put(catalog_writer(jit->tasks->spaces->catalog), sql_add_jit_name,
				 DB_INT(row.instruction_id), DB_TEXT(name))
		    : NULL;
}

struct error *jit_names_add_row(struct jit_names *jit, const struct instruction *instruction,
				uint32_t id)
{
	const struct jit_version *version = version_of(jit, instruction);
	/* Ids rise, so a lower one has been here before. */
	if (!version || id <= jit->last_instruction_id)
		return NULL;
	jit->last_instruction_id = id;
	struct jit_row row = { id, (uint32_t)instruction->offset };
	if (!version->awaits_line)
		return store(jit, row);
	TRY_ALLOC(vec_push(&jit->waiting, row));
	return NULL;
}

void jit_names_count_sample(struct jit_names *jit, const struct instruction *instruction)
{
	struct jit_version *version = version_of(jit, instruction);
	if (version)
		version->samples++;
}

static struct error *settle(struct jit_names *jit, struct jit_process *process)
{
	TRY(jit_process_settle(process, &jit->versions));
	uint64_t unnamed = 0;
	VEC_FOREACH(number, &process->versions)
		if (!jit->versions.items[*number].name)
			unnamed += jit->versions.items[*number].samples;
	jit->unnamed_samples += unnamed;
	if (unnamed > jit->worst.samples)
		jit->worst = (__typeof__(jit->worst)){ unnamed, process->file.folder.pid,
						       process->file.state, process->map.is_cut };
	jit_process_clear(process);
	map_remove(&jit->processes, process);
	return NULL;
}

struct error *jit_names_poll(struct jit_names *jit)
{
	uint64_t now_ns = inspector_now_ns(jit->tasks->spaces->inspector);
	if (now_ns - jit->watched_ns < WATCH_INTERVAL_NS)
		return NULL;
	jit->watched_ns = now_ns;
	MAP_FOREACH(struct jit_process, process, &jit->processes)
		TRY(process->space->ended ? settle(jit, process)
					  : jit_process_watch(process, &jit->versions));
	return NULL;
}

struct error *jit_names_store_known(struct jit_names *jit)
{
	size_t kept = 0;
	VEC_FOREACH(row, &jit->waiting) {
		if (jit->versions.items[row->version].awaits_line)
			jit->waiting.items[kept++] = *row;
		else
			TRY(store(jit, *row));
	}
	jit->waiting.count = kept;
	return NULL;
}

static struct error *locate_imported(const struct imported_maps *imported,
				     struct jit_process *process)
{
	const struct space *space = process->space;
	struct perf_map_file *file = &process->file;
	AUTO_FREE char *path =
		text_format("%s/tmp/perf-%d.map", imported->folder ?: "", space->pid);
	TRY_ALLOC(path);
	file->folder.is_trusted = imported->folder && access(path, F_OK) == 0;
	if (!file->folder.is_trusted && !(imported->is_from_here && imported->started_at))
		return NULL;
	*strrchr(path, '/') = 0;
	file->folder.fd =
		open(file->folder.is_trusted ? path : "/tmp", O_PATH | O_DIRECTORY | O_CLOEXEC);
	file->folder.users[0] = imported->owner;
	file->folder.users[1] = geteuid();
	uint64_t zero_ns = (uint64_t)imported->started_at * NS_PER_SECOND -
			   catalog_start_ns(space->all->catalog);
	const uint64_t slack_ns = IMPORT_SLACK_SECONDS * NS_PER_SECOND;
	if (space->born_ns)
		file->earliest_ns = (int64_t)(zero_ns + space->born_ns - slack_ns);
	if (space->ended)
		file->latest_ns = (int64_t)(zero_ns + space->ended_ns + slack_ns);
	return NULL;
}

struct error *jit_names_finish(struct jit_names *jit, const struct imported_maps *imported,
			       uint64_t samples, struct notes *notes)
{
	bool is_live = jit->tasks->spaces->inspector->now_ns;
	MAP_FOREACH(struct jit_process, process, &jit->processes) {
		if (!is_live)
			TRY(locate_imported(imported, process));
		TRY(settle(jit, process));
	}
	TRY(jit_names_store_known(jit));
	if (jit->unnamed_samples < FEW_SAMPLES ||
	    100 * jit->unnamed_samples < WORTH_SAYING_PERCENT * samples)
		return NULL;
	return notes_add(
		notes,
		"%.0f%% of the samples are in generated code that has no name, since /tmp/perf-%d.map %s; "
		"run Node with --perf-basic-prof, and Java with -XX:+UnlockDiagnosticVMOptions "
		"-XX:+DumpPerfMapAtExit or 'jcmd PID Compiler.perfmap' before the recording ends%s",
		100.0 * (double)jit->unnamed_samples / (double)samples, jit->worst.pid,
		jit->worst.is_cut ? "is too large" : perf_map_file_excuse(jit->worst.state),
		is_live ? "" : "; an import also takes the map from tmp/ under --symfs");
}
