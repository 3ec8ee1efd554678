#include "collector/process/jit/jit_process.h"

#include "base/number.h"

enum {
	WATCHED_AT_ONCE = 256,
	/* A file's time is that of the last tick, and so is the start of a process in /proc. */
	TICK_NS = 20 * NS_PER_MS,
};

struct latest_version {
	uint64_t ip;
	uint32_t number;
};

static int64_t wall_time_ns(const struct space *space, uint64_t time_ns)
{
	return clock_wall_ns() - (int64_t)(inspector_now_ns(space->all->inspector) - time_ns);
}

void jit_process_init(struct jit_process *process, struct map *names)
{
	const struct space *space = space_hold(process->space);
	const struct inspector *inspector = space->all->inspector;
	struct perf_map_file *file = &process->file;
	perf_map_init(&process->map, names);
	process->latest = MAP_OF(struct latest_version, ip);
	*file = (struct perf_map_file){ { -1, space->pid }, .latest_ns = INT64_MAX, .fd = -1 };
	if (!inspector->open_temporary_folder)
		return;
	inspector->open_temporary_folder(space->pid, &file->folder);
	/* Of a process that came before us and has gone, only the recording's start is known. */
	uint64_t born_ns = space->born_ns ?: catalog_start_ns(space->all->catalog);
	bool is_older = !space->born_ns && file->folder.started_ns;
	file->earliest_ns =
		(is_older ? file->folder.started_ns : wall_time_ns(space, born_ns)) - TICK_NS;
}

void jit_process_clear(struct jit_process *process)
{
	perf_map_file_close(&process->file);
	perf_map_clear(&process->map);
	map_clear(&process->latest);
	vec_free(&process->versions);
	space_release(process->space);
}

/* Whether the pid still stands for this address space. */
static bool is_there(const struct space *space)
{
	return space->all->inspector->read_memory && !space->ended &&
	       upcoming_change(&space->all->upcoming, space->pid, space->born_ns, 0, 0) !=
		       UPCOMING_EXEC;
}

struct error *jit_process_catch_up(struct jit_process *process, uint64_t time_ns)
{
	if (time_ns < process->map.read_ns || !is_there(process->space))
		return NULL;
	return perf_map_file_read(&process->file, &process->map,
				  inspector_now_ns(process->space->all->inspector));
}

static bool read_code(const struct space *space, uint64_t ip, uint8_t code[JIT_WITNESS_BYTES])
{
	memset(code, 0, JIT_WITNESS_BYTES);
	return is_there(space) &&
	       space->all->inspector->read_memory(space->pid, ip, code, JIT_WITNESS_BYTES);
}

struct error *jit_process_version(struct jit_process *process, jit_versions *all, uint64_t ip,
				  uint64_t time_ns, uint32_t *number, bool *is_new)
{
	TRY(jit_process_catch_up(process, time_ns));
	bool is_listed;
	const char *name = perf_map_name(&process->map, ip, time_ns, &is_listed);
	struct latest_version *latest = map_insert(&process->latest, &ip, is_new);
	TRY_ALLOC(latest);
	if (!*is_new) {
		const struct jit_version *known = &all->items[latest->number];
		*is_new =
			is_listed ? known->awaits_line || known->name != name : !known->awaits_line;
	}
	if (*is_new) {
		struct jit_version version = { ip, .name = name, .awaits_line = !is_listed };
		version.has_witness = !is_listed && read_code(process->space, ip, version.witness);
		latest->number = (uint32_t)all->count;
		TRY_ALLOC(vec_push(all, version) && vec_push(&process->versions, latest->number));
	}
	*number = latest->number;
	return NULL;
}

const char *jit_process_inherited_name(const struct jit_process *parent,
				       const struct jit_version *version, uint64_t time_ns)
{
	uint8_t code[JIT_WITNESS_BYTES];
	if (!version->has_witness || !read_code(parent->space, version->ip, code) ||
	    memcmp(code, version->witness, sizeof(code)) != 0)
		return NULL;
	return perf_map_name(&parent->map, version->ip, time_ns, &(bool){ false });
}

/* A compiler patches calls and jumps in code that stays, so a few bytes may differ. */
static bool was_replaced(const struct space *space, const struct jit_version *version)
{
	uint8_t code[JIT_WITNESS_BYTES];
	if (!read_code(space, version->ip, code))
		return false;
	size_t used = 0, changed = 0;
	for (size_t i = 0; i < sizeof(code); i++) {
		used += code[i] || version->witness[i];
		changed += code[i] != version->witness[i];
	}
	return 2 * changed > used;
}

struct error *jit_process_watch(struct jit_process *process, jit_versions *all)
{
	size_t count = process->versions.count;
	for (size_t i = 0; i < MIN(count, WATCHED_AT_ONCE); i++) {
		struct jit_version *version =
			&all->items[process->versions.items[process->next_watched++ % count]];
		if (!version->awaits_line || !version->has_witness)
			continue;
		/* A line that was there before this look is about the code that this look finds. */
		if (was_replaced(process->space, version)) {
			version->awaits_line = false;
			continue;
		}
		const char *name = perf_map_first_name(&process->map, version->ip);
		version->name = name ?: version->name;
		version->awaits_line = !name;
	}
	return jit_process_catch_up(process, UINT64_MAX);
}

struct error *jit_process_settle(struct jit_process *process, jit_versions *all)
{
	const struct space *space = process->space;
	/* A later writer is another process with this pid, or the program that this one became. */
	if (space->ended && space->all->inspector->now_ns)
		process->file.latest_ns = wall_time_ns(space, space->ended_ns) + (int64_t)NS_PER_MS;
	TRY(perf_map_file_read(&process->file, &process->map, UINT64_MAX));
	VEC_FOREACH(number, &process->versions) {
		struct jit_version *version = &all->items[*number];
		if (version->awaits_line && !(version->has_witness && was_replaced(space, version)))
			version->name =
				perf_map_first_name(&process->map, version->ip) ?: version->name;
		version->awaits_line = false;
	}
	return NULL;
}
