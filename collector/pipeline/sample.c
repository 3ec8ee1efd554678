/* Turns a sample record into a row. */
#include "base/cursor.h"
#include "base/text.h"
#include "collector/pipeline/locate.h"
#include "collector/source/meaning.h"

enum {
	DEEPEST_STACK = 256,
	LONGEST_INSTRUCTION = 15,
	PRECISE_STORES = 0x02cd, /* which have a single counter */
};

static const char exact[] = "exact";

/* Where only one counter fits, two events on a task take turns instead of doubling samples. */
static bool takes_turns(const struct event *event)
{
	return event->source == SOURCE_IBS ||
	       (event->source == SOURCE_PEBS && (event->attr.config & 0xffff) == PRECISE_STORES);
}

/* Of the events that cover a task on a CPU, the first to be heard from is believed. */
static struct error *check_duplicate(struct task *task, const struct known_event *known,
				     const struct record *record, bool *duplicate)
{
	VEC_FOREACH(stream, &task->streams) {
		if (stream->event == known->index && stream->cpu == record->cpu) {
			*duplicate = stream->id != record->id;
			return NULL;
		}
	}
	TRY_ALLOC(vec_push(&task->streams,
			   (struct chosen_stream){ known->index, record->cpu, record->id }));
	return NULL;
}

static struct error *check_unwanted(const struct pipeline *pipeline,
				    const struct known_event *known, const struct sighting *seen,
				    bool *unwanted)
{
	const struct live_options *live = &pipeline->live.options;
	const struct event *event = seen->event;
	*unwanted =
		pipeline->live.before_exec || event->role == EVENT_LEADER ||
		(live->stop_after && pipeline->totals.samples >= live->stop_after) ||
		(live->paused && event->role == EVENT_SAMPLES &&
		 !heap_in_region_of_interest(live->heap, seen->task->pid, seen->record->time_ns));
	if (*unwanted || pipeline->live.coverage != COVERAGE_OVERLAPPING || takes_turns(event))
		return NULL;
	return check_duplicate(seen->task, known, seen->record, unwanted);
}

static struct error *store_callers(struct pipeline *pipeline, const struct sighting *seen,
				   uint32_t *frame_id)
{
	const struct sample *sample = &seen->record->sample;
	struct cursor chain =
		cursor_over(sample->call_chain, sample->call_chain_length * sizeof(uint64_t));
	uint32_t ids[DEEPEST_STACK];
	size_t depth = 0;
	bool in_kernel = false, first_of_all = true, first_of_context = true;
	while (cursor_left(&chain) && depth < DEEPEST_STACK) {
		uint64_t ip = cursor_u64(&chain);
		if (ip >= (uint64_t)PERF_CONTEXT_MAX) {
			in_kernel = ip != (uint64_t)PERF_CONTEXT_USER;
			first_of_context = true;
			continue;
		}
		/* The chain starts with the sampled IP, and each later context with its own. */
		struct instruction caller = { ip, .role = first_of_context ? ROLE_SAMPLED
									   : ROLE_RETURN };
		first_of_context = false;
		if (TAKE_OR(first_of_all, false))
			continue;
		/* Without frame pointers the kernel walks into rubbish, which would fill the file.
		 */
		if (!in_kernel &&
		    !mapping_set_is_code(&seen->space->maps, ip, seen->record->time_ns))
			break;
		TRY(locate_code(pipeline, seen, in_kernel, &caller, NULL));
		TRY(catalog_instruction(pipeline->catalog, &caller, &ids[depth++]));
	}
	while (depth)
		TRY(catalog_frame(pipeline->catalog, *frame_id, ids[--depth], frame_id));
	return NULL;
}

/* memset and memcpy touch most pages first, and are leaves: the stack's top names their caller. */
static struct error *blame_caller_of_libc(struct pipeline *pipeline, const struct sighting *seen,
					  struct instruction *instruction)
{
	const struct record *record = seen->record;
	struct mapping_set *maps = &seen->space->maps;
	const struct mapping *code = mapping_set_find(maps, instruction->ip, record->time_ns);
	if (!code || !code->module ||
	    !text_starts_with(text_basename(code->module->path->text), "libc.so"))
		return NULL;
	struct cursor stack =
		cursor_over(record->sample.user_stack, record->sample.user_stack_size);
	struct instruction caller = { cursor_u64(&stack), .role = ROLE_RETURN };
	if (!mapping_set_is_code(maps, caller.ip, record->time_ns))
		return NULL;
	TRY(locate_code(pipeline, seen, false, &caller, NULL));
	if (caller.module_id != instruction->module_id)
		*instruction = caller;
	return NULL;
}

static bool needs_recovery(const struct pipeline *pipeline, const struct sighting *seen)
{
	enum source_kind source = seen->event->source;
	return (source == SOURCE_TIMER || source == SOURCE_WATCH) &&
	       (pipeline->options.live || seen->record->sample.user_regs);
}

