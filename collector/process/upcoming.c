#include "collector/process/upcoming.h"

#include "base/text.h"
#include "base/vec.h"

/* A process that changes faster than this is taken to change everywhere. */
enum {
	MOST_SEARCHED = 4096
};

struct pending_change {
	uint64_t time_ns, start, end;
	bool anonymous;
};

struct changes {
	pid_t pid;
	uint64_t exec_ns; /* the latest */
	VEC(struct pending_change) maps;
};

void upcoming_init(struct upcoming *upcoming)
{
	upcoming->processes = MAP_OF(struct changes, pid);
}

void upcoming_clear(struct upcoming *upcoming)
{
	upcoming_advance(upcoming, UINT64_MAX);
	map_clear(&upcoming->processes);
}

struct error *upcoming_add(struct upcoming *upcoming, const struct perf_record *record)
{
	bool exec = record->type == PERF_RECORD_COMM && (record->misc & PERF_RECORD_MISC_COMM_EXEC);
	if (!exec && record->type != PERF_RECORD_MMAP2)
		return NULL;
	struct changes *changes = map_insert(&upcoming->processes, &record->pid, NULL);
	TRY_ALLOC(changes);
	if (exec) {
		if (record->time_ns > changes->exec_ns)
			changes->exec_ns = record->time_ns;
		return NULL;
	}
	const struct mmap_record *map = &record->mmap;
	struct pending_change change = { record->time_ns, map->start, map->start + map->size,
					 *map->name == '[' || text_starts_with(map->name, "//") };
	TRY_ALLOC(vec_push(&changes->maps, change));
	return NULL;
}

void upcoming_advance(struct upcoming *upcoming, uint64_t time_ns)
{
	MAP_FOREACH(struct changes, changes, &upcoming->processes) {
		size_t kept = 0;
		VEC_FOREACH(change, &changes->maps)
			if (change->time_ns > time_ns)
				changes->maps.items[kept++] = *change;
		changes->maps.count = kept;
		if (!kept && changes->exec_ns <= time_ns) {
			vec_free(&changes->maps);
			map_remove(&upcoming->processes, changes);
		}
	}
}

enum upcoming_change upcoming_change(const struct upcoming *upcoming, pid_t pid, uint64_t time_ns,
				     uint64_t start, uint64_t end)
{
	const struct changes *changes = map_find(&upcoming->processes, &pid);
	if (!changes)
		return UPCOMING_NOTHING;
	if (changes->exec_ns > time_ns)
		return UPCOMING_EXEC;
	if (start == end)
		return UPCOMING_NOTHING;
	if (changes->maps.count > MOST_SEARCHED)
		return UPCOMING_REPLACEMENT;
	enum upcoming_change result = UPCOMING_NOTHING;
	VEC_FOREACH(change, &changes->maps) {
		if (change->time_ns <= time_ns || change->start >= end || change->end <= start)
			continue;
		if (!change->anonymous || change->start > start || change->end < end ||
		    change->end - change->start == end - start)
			return UPCOMING_REPLACEMENT;
		result = UPCOMING_GROWTH;
	}
	return result;
}
