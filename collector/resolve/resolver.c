/* Turns a sample record into a row. */
#include "collector/pipeline/sample_filter.h"
#include "collector/resolve/sampled_code.h"

static struct error *find_data(struct pipeline *pipeline, const struct sighting *seen,
			       const struct meaning *meaning, struct sample_row *row,
			       struct page_query *page)
{
	*page = (struct page_query){
		.addr = meaning->addr,
		.phys_addr = meaning->phys_addr,
		.page_size = seen->record->sample.data_page_size,
		.time_ns = seen->record->time_ns,
		.pid = seen->task->pid,
		.tid = seen->task->tid,
		.fault = seen->event->source == SOURCE_FAULTS,
		.node = -1,
	};
	if (!meaning->addr)
		return NULL;
	struct placement placement;
	bool stores = meaning->op == OP_STORE || meaning->op == OP_UPDATE;
	TRY(locate_data(pipeline, seen, stores, page, &placement));
	row->has_offset = true;
	row->offset = (int64_t)(meaning->addr - placement.base);
	row->region_id = placement.region_id;
	row->origin_id = placement.origin_id;
	return NULL;
}

static struct error *add_waiting(struct pipeline *pipeline, const struct known_event *known,
				 const struct sighting *seen, struct meaning *meaning,
				 uint32_t phase_id)
{
	const struct perf_record *record = seen->record;
	struct waiting_samples *waiting = &pipeline->waiting;
	struct sample_row *row = &waiting->rows[waiting->count];
	struct page_query *page = &waiting->pages[waiting->count];
	uint64_t period = record->sample.period ? record->sample.period : known->period;
	*row = (struct sample_row){
		.time_ns = (int64_t)(record->time_ns - catalog_start_ns(pipeline->catalog)),
		.has_time = record->time_ns != 0,
		.phys_addr = meaning->phys_addr,
		.period = period,
		.own_period = period != known->period,
		.weight = meaning->weight,
		.weight2 = meaning->weight2,
		.phase_id = phase_id,
		.event_id = known->id,
		.cpu = record->has_cpu ? (int32_t)record->cpu : -1,
	};
	enum addr_quality quality = meaning->addr ? ADDR_EXACT : ADDR_NONE;
	TRY(locate_thread_memory(pipeline, seen));
	if (record->sample.ip)
		TRY(code_find_access(pipeline, seen, meaning, &quality, &row->instruction_id));
	TRY(find_data(pipeline, seen, meaning, row, page));
	bool nearby = quality == ADDR_NEARBY;
	/* Such an address is a prediction, and at the end of a chain it points nowhere. */
	if (nearby && !row->region_id) {
		meaning->addr = page->addr = 0;
		row->has_offset = nearby = false;
	}
	if (record->sample.call_chain_length)
		TRY(code_store_callers(pipeline, seen, &row->frame_id));

	struct access *access = &waiting->accesses[waiting->count++];
	*access = (struct access){
		.op = meaning->op,
		.level = meaning->level,
		.quality = meaning->addr ? quality : ADDR_NONE,
		.data_src = meaning->data_src,
		.has_data_src = meaning->has_data_src,
		.event_id = known->id,
		.cpu_node = topology_cpu_node(pipeline->options.topology, row->cpu),
		.hitm = meaning->hitm,
		.tlb_miss = meaning->tlb_miss,
		.locked = meaning->locked,
	};
	/* It is in the right kind of object, but may be on any other page. */
	if (nearby) {
		page->addr = 0;
		access->node_gap = GAP_NEARBY_ADDRESS;
	}
	return NULL;
}

struct error *sample_apply(struct pipeline *pipeline, struct known_event *known,
			   const struct perf_record *record)
{
	struct sighting seen = { &known->event, record };
	TRY(side_band_task(pipeline, record, &seen.task));
	bool unwanted = !seen.task;
	if (!unwanted && pipeline->options.live)
		TRY(filter_sample(pipeline, known, &seen, &unwanted));
	if (unwanted)
		return NULL;
	struct meaning meaning;
	meaning_of_sample(seen.event, &record->sample, &meaning);
	if (meaning.not_memory && pipeline->options.live) {
		pipeline->totals.not_memory++;
		return NULL;
	}

	if (!known->id)
		TRY(known_events_store(&pipeline->events, known, pipeline->writer));
	struct phase *phase = task_phase_at(seen.task, record->time_ns);
	seen.space = phase->space;
	uint32_t phase_id;
	TRY(tasks_phase_id(&pipeline->tasks, phase, &phase_id));
	TRY(add_waiting(pipeline, known, &seen, &meaning, phase_id));
	if (seen.event->role != EVENT_FIRST_TOUCH) {
		seen.task->samples++;
		pipeline->totals.samples++;
		pipeline->totals.with_address += meaning.addr != 0;
	}
	return pipeline->waiting.count == SAMPLES_AT_ONCE ? sample_write_waiting(pipeline) : NULL;
}

struct error *sample_write_waiting(struct pipeline *pipeline)
{
	struct waiting_samples *waiting = &pipeline->waiting;
	size_t count = TAKE_OR(waiting->count, 0);
	const struct pipeline_options *options = &pipeline->options;
	if (count)
		TRY(page_nodes_resolve(pipeline->page_nodes, waiting->pages, count,
				       options->now_ns ? options->now_ns(options->context) : 0));
	for (size_t i = 0; i < count; i++) {
		const struct page_query *page = &waiting->pages[i];
		struct access *access = &waiting->accesses[i];
		access->mem_node = page->addr ? page->node : -1;
		if (page->addr && page->node < 0)
			access->node_gap = page->gap;
		TRY(catalog_access(pipeline->catalog, access, &waiting->rows[i].access_id));
		TRY(writer_sample(pipeline->writer, &waiting->rows[i]));
	}
	return NULL;
}