static bool ip_is_the_access(const struct sighting *seen, const struct meaning *meaning)
{
	const struct record *record = seen->record;
	/* Fetching an instruction faults too. */
	if (!meaning->addr || meaning->addr - record->sample.ip <= LONGEST_INSTRUCTION)
		return false;
	return (record->misc & PERF_RECORD_MISC_EXACT_IP) || seen->event->attr.precise_ip >= 2 ||
	       seen->event->source == SOURCE_FAULTS || seen->event->source == SOURCE_IBS;
}

/* Finds the accessing instruction, and completes `meaning` with what decoding it tells. */
static struct error *find_access(struct pipeline *pipeline, const struct sighting *seen,
				 struct meaning *meaning, const char **quality, uint32_t *id)
{
	const struct sample *sample = &seen->record->sample;
	uint16_t mode = seen->record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	bool in_kernel = mode == PERF_RECORD_MISC_KERNEL || (int64_t)sample->ip < 0;
	bool in_user = !in_kernel && (mode == PERF_RECORD_MISC_USER || !mode);
	struct instruction instruction = { sample->ip, .width = meaning->width };
	struct code_place place = { 0 };
	struct decoded_access decoded = { 0 };
	if (in_user || in_kernel)
		TRY(locate_code(pipeline, seen, in_kernel, &instruction, &place));

	if (in_user && needs_recovery(pipeline, seen)) {
		TRY(decoder_recover(pipeline->decoder, &place, seen->event, sample, &decoded));
		*quality = decoded.quality;
		meaning->addr = decoded.quality ? decoded.addr : 0;
	} else if (ip_is_the_access(seen, meaning)) {
		instruction.role = ROLE_ACCESS;
		if (place.elf)
			TRY(decoder_describe(pipeline->decoder, &place, sample->ip, &decoded));
	}
	if (decoded.found) {
		instruction.offset += instruction.module_id ? decoded.ip - instruction.ip : 0;
		instruction.ip = decoded.ip;
		instruction.role = ROLE_ACCESS;
		instruction.width = meaning->width ? meaning->width : decoded.width;
		instruction.writes_back = decoded.writes_back;
		if (meaning->locked < 0)
			meaning->locked = (int8_t)decoded.locked;
	}
	if (!meaning->op || (decoded.op && seen->event->source == SOURCE_WATCH))
		meaning->op = decoded.op;
	if (seen->event->role == EVENT_FIRST_TOUCH)
		TRY(blame_caller_of_libc(pipeline, seen, &instruction));
	return catalog_instruction(pipeline->catalog, &instruction, id);
}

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
	TRY(locate_data(pipeline, seen, page, &placement));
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
	const struct record *record = seen->record;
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
	const char *quality = meaning->addr ? exact : NULL;
	TRY(locate_thread_memory(pipeline, seen));
	if (seen->event->attr.sample_type & PERF_SAMPLE_IP)
		TRY(find_access(pipeline, seen, meaning, &quality, &row->instruction_id));
	TRY(find_data(pipeline, seen, meaning, row, page));
	if (record->sample.call_chain_length)
		TRY(store_callers(pipeline, seen, &row->frame_id));

	struct access *access = &waiting->accesses[waiting->count++];
	*access = (struct access){
		.op = access_op_name(meaning->op),
		.level = meaning->level,
		.quality = meaning->addr ? quality : NULL,
		.data_src = meaning->data_src,
		.has_data_src = meaning->has_data_src,
		.event_id = known->id,
		.cpu_node = topology_cpu_node(pipeline->options.topology, row->cpu),
		.hitm = meaning->hitm,
		.tlb_miss = meaning->tlb_miss,
		.locked = meaning->locked,
	};
	/* Such an address is of the right kind of object, but may be on any other page. */
	if (quality != exact && text_equal(quality, "nearby")) {
		page->addr = 0;
		access->node_gap = "nearby address";
	}
	return NULL;
}

struct error *sample_apply(struct pipeline *pipeline, struct known_event *known,
			   const struct record *record)
{
	struct sighting seen = { &known->event, record };
	TRY(side_band_task(pipeline, record, &seen.task));
	bool unwanted = !seen.task;
	if (!unwanted && pipeline->options.live)
		TRY(check_unwanted(pipeline, known, &seen, &unwanted));
	if (unwanted)
		return NULL;
	struct meaning meaning;
	meaning_of_sample(seen.event, &record->sample, &meaning);
	if (meaning.not_memory && pipeline->options.live) {
		pipeline->totals.not_memory++;
		return NULL;
	}

	if (!known->id)
		TRY(events_store(&pipeline->events, known, pipeline->writer));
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
	if (count)
		TRY(page_nodes_resolve(pipeline->page_nodes, waiting->pages, count));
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
