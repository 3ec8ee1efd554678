#include "collector/resolve/resolver.h"

#include <assert.h>

#include "collector/pages/page_nodes.h"
#include "collector/process/kernel/kernel_names.h"
#include "collector/process/place.h"
#include "collector/resolve/call_chains.h"
#include "collector/resolve/page_sizes.h"
#include "collector/resolve/stack_census.h"
#include "collector/resolve/step_tally.h"
#include "collector/resolve/touches.h"

enum {
	/* Enough to spread a system call's cost, and few enough to stay in the cache. */
	SAMPLES_AT_ONCE = 2048,
};

struct resolver {
	struct tasks *tasks;
	struct catalog *catalog;
	struct heap *heap;
	struct topology *topology;
	struct page_nodes *page_nodes;
	struct page_sizes page_sizes;
	struct unwinder *unwinder; /* NULL until it is needed */
	struct call_chains chains;
	struct stack_census stacks;
	struct map steps;
	uint64_t written_rows;

	/* Samples that lack only their page's node, which is cheaper to ask for in batches. */
	size_t waiting;
	struct sample_row rows[SAMPLES_AT_ONCE];
	struct access accesses[SAMPLES_AT_ONCE];
	struct page_query pages[SAMPLES_AT_ONCE];
	struct judged_touch touches[SAMPLES_AT_ONCE];
};

struct error *resolver_create(struct tasks *tasks, struct heap *heap, struct topology *topology,
			      struct notes *notes, struct resolver **out)
{
	AUTO_FREE struct resolver *resolver = calloc(1, sizeof(*resolver));
	TRY_ALLOC(resolver);
	resolver->tasks = tasks;
	resolver->catalog = tasks->spaces->catalog;
	resolver->heap = heap;
	resolver->topology = topology;
	page_sizes_init(&resolver->page_sizes);
	TRY(page_nodes_create(topology, &tasks->spaces->inspector->pages, notes,
			      &resolver->page_nodes));
	*out = TAKE(resolver);
	return NULL;
}

void resolver_free(struct resolver *resolver)
{
	if (!resolver)
		return;
	for (size_t i = 0; i < SAMPLES_AT_ONCE; i++)
		touches_drop(&resolver->touches[i]);
	page_nodes_free(resolver->page_nodes);
	page_sizes_clear(&resolver->page_sizes);
	map_clear(&resolver->steps);
	unwinder_free(resolver->unwinder);
	call_chains_clear(&resolver->chains);
	free(resolver);
}

struct error *resolver_begin(const struct sighting *seen, const struct decoded_sample *sample,
			     struct sampled_code *code)
{
	TRY(sighting_look_at_thread(seen, sample->stack_pointer));
	return sampled_code_locate(seen, sample, code);
}

/* The innermost thing at page->addr: a thread's stack or TLS, a heap block, or else the mapping. */
static struct error *find_region(struct resolver *resolver, const struct sighting *seen,
				 const struct sampled_code *code,
				 const struct decoded_sample *sample, struct page_query *page,
				 struct placement *placement)
{
	uint64_t address = page->addr;
	if ((int64_t)address < 0)
		return sample->mode == MODE_KERNEL
			       ? kernel_names_place(seen->space->all->kernel_names, address,
						    placement)
			       : place_kernel(seen->space->all, placement);
	struct mapping *mapping;
	bool stores = sample->op == OP_STORE || sample->op == OP_UPDATE;
	TRY(sighting_mapping(seen, address, stores ? USE_STORE : USE_DATA, &mapping));
	TRY(space_id(seen->space, &page->space_id));
	page->mapping_id = mapping ? mapping->serial : 0;
	if (!page->phys_addr)
		page->stale = sighting_was_replaced(seen, mapping ? mapping->start : address,
						    mapping ? mapping->end : address + 1);
	if (mapping && !page->page_size)
		TRY(page_sizes_find(&resolver->page_sizes, seen, mapping, address,
				    &page->page_size));

