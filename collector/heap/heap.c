#include "collector/heap/heap.h"

#include "base/text.h"
#include "collector/heap/environment.h"
#include "collector/heap/heap_notes.h"

enum {
	/* By the two clocks, a new mapping's event may seem this much older than its record. */
	CLOCK_SLACK_NS = 5000
};

struct heap {
	struct notes *notes;
	bool track_blocks, paused;
	environment variables;
	uint64_t polled_at, advanced_ns;
	struct processes processes;
	struct memory_context context; /* its inbox is NULL if the tracker cannot be used */
};

DEFINE_AUTO(struct heap, heap_free);

static struct error *set_up_tracker(struct heap *heap, const char *program_folder)
{
	struct memory_context *context = &heap->context;
	context->ticks.use_tsc = ticks_tsc_is_usable();
	struct segment_settings settings = { .use_tsc = context->ticks.use_tsc,
					     .track_blocks = heap->track_blocks };
	TRY(inbox_create(settings, &context->inbox));
	return environment_build(&heap->variables, program_folder, SEGMENT_VARIABLE,
				 inbox_address(context->inbox));
}

struct error *heap_create(const struct heap_options *options, struct notes *notes,
			  struct heap **out)
{
	AUTO(heap_free) struct heap *heap = calloc(1, sizeof(*heap));
	TRY_ALLOC(heap);
	heap->notes = notes;
	heap->track_blocks = options->track_blocks;
	heap->paused = options->paused;
	processes_init(&heap->processes, &heap->context);
	struct error *error = set_up_tracker(heap, options->program_folder);
	if (error == &error_no_memory)
		return error;
	if (error) {
		inbox_free(TAKE(heap->context.inbox));
		struct error *failure =
			notes_add(notes, "the heap was not tracked, so mappings are shown: %s",
				  error->message);
		error_free(error);
		TRY(failure);
	}
	*out = TAKE(heap);
	return NULL;
}

static bool is_off(const struct heap *heap)
{
	return !heap->context.inbox;
}

char *const *heap_environment(const struct heap *heap)
{
	return is_off(heap) ? environ : heap->variables.items;
}

struct error *heap_connect(struct heap *heap, struct catalog *catalog,
			   const struct heap_hooks *hooks)
{
	if (is_off(heap))
		return NULL;
	struct memory_context *context = &heap->context;
	context->catalog = catalog;
	context->hooks = *hooks;
	TRY_ALLOC(context->sites = sites_create(catalog, &context->hooks));
	ticks_start(&context->ticks, hooks->now_ns, hooks->context);
	bool busy;
	return heap_poll(heap, &busy);
}

void heap_free(struct heap *heap)
{
	if (!heap)
		return;
	processes_clear(&heap->processes);
	node_pool_clear(&heap->context.pool);
	sites_free(heap->context.sites);
	inbox_free(heap->context.inbox);
	environment_clear(&heap->variables);
	free(heap);
}

struct error *heap_poll(struct heap *heap, bool *busy)
{
	*busy = false;
	if (is_off(heap))
		return NULL;
	struct ticks *ticks = &heap->context.ticks;
	ticks_calibrate(ticks);
	heap->polled_at = ticks_now(ticks);
	*busy = inbox_poll(heap->context.inbox, heap->polled_at, ticks_per_ms(ticks));
	return NULL;
}

struct error *heap_advance(struct heap *heap, uint64_t time_ns)
{
	if (is_off(heap) || time_ns <= heap->advanced_ns)
		return NULL;
	struct memory_context *context = &heap->context;
	uint64_t until = ticks_from_ns(&context->ticks, time_ns);
	if (until > heap->polled_at) {
		bool busy;
		TRY(heap_poll(heap, &busy));
		until = ticks_from_ns(&context->ticks, time_ns);
	}
	/* Past the poll, some threads' events would be seen and others' not. */
	if (until > heap->polled_at)
		until = heap->polled_at;
	else
		heap->advanced_ns = time_ns;
	for (struct event_run run; inbox_begin_run(context->inbox, until, &run);) {
		TRY(processes_apply(&heap->processes, &run));
		inbox_end_run(context->inbox, &run);
	}
	return NULL;
}

static uint64_t ticks_of(const struct heap *heap, uint64_t time_ns)
{
	return ticks_from_ns(&heap->context.ticks, time_ns);
}

struct error *heap_process_forked(struct heap *heap, pid_t parent, pid_t child, uint64_t time_ns)
{
	return is_off(heap)
		       ? NULL
		       : processes_fork(&heap->processes, parent, child, ticks_of(heap, time_ns));
}

struct error *heap_process_execed(struct heap *heap, pid_t pid, const char *comm, uint64_t time_ns)
{
	return is_off(heap) ? NULL
			    : processes_exec(&heap->processes, pid, comm, ticks_of(heap, time_ns));
}

