#include "collector/process/sighting.h"

#include <sys/mman.h>

#include "base/number.h"
#include "collector/process/image.h"
#include "collector/process/refresh.h"

/*
 * How often a space's mappings are read again. Reading them holds a lock that the program needs
 * to map memory, so each pause is at least a multiple of what the last reading cost.
 */
enum {
	/* For an address in no known mapping, which has most to gain. */
	MISS_INTERVAL_NS = NS_PER_MS,
	MISS_COST_RATIO = 5,
	/* To check that a data file is still mapped. */
	FILE_COST_RATIO = 50,
	/* The same for a program or library, which is seldom unloaded. */
	IMAGE_INTERVAL_NS = 20 * NS_PER_MS,
	IMAGE_COST_RATIO = 300,
	/* The most that a reading is taken to cost, since its time includes any preemption. */
	READING_NS = 40000,
	READING_LINE_NS = 2000,
};

static enum upcoming_change change_after(const struct sighting *seen, uint64_t start, uint64_t end)
{
	return upcoming_change(&seen->space->all->upcoming, seen->task->pid, seen->time_ns, start,
			       end);
}

pid_t sighting_askable_tid(const struct sighting *seen)
{
	bool there = seen->space->all->inspector->read_maps && !seen->space->ended &&
		     change_after(seen, 0, 0) != UPCOMING_EXEC;
	return there ? MAX(seen->task->tid, 0) : 0;
}

bool sighting_was_replaced(const struct sighting *seen, uint64_t start, uint64_t end)
{
	return seen->space->ended || change_after(seen, start, end) >= UPCOMING_REPLACEMENT;
}

static struct error *refresh(const struct sighting *seen, bool records_lost)
{
	struct space *space = seen->space;
	const struct inspector *inspector = space->all->inspector;
	CLEANUP(proc_maps_clear) struct proc_maps maps = { 0 };
	struct refresh refresh = { .maps = &maps,
				   .tid = seen->task->tid,
				   .sample_ns = seen->time_ns,
				   .records_lost = records_lost };
	uint64_t began_ns = inspector_now_ns(inspector);
	TRY(inspector->read_maps(refresh.tid, &maps));
	if (!maps.lines.count) { /* the thread has gone, but its process may not have */
		proc_maps_clear(&maps);
		refresh.tid = seen->task->pid;
		TRY(inspector->read_maps(refresh.tid, &maps));
	}
	space->refreshed_ns = refresh.read_ns = inspector_now_ns(inspector);
	space->refresh_cost_ns =
		MIN(refresh.read_ns - began_ns, READING_NS + maps.lines.count * READING_LINE_NS);
	/* What was read may already show an exec or a mapping whose record is still in a ring. */
	TRY(inspector->catch_up(inspector->context));
	space->refresh_failed = !maps.lines.count || !sighting_askable_tid(seen);
	return space->refresh_failed ? NULL : refresh_apply(space, &refresh);
}

static bool refresh_is_due(struct space *space, struct mapping *mapping, uint64_t time_ns)
{
	uint64_t last_ns = space->refreshed_ns, cost_ns = space->refresh_cost_ns;
	if (time_ns <= last_ns)
		return false;
	if (!mapping)
		return time_ns > last_ns + MAX(MISS_INTERVAL_NS, MISS_COST_RATIO * cost_ns);
	if (mapping->kind == MAPPING_FILE)
		image_identify(space, mapping);
	if (mapping->image.module)
		return time_ns > MAX(last_ns, space->born_ns) +
					 MAX(IMAGE_INTERVAL_NS, IMAGE_COST_RATIO * cost_ns);
	/* Data files come and go, and realloc moves its largest blocks into the holes. */
	return mapping->module &&
	       inspector_now_ns(space->all->inspector) > last_ns + FILE_COST_RATIO * cost_ns;
}

/* Our events report mprotect, so a store proves that a read-only file has been unmapped. */
static struct mapping *plausible_mapping(const struct sighting *seen, uint64_t address,
					 enum address_use use)
{
	struct mapping *mapping = mapping_set_find(&seen->space->maps, address, seen->time_ns);
	bool stale = mapping && use == USE_STORE && mapping->kind == MAPPING_FILE &&
		     !(mapping->prot & PROT_WRITE);
	return stale ? NULL : mapping;
}

static struct error *check_mapping(const struct sighting *seen, uint64_t address,
				   enum address_use use, struct mapping **mapping)
{
	struct space *space = seen->space;
	const struct spaces *all = space->all;
	*mapping = plausible_mapping(seen, address, use);
	bool after_loss = seen->time_ns >= all->loss_from_ns && space->born_ns < all->loss_until_ns;
	bool due =
		(after_loss && space->refreshed_ns < all->loss_until_ns) ||
		((use != USE_CODE || !*mapping) && refresh_is_due(space, *mapping, seen->time_ns));
	if (due && sighting_askable_tid(seen)) {
		TRY(refresh(seen, after_loss));
		*mapping = plausible_mapping(seen, address, use);
	}
	/* With records lost and the process gone, a mapped file may have given way to anything. */
	if (after_loss && space->refresh_failed && *mapping && (*mapping)->kind == MAPPING_FILE &&
	    (*mapping)->born_ns < all->loss_until_ns) {
		image_identify(space, *mapping);
		if (!(*mapping)->image.module)
			*mapping = NULL;
	}
	return NULL;
}

struct error *sighting_mapping(const struct sighting *seen, uint64_t address, enum address_use use,
			       struct mapping **mapping)
{
	if (seen->space->all->inspector->read_maps)
		return check_mapping(seen, address, use, mapping);
	*mapping = mapping_set_find(&seen->space->maps, address, seen->time_ns);
	return NULL;
}

struct mapping *sighting_thread_mapping(const struct sighting *seen, uint64_t address)
{
	return mapping_set_find(&seen->space->tls, address, seen->time_ns)
		       ?: mapping_set_find(&seen->space->stacks, address, seen->time_ns);
}

struct error *sighting_look_at_thread(const struct sighting *seen, uint64_t stack_pointer)
{
	struct task *task = seen->task;
	/* A task's `memory` describes its latest space, and a late sample may be of an earlier. */
	if (!thread_memory_is_due(&task->memory, seen->time_ns) ||
	    seen->space != task->phase->space)
		return NULL;
	const struct thread_look look = {
		.space = seen->space,
		.task_id = task->id,
		.is_main = task->tid == task->pid,
		.askable_tid = sighting_askable_tid(seen),
		.born_ns = MAX(task->born_ns, seen->space->born_ns),
		.time_ns = seen->time_ns,
		.stack_pointer = stack_pointer,
	};
	return thread_memory_look(&task->memory, &look);
}

struct error *sighting_find_idle_stack(struct task *task, uint64_t time_ns)
{
	const struct sighting seen = sighting_of(task, time_ns);
	const struct thread_look look = {
		.space = seen.space,
		.task_id = task->id,
		.askable_tid = task->tid == task->pid ? 0 : sighting_askable_tid(&seen),
		.born_ns = time_ns,
		.time_ns = time_ns,
	};
	return look.askable_tid ? thread_memory_find_stack(&task->memory, &look) : NULL;
}