	/* The tracker also reads the program's stacks, which is none of the program's doing. */
	if (code->is_tracker)
		return place_tracker(seen->space->all, placement);
	struct mapping *own = sighting_thread_mapping(seen, address);
	if (own)
		return place_mapping(seen->space, own, placement);
	if (resolver->heap) {
		const struct heap_query query = { .pid = page->pid,
						  .tid = page->tid,
						  .space_id = page->space_id,
						  .addr = address,
						  .time_ns = seen->time_ns };
		TRY(heap_locate(resolver->heap, &query, placement));
	}
	return mapping && !placement->region_id ? place_mapping(seen->space, mapping, placement)
						: NULL;
}

/* Gives the row its region and offset, and prepares the query for its page's node. */
static struct error *find_data(struct resolver *resolver, const struct sighting *seen,
			       const struct sampled_code *code, struct decoded_sample *sample,
			       struct sample_row *row, struct page_query *page)
{
	*page = (struct page_query){
		.addr = sample->addr,
		.phys_addr = sample->phys_addr,
		.page_size = sample->page_size,
		.time_ns = seen->time_ns,
		.pid = seen->task->pid,
		.tid = seen->task->tid,
		.fault = sample->is_fault,
		.node = -1,
	};
	if (!sample->addr)
		return NULL;
	struct placement placement = { 0 };
	TRY(find_region(resolver, seen, code, sample, page, &placement));
	row->offset = (int64_t)(sample->addr - placement.base);
	row->region_id = placement.region_id;
	row->origin_id = placement.origin_id;
	if (sample->quality == ADDR_NEARBY) {
		/* It is in the right kind of object, but may be on any other page. */
		page->addr = 0;
		/* It is a prediction, and at the end of a chain of pointers it points nowhere. */
		if (!row->region_id)
			sample->addr = 0;
	}
	row->has_offset = sample->addr != 0;
	return NULL;
}

static struct error *add_callers(struct resolver *resolver, const struct sighting *seen,
				 const struct stored_event *event, const struct sampled_code *code,
				 struct decoded_sample *sample, uint32_t *frame_id)
{
	struct stack_census *census = &resolver->stacks;
	if (sample->to_unwind) {
		enum stack_ending ending;
		if (!resolver->unwinder)
			TRY(unwinder_create(&resolver->unwinder));
		TRY(unwinder_run(resolver->unwinder, seen, sample, &ending));
		census->unwound[ending]++;
		census->copied_bytes = sample->attr->sample_stack_user;
	}
	if (!sample->call_chain_length)
		return NULL;
	TRY(call_chains_store(&resolver->chains, seen, sample, code, frame_id));
	if (!sample->to_unwind && !event->is_first_touch && sample->mode == MODE_USER) {
		census->walked++;
		census->without_callers += !*frame_id;
	}
	return NULL;
}

/* The logarithm to base 16. */
static uint8_t magnitude_of(uint64_t period)
{
	return (uint8_t)((63 - __builtin_clzll(period | 1)) / 4);
}

/* 0 for what is no size of a page, as a damaged file may give. */
static uint8_t shift_of(uint64_t page_size)
{
	bool is_size = page_size && !(page_size & (page_size - 1)) && page_size <= INT64_MAX;
	return is_size ? (uint8_t)__builtin_ctzll(page_size) : 0;
}

static struct error *judge_touch(struct resolver *resolver, const struct sighting *seen,
				 const struct decoded_sample *sample, const struct page_query *page)
{
	uint64_t row_id = resolver->written_rows + resolver->waiting + 1;
	bool may_know = page->addr && (sample->is_fault || seen->space->all->history_bytes);
	const struct page_touch touch = {
		.mapping = may_know && page->mapping_id
				   ? mapping_set_find(&seen->space->maps, page->addr, seen->time_ns)
				   : NULL,
		.address = page->addr,
		.page_size = shift_of(page->page_size) ? page->page_size : 0,
		.row_id = row_id <= UINT32_MAX ? (uint32_t)row_id : 0,
		.is_fault = sample->is_fault,
		.only_reads = sample->op == OP_LOAD,
	};
	return touches_judge(resolver->tasks, seen, &touch, &resolver->touches[resolver->waiting]);
}

