/* Takes in the processes that were there before the first record. */
#include <assert.h>
#include <limits.h>
#include <sys/mman.h>

#include "base/text.h"
#include "collector/process/side_band.h"
#include "collector/process/sighting.h"
#include "collector/process/text_copy.h"

struct error *adopt_held_process(struct side_band *band, pid_t pid)
{
	/* Events of a task wait for its exec by themselves. */
	band->held_pid = band->coverage == COVERAGE_ONCE ? 0 : pid;
	band->adopted_ns = 0;
	struct task *task;
	return tasks_adopt(band->tasks, pid, pid, NULL, &task);
}

/* If the thread has gone or exec'd, the space stays unreported, so that it is tried again. */
static struct error *adopt_mappings(struct task *task, uint64_t time_ns)
{
	const struct sighting seen = sighting_of(task, time_ns);
	struct space *space = seen.space;
	pid_t tid = task->tid;
	const struct inspector *inspector = space->all->inspector;
	CLEANUP(proc_maps_clear) struct proc_maps maps = { 0 };
	TRY(inspector->read_maps(tid, &maps));
	space->is_denied = maps.is_denied;
	char program[PATH_MAX];
	inspector->program_path(tid, program, sizeof(program));
	TRY(inspector->catch_up(inspector->context));
	if (!sighting_askable_tid(&seen))
		return NULL;
	VEC_FOREACH(line, &maps.lines) {
		TRY(space_map(space, line, tid, 0, NULL));
		const struct mapping *mapping = mapping_set_find(&space->maps, line->start, 0);
		if (mapping && text_equal(line->name, program))
			TRY(space_set_program(space, mapping->module));
		/* At once, since a binary's variables are found by its code. */
		if (mapping && (line->prot & PROT_EXEC))
			TRY(text_copy_restore(space, mapping, line->start));
	}
	space->unreported = !maps.lines.count;
	space->adopted_serial = space->all->serials;
	return NULL;
}

struct error *adopt_running_process(struct side_band *band, pid_t pid, uint64_t time_ns)
{
	if (pid == band->own_pid || tasks_process(band->tasks, pid))
		return NULL;
	struct spaces *all = band->tasks->spaces;
	const struct inspector *inspector = all->inspector;
	assert(inspector->list_threads);
	AUTO_VEC pid_list tids = { 0 };
	TRY(inspector->list_threads(pid, &tids));
	struct task *task = NULL, *exited_main = NULL;
	VEC_FOREACH(tid, &tids) {
		struct proc_stat stat;
		if (!inspector->read_stat(pid, *tid, &stat) || (*tid != pid && stat.has_exited))
			continue;
		/* Its name, like its mappings, may be that of a program that it exec'd since. */
		if (!task)
			TRY(inspector->catch_up(inspector->context));
		bool has_execed =
			upcoming_change(&all->upcoming, pid, time_ns, 0, 0) == UPCOMING_EXEC;
		TRY(tasks_adopt(band->tasks, pid, *tid, has_execed ? NULL : stat.comm, &task));
		if (stat.has_exited)
			exited_main = task;
		else if (task->phase->space->unreported && !task->phase->space->is_denied)
			TRY(adopt_mappings(task, time_ns));
		TRY(sighting_find_idle_stack(task, 0));
	}
	band->adopted_ns = inspector_now_ns(inspector);
	/* It ends last, or the process would end with it before its workers were known. */
	return exited_main ? tasks_exit(band->tasks, exited_main,
					time_ns ?: catalog_start_ns(all->catalog))
			   : NULL;
}