struct error *heap_process_exited(struct heap *heap, pid_t pid, uint64_t time_ns)
{
	return is_off(heap) ? NULL : processes_exit(&heap->processes, pid, ticks_of(heap, time_ns));
}

struct error *heap_tracker_mapped(struct heap *heap, pid_t pid, uint64_t offset, uint64_t time_ns)
{
	if (is_off(heap))
		return NULL;
	heap->processes.saw_tracker = true;
	uint64_t time = ticks_of(heap, time_ns), reason = (offset - REFUSAL_OFFSET) / REFUSAL_STEP;
	struct heap_process *process = processes_find(&heap->processes, pid, time);
	if (!process || reason >= COVERAGE_LIMIT || !coverage_is_silent((uint32_t)reason))
		return NULL;
	return process_leave(process, (uint32_t)reason, time);
}

bool heap_is_inbox(const struct heap *heap, const char *path, uint64_t inode)
{
	/* The kernel gives a segment's id as its inode. */
	return !is_off(heap) && text_starts_with(path, "/SYSV") &&
	       inode == (uint64_t)inbox_segment_id(heap->context.inbox);
}

bool heap_tracker_was_loaded(const struct heap *heap)
{
	return heap->processes.saw_tracker;
}

struct error *heap_memory_renewed(struct heap *heap, pid_t pid, const struct heap_renewal *renewal,
				  uint64_t time_ns)
{
	if (is_off(heap) || time_ns < CLOCK_SLACK_NS)
		return NULL;
	uint64_t time = ticks_of(heap, time_ns);
	struct heap_process *process = processes_find(&heap->processes, pid, time);
	if (!process || process->memory.died)
		return NULL;
	return memory_renew(&process->memory, renewal, ticks_of(heap, time_ns - CLOCK_SLACK_NS),
			    time);
}

struct error *heap_locate(struct heap *heap, const struct heap_query *query,
			  struct placement *placement)
{
	*placement = (struct placement){ 0 };
	if (is_off(heap))
		return NULL;
	uint64_t time = ticks_of(heap, query->time_ns);
	struct heap_process *process = processes_find(&heap->processes, query->pid, time);
	if (!process || (process->memory.died && time >= process->memory.died))
		return NULL;
	return memory_locate(&process->memory, query, time, placement);
}

static struct memory *live_memory(const struct heap *heap, pid_t pid)
{
	struct heap_process *process =
		is_off(heap) ? NULL : processes_find(&heap->processes, pid, UINT64_MAX);
	return process && !process->memory.died ? &process->memory : NULL;
}

bool heap_is_tracking(const struct heap *heap, pid_t pid)
{
	const struct memory *memory = live_memory(heap, pid);
	return memory && (memory->changed || memory->blocks.was_used);
}

struct error *heap_find_holder(struct heap *heap, pid_t pid, uint64_t address,
			       struct heap_holder *holder)
{
	*holder = (struct heap_holder){ 0 };
	struct memory *memory = live_memory(heap, pid);
	return memory ? memory_find_holder(memory, address, holder) : NULL;
}

struct error *heap_list_edges(struct heap *heap, pid_t pid, uint64_t start, uint64_t end,
			      uint64_t least_bytes, address_list *edges)
{
	struct memory *memory = live_memory(heap, pid);
	return memory ? memory_list_edges(memory, start, end, least_bytes, edges) : NULL;
}

struct error *heap_site_origin(struct heap *heap, struct allocation_site *site, bool make,
			       uint32_t *origin_id)
{
	if (make && !site_is_arena(site))
		TRY(sites_store(heap->context.sites, site));
	*origin_id = site->origin_id;
	return NULL;
}

bool heap_in_region_of_interest(const struct heap *heap, pid_t pid, uint64_t time_ns)
{
	if (is_off(heap))
		return false;
	uint64_t time = ticks_of(heap, time_ns);
	const struct heap_process *process = processes_find(&heap->processes, pid, time);
	return process && process_in_interest(process, time);
}

struct error *heap_checkpoint(struct heap *heap)
{
	if (is_off(heap))
		return NULL;
	TRY(sites_write_totals(heap->context.sites));
	return heap->track_blocks ? heap_notes_store_totals(&heap->processes) : NULL;
}

struct error *heap_store_sites(struct heap *heap)
{
	if (!is_off(heap))
		TRY(sites_store_largest(heap->context.sites));
	return heap_checkpoint(heap);
}

struct error *heap_finish(struct heap *heap)
{
	if (is_off(heap))
		return NULL;
	TRY(heap_advance(heap, UINT64_MAX));
	TRY(heap_store_sites(heap));
	if (heap->paused && !heap->processes.saw_interest)
		TRY(notes_add(
			heap->notes,
			"--paused kept nothing, as no call of loadstone_begin() was seen: mark a region with loadstone.h, or record without --paused"));
	return heap_notes_add(&heap->processes, heap->notes);
}