struct error *resolver_add(struct resolver *resolver, const struct sighting *seen,
			   const struct stored_event *event, const struct sampled_code *code,
			   struct decoded_sample *sample)
{
	assert(event->id && resolver->waiting < SAMPLES_AT_ONCE);
	struct sample_row *row = &resolver->rows[resolver->waiting];
	uint64_t period = sample->period ?: event->period;
	*row = (struct sample_row){
		.time_ns = (int64_t)(seen->time_ns - catalog_start_ns(resolver->catalog)),
		.has_time = seen->time_ns != 0,
		.phys_addr = sample->phys_addr,
		.period = period,
		.own_period = period != event->period,
		.weight = sample->weight,
		.weight2 = sample->weight2,
		.event_id = event->id,
		.cpu = sample->cpu,
	};
	TRY(tasks_phase_id(resolver->tasks, seen->phase, &row->phase_id));
	if (sample->ip)
		TRY(sampled_code_store(seen, sample, code, !event->is_first_touch,
				       &row->instruction_id));
	if (sample->steps && row->instruction_id)
		TRY(step_tally_add(&resolver->steps, row->instruction_id, sample));
	struct page_query *page = &resolver->pages[resolver->waiting];
	TRY(find_data(resolver, seen, code, sample, row, page));
	TRY(add_callers(resolver, seen, event, code, sample, &row->frame_id));
	TRY(judge_touch(resolver, seen, sample, page));
	/* Before Linux 6.7, nothing else tells the size in a mapping that has pages of both. */
	page->page_size = page->page_size ?: resolver->touches[resolver->waiting].page_size;

	enum addr_quality quality = sample->addr ? sample->quality : ADDR_NONE;
	resolver->accesses[resolver->waiting++] = (struct access){
		.op = sample->op,
		.level = sample->level,
		.quality = quality,
		.page_shift = sample->addr ? shift_of(page->page_size) : 0,
		.node_gap = quality == ADDR_NEARBY ? GAP_NEARBY_ADDRESS : GAP_NONE,
		.data_src = sample->data_src,
		.has_data_src = sample->has_data_src,
		.has_weight = sample->weight != 0,
		.period_magnitude = magnitude_of(period),
		.event_id = event->id,
		.part = sample->part,
		.cpu_node = (int16_t)topology_cpu_node(resolver->topology, sample->cpu),
		.hitm = sample->hitm,
		.tlb_miss = sample->tlb_miss,
		.locked = sample->locked,
	};
	return resolver->waiting == SAMPLES_AT_ONCE ? resolver_flush(resolver) : NULL;
}

struct error *resolver_flush(struct resolver *resolver)
{
	size_t count = TAKE_OR(resolver->waiting, 0);
	if (!count)
		return NULL;
	TRY(page_nodes_resolve(resolver->page_nodes, resolver->pages, count,
			       inspector_now_ns(resolver->tasks->spaces->inspector)));
	for (size_t i = 0; i < count; i++) {
		const struct page_query *page = &resolver->pages[i];
		struct access *access = &resolver->accesses[i];
		access->mem_node = (int16_t)(page->addr ? page->node : -1);
		if (page->addr && page->node < 0)
			access->node_gap = page->gap;
		struct judged_touch *touch = &resolver->touches[i];
		TRY(touches_conclude(touch, access->mem_node));
		access->refault = touch->refault;
		TRY(catalog_access(resolver->catalog, access, &resolver->rows[i].access_id));
		resolver->written_rows++;
		if (touch->first_touch_id)
			TRY(catalog_link_touch(resolver->catalog, resolver->written_rows,
					       touch->first_touch_id));
	}
	return writer_samples(catalog_writer(resolver->catalog), resolver->rows, count);
}

void resolver_forget_files(struct resolver *resolver)
{
	unwinder_free(TAKE(resolver->unwinder));
}

void resolver_forget_frames(struct resolver *resolver)
{
	call_chains_clear(&resolver->chains);
}

struct error *resolver_store_steps(struct resolver *resolver, bool starts_anew)
{
	TRY(step_tally_store(&resolver->steps, catalog_writer(resolver->catalog)));
	if (starts_anew)
		map_clear(&resolver->steps);
	return NULL;
}

struct error *resolver_finish(const struct resolver *resolver, struct notes *notes)
{
	TRY(step_tally_store(&resolver->steps, catalog_writer(resolver->catalog)));
	return stack_census_tell(&resolver->stacks, notes);
}
