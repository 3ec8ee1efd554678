#include "collector/process/sighting.h"

#include <sys/mman.h>

#include "base/number.h"
#include "collector/process/image.h"
#include "collector/process/place.h"
#include "collector/process/refresh.h"

enum {
	REGISTER_SP = 7, /* PERF_REG_X86_SP */
	/* /proc is read again for an unknown address, and now and then to check a file's. */
	MISS_INTERVAL_NS = NS_PER_MS,
	MISS_COST_RATIO = 5,
	FILE_COST_RATIO = 50,
	IMAGE_INTERVAL_NS = 20 * NS_PER_MS,
	IMAGE_COST_RATIO = 300,
};

enum use {
	USE_CODE,
	USE_DATA,
	USE_STORE,
};

static enum upcoming_change change_after(const struct pipeline *pipeline,
					 const struct sighting *seen, uint64_t start, uint64_t end)
{
	return upcoming_change(&pipeline->live.upcoming, seen->task->pid, seen->record->time_ns,
			       start, end);
}

/* A thread through which the sample's address space can still be inspected, or 0. */
static pid_t live_tid(const struct pipeline *pipeline, const struct sighting *seen)
{
	bool there = pipeline->options.live && !seen->space->ended &&
		     change_after(pipeline, seen, 0, 0) != UPCOMING_EXEC;
	return there ? MAX(seen->task->tid, 0) : 0;
}

static struct error *read_maps(pid_t tid, struct proc_maps *maps)
{
	proc_maps_clear(maps);
	struct error *error = proc_maps_read(tid, maps);
	if (error == &error_no_memory)
		return error;
	error_free(error); /* the thread has gone */
	return NULL;
}

static struct error *refresh(struct pipeline *pipeline, const struct sighting *seen,
			     bool records_lost)
{
	const struct live_options *live = &pipeline->live.options;
	struct space *space = seen->space;
	CLEANUP(proc_maps_clear) struct proc_maps maps = { 0 };
	struct refresh refresh = { &maps, &pipeline->live.upcoming, seen->task->tid,
				   seen->record->time_ns, .records_lost = records_lost };
	uint64_t began_ns = plan_now_ns(live->plan);
	TRY(read_maps(refresh.tid, &maps));
	if (!maps.lines.count)
		TRY(read_maps(refresh.tid = seen->task->pid, &maps));
	space->refreshed_ns = refresh.read_ns = plan_now_ns(live->plan);
	/* By size too, since the time includes any that we were kept waiting. */
	space->refresh_cost_ns = MIN(refresh.read_ns - began_ns, (maps.lines.count + 20) * 2000);
	TRY(live->drain_side_band(live->context));
	space->refresh_failed = !maps.lines.count || !live_tid(pipeline, seen);
	return space->refresh_failed ? NULL : refresh_apply(space, &refresh);
}

static bool refresh_is_due(const struct pipeline *pipeline, struct space *space,
			   struct mapping *mapping, uint64_t time_ns)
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
	       plan_now_ns(pipeline->live.options.plan) > last_ns + FILE_COST_RATIO * cost_ns;
}

/* Changes of rights are reported, so a store proves that a read-only file is no longer there. */
static struct mapping *mapping_for(const struct sighting *seen, uint64_t address, enum use use)
{
	struct mapping *mapping =
		mapping_set_find(&seen->space->maps, address, seen->record->time_ns);
	bool stale = mapping && use == USE_STORE && mapping->kind == MAPPING_FILE &&
		     !(mapping->prot & PROT_WRITE);
	return stale ? NULL : mapping;
}

static struct error *find_mapping(struct pipeline *pipeline, const struct sighting *seen,
				  uint64_t address, enum use use, struct mapping **mapping)
{
	const struct live_state *live = &pipeline->live;
	struct space *space = seen->space;
	uint64_t time_ns = seen->record->time_ns;
	*mapping = mapping_for(seen, address, use);
	if (!pipeline->options.live)
		return NULL;
	bool after_loss = time_ns >= live->loss_from_ns && space->born_ns < live->loss_until_ns;
	bool due = (after_loss && space->refreshed_ns < live->loss_until_ns) ||
		   ((use != USE_CODE || !*mapping) &&
		    refresh_is_due(pipeline, space, *mapping, time_ns));
	if (due && live_tid(pipeline, seen)) {
		TRY(refresh(pipeline, seen, after_loss));
		*mapping = mapping_for(seen, address, use);
	}
	/* With records lost and /proc gone, a mapped file may have given way to anything. */
	if (after_loss && space->refresh_failed && *mapping && (*mapping)->kind == MAPPING_FILE &&
	    (*mapping)->born_ns < live->loss_until_ns) {
		image_identify(space, *mapping);
		if (!(*mapping)->image.module)
			*mapping = NULL;
	}
	return NULL;
}

struct error *locate_thread_memory(struct pipeline *pipeline, const struct sighting *seen)
{
	struct task *task = seen->task;
	uint64_t time_ns = seen->record->time_ns;
	if (!thread_memory_is_due(&task->memory, time_ns) || seen->space != task->phase->space)
		return NULL;
	struct thread_sighting thread = { seen->space, task->id, live_tid(pipeline, seen),
					  MAX(task->born_ns, seen->space->born_ns), time_ns };
	sample_user_register(&seen->event->attr, &seen->record->sample, REGISTER_SP,
			     &thread.stack_pointer);
	return thread_memory_look(&task->memory, &thread);
}

struct error *locate_idle_stack(struct pipeline *pipeline, struct task *task, uint64_t time_ns)
{
	struct space *space = task->phase->space;
	if (!pipeline->options.live || task->tid == task->pid ||
	    upcoming_change(&pipeline->live.upcoming, task->pid, time_ns, 0, 0) == UPCOMING_EXEC)
		return NULL;
	struct thread_sighting thread = { space, task->id, task->tid, time_ns, time_ns };
	return thread_memory_find_stack(&task->memory, &thread);
}

struct error *locate_code(struct pipeline *pipeline, const struct sighting *seen, bool in_kernel,
			  struct instruction *instruction, struct code_place *place)
{
	struct mapping *mapping;
	if (in_kernel)
		mapping = mapping_set_find(&pipeline->kernel_space->maps, instruction->ip, 0);
	else if (place)
		TRY(find_mapping(pipeline, seen, instruction->ip, USE_CODE, &mapping));
	else /* a call chain holds too much rubbish to ask /proc about */
		mapping = mapping_set_find(&seen->space->maps, instruction->ip,
					   seen->record->time_ns);
	if (!mapping)
		return NULL;
	if (mapping->kind == MAPPING_FILE) {
		TRY(module_id(&pipeline->spaces.modules, mapping->module, &instruction->module_id));
		instruction->offset = instruction->ip - mapping->base;
	}
	if (!place || in_kernel)
		return NULL;
	*place = (struct code_place){ .start = mapping->start,
				      .end = mapping->end,
				      .thread_pointer = seen->task->memory.thread_pointer };
	if (mapping->kind == MAPPING_FILE) {
		struct image image = { mapping->module, mapping->base, instruction->offset };
		place->elf = image_elf(seen->space, &image, &place->bias);
	}
	if (place->elf ||
	    change_after(pipeline, seen, place->start, place->end) < UPCOMING_REPLACEMENT)
		place->tid = live_tid(pipeline, seen);
	return NULL;
}

static struct mapping *thread_mapping(const struct sighting *seen, uint64_t address)
{
	uint64_t time_ns = seen->record->time_ns;
	struct mapping *tls = mapping_set_find(&seen->space->tls, address, time_ns);
	return tls ? tls : mapping_set_find(&seen->space->stacks, address, time_ns);
}

struct error *locate_data(struct pipeline *pipeline, const struct sighting *seen, bool stores,
			  struct page_query *page, struct placement *placement)
{
	uint64_t address = page->addr;
	*placement = (struct placement){ 0 };
	if ((int64_t)address < 0)
		return place_kernel(&pipeline->spaces, placement);
	struct mapping *mapping;
	TRY(find_mapping(pipeline, seen, address,
			 stores && pipeline->options.live ? USE_STORE : USE_DATA, &mapping));
	TRY(space_id(seen->space, &page->space_id));
	page->mapping_id = mapping ? mapping->serial : 0;
	if (pipeline->options.live && !page->phys_addr)
		page->stale =
			seen->space->ended ||
			change_after(pipeline, seen, mapping ? mapping->start : address,
				     mapping ? mapping->end : address + 1) >= UPCOMING_REPLACEMENT;

	struct mapping *own = thread_mapping(seen, address);
	if (own)
		return place_mapping(seen->space, own, placement);
	if (pipeline->live.options.heap) {
		struct heap_query query = { seen->task->pid, seen->task->tid, page->space_id,
					    address, seen->record->time_ns };
		TRY(heap_locate(pipeline->live.options.heap, &query, placement));
	}
	return mapping && !placement->region_id ? place_mapping(seen->space, mapping, placement)
						: NULL;
}
