#include "collector/pipeline/pipeline.h"

#include <assert.h>

#include "base/number.h"
#include "collector/pipeline/pipeline_state.h"
#include "collector/process/kernel/kernel_names.h"
#include "collector/process/title.h"
#include "collector/recover/kernel_access.h"
#include "collector/resolve/touches.h"

enum {
	/* Bounds our memory when nobody flushes, as in a perf.data file without rounds. */
	MOST_WAITING_BYTES = 64 << 20,
	/* Binaries are held open, since a container's cannot be had once its processes are gone. */
	LEAST_OPEN_MODULES = 512,
	MOST_OPEN_MODULES = 8192,
};

struct error *pipeline_create(const struct pipeline_options *options, struct pipeline **out)
{
	AUTO(pipeline_free) struct pipeline *pipeline = calloc(1, sizeof(*pipeline));
	TRY_ALLOC(pipeline);
	pipeline->options = *options;
	TRY(writer_create(options->db, &pipeline->writer));
	if (options->queue_bytes)
		writer_set_queue_bytes(pipeline->writer, options->queue_bytes);
	if (options->window)
		writer_skip_rollups(pipeline->writer);
	TRY(catalog_create(pipeline->writer, &pipeline->catalog));
	TRY(recording_row_add(&pipeline->recording, pipeline->writer, options->notes));
	TRY(spaces_init(&pipeline->spaces, pipeline->catalog, &pipeline->options.inspector,
			options->finder));
	pipeline->spaces.is_balanced =
		options->node_watch && node_watch_is_balanced(options->node_watch);
	pipeline->spaces.modules.most_opened =
		MIN(MAX(options->descriptor_limit / 4, LEAST_OPEN_MODULES), MOST_OPEN_MODULES);
	tasks_init(&pipeline->tasks, &pipeline->spaces);
	pipeline->tasks.hides_unsampled = options->is_host_wide || options->filter.tids;
	pipeline->tasks.chosen_tids = options->filter.tids;
	TRY(jit_names_create(&pipeline->tasks, &pipeline->spaces.jit));
	TRY(kernel_names_create(&pipeline->spaces, options->notes, &pipeline->spaces.kernel_names));
	side_band_init(&pipeline->side_band, &pipeline->tasks, options->heap);
	TRY(resolver_create(&pipeline->tasks, options->heap, options->topology, options->notes,
			    &pipeline->resolver));
	if (options->node_watch)
		TRY(survey_create(&pipeline->tasks, options->heap, options->node_watch,
				  &pipeline->survey));
	if (pipeline->survey && options->window)
		survey_slow_down(pipeline->survey);
	TRY(decoder_create(&pipeline->decoder));
	known_events_init(&pipeline->events, pipeline->writer);
	time_account_init(&pipeline->account, options->filter.paused, options->is_host_wide);
	*out = TAKE(pipeline);
	return NULL;
}

void pipeline_free(struct pipeline *pipeline)
{
	if (!pipeline)
		return;
	order_clear(&pipeline->order);
	known_events_clear(&pipeline->events);
	cpu_meter_clear(&pipeline->account.meter);
	decoder_free(pipeline->decoder);
	resolver_free(pipeline->resolver);
	survey_free(pipeline->survey);
	jit_names_free(pipeline->spaces.jit);
	kernel_names_free(pipeline->spaces.kernel_names);
	tasks_clear(&pipeline->tasks);
	spaces_clear(&pipeline->spaces);
	catalog_free(pipeline->catalog);
	writer_free(pipeline->writer);
	free(pipeline);
}

struct error *pipeline_describe(struct pipeline *pipeline, const struct recording_info *info)
{
	return recording_row_describe(&pipeline->recording, info);
}

struct error *pipeline_store_topology(struct pipeline *pipeline)
{
	return topology_store(pipeline->options.topology, pipeline->writer);
}

struct error *pipeline_add_event(struct pipeline *pipeline, const struct event *event,
				 size_t *index)
{
	if (event->role == EVENT_SAMPLES && event_traits(event).measures_time && !event->attr.freq)
		pipeline->tasks.period_ns = event->attr.sample_period;
	return known_events_add(&pipeline->events, event, index);
}

struct event *pipeline_event(struct pipeline *pipeline, size_t index)
{
	assert(index < pipeline->events.list.count);
	return &pipeline->events.list.items[index]->event;
}

struct error *pipeline_add_id(struct pipeline *pipeline, size_t index, uint64_t id)
{
	return known_events_add_id(&pipeline->events, index, id);
}

struct error *pipeline_add_build_id(struct pipeline *pipeline, const char *path,
				    const char *build_id)
{
	return modules_set_build_id(&pipeline->spaces.modules, path, build_id);
}

void pipeline_locate_maps(struct pipeline *pipeline, struct imported_maps maps)
{
	pipeline->imported_maps = maps;
}

uint64_t pipeline_latest_ns(const struct pipeline *pipeline)
{
	return pipeline->pushed_ns;
}

const struct pipeline_totals *pipeline_totals(const struct pipeline *pipeline)
{
	return &pipeline->totals;
}

struct error *pipeline_store_totals(struct pipeline *pipeline, bool complete)
{
	TRY(resolver_flush(pipeline->resolver));
	TRY(tasks_store_counts(&pipeline->tasks));
	TRY(time_account_store(&pipeline->account, pipeline->writer));
	return recording_row_store_totals(&pipeline->recording, &pipeline->totals,
					  catalog_start_ns(pipeline->catalog), pipeline->end_ns,
					  complete);
}

struct error *pipeline_submit(struct pipeline *pipeline)
{
	TRY(pipeline_store_totals(pipeline, false));
	return writer_submit(pipeline->writer);
}

bool pipeline_has_enough(const struct pipeline *pipeline)
{
	return sample_filter_has_enough(&pipeline->options.filter, pipeline->totals.samples);
}

static struct error *apply_sample(struct pipeline *pipeline, struct known_event *known,
				  const struct perf_record *record)
{
	const struct event *event = &known->event;
	const struct sample_filter *filter = &pipeline->options.filter;
	struct task *task;
	TRY(side_band_task(&pipeline->side_band, record, &task));
	bool unwanted = !task || pipeline_has_enough(pipeline);
	known->delivered += !unwanted;
	if (!unwanted)
		TRY(sample_filter_check(filter, &pipeline->side_band, known, task, record,
					&unwanted));
	if (unwanted)
		return NULL;

	const struct sighting seen = sighting_of(task, record->time_ns);
	if (event->role == EVENT_FAULT_START)
		return touches_begin_fault(&seen, record->sample.addr,
					   record->sample.data_page_size);
	struct decoded_sample sample;
	known->event.marks_exact_ips |= (record->misc & PERF_RECORD_MISC_EXACT_IP) != 0;
	event_decode(event, record, &sample);
	if (sample.not_memory && filter->memory_only) {
		pipeline->totals.not_memory++;
		return NULL;
	}
	if (sample.mode == MODE_KERNEL &&
	    (event->only_counts_kernel || event->role == EVENT_ACCOUNT)) {
		time_account_add(&pipeline->account, known, &sample);
		return NULL;
	}
	struct sampled_code code;
	TRY(resolver_begin(&seen, &sample, &code));
	if (sample.ip)
		TRY(event_decode_code(event, &record->sample, pipeline->decoder, &code.place,
				      &sample));
	if (sample.mode == MODE_KERNEL)
		TRY(kernel_access_recover(pipeline->decoder, &seen, &record->sample, &code,
					  &sample));
	time_account_add(&pipeline->account, known, &sample);
	if (event->role == EVENT_ACCOUNT)
		return NULL;
	if (task->is_hidden)
		TRY(tasks_reveal(&pipeline->tasks, task));
	TRY(title_look(&seen));
	if (!known->stored.id)
		TRY(known_events_store(&pipeline->events, known));
	TRY(resolver_add(pipeline->resolver, &seen, &known->stored, &code, &sample));
	if (event->role != EVENT_FIRST_TOUCH) {
		task->samples++;
		pipeline->totals.samples++;
		pipeline->totals.with_address += sample.addr != 0;
		pipeline->totals.denied += seen.space->is_denied;
	}
	return NULL;
}

static struct error *apply(struct pipeline *pipeline, const struct ordered_record *ordered)
{
	struct known_event *event = pipeline->events.list.items[ordered->tag];
	struct perf_record record;
	if (!perf_record_parse(&event->event.attr, ordered->bytes, ordered->size, &record)) {
		pipeline->totals.damaged++;
		return NULL;
	}
	catalog_note_time(pipeline->catalog, record.time_ns);
	pipeline->end_ns = MAX(pipeline->end_ns, record.time_ns);
	if (pipeline->options.heap)
		TRY(heap_advance(pipeline->options.heap, record.time_ns));
	switch (record.type) {
	case PERF_RECORD_SAMPLE:
		return apply_sample(pipeline, event, &record);
	case PERF_RECORD_LOST:
	case PERF_RECORD_LOST_SAMPLES:
		if (!pipeline_has_enough(pipeline))
			totals_count_loss(&pipeline->totals, &event->event, &record);
		return NULL;
	case PERF_RECORD_THROTTLE:
		pipeline->totals.throttled++;
		return NULL;
	default:
		return side_band_apply(&pipeline->side_band, &record);
	}
}

/* Applies records up to a time, or until no more than `keep_bytes` of them are left. */
static struct error *apply_oldest(struct pipeline *pipeline, uint64_t time_ns, size_t keep_bytes)
{
	struct error *error = NULL;
	const struct ordered_record *record;
	assert(!pipeline->flushing);
	pipeline->flushing = true;
	while (!error && pipeline->order.bytes > keep_bytes &&
	       (record = order_take(&pipeline->order, time_ns))) {
		error = apply(pipeline, record);
		if (!error && writer_batch_is_full(pipeline->writer))
			error = pipeline_submit(pipeline);
	}
	pipeline->flushing = false;
	pipeline->totals.tasks = pipeline->tasks.totals.seen;
	return error;
}

struct error *pipeline_flush(struct pipeline *pipeline, uint64_t time_ns)
{
	TRY(apply_oldest(pipeline, time_ns, 0));
	if (pipeline->options.heap)
		TRY(heap_advance(pipeline->options.heap, time_ns));
	upcoming_advance(&pipeline->spaces.upcoming, time_ns);
	TRY(jit_names_poll(pipeline->spaces.jit));
	TRY(cpu_meter_poll(&pipeline->account.meter, &pipeline->tasks));
	/* Pages move and processes end, so their nodes are asked for without delay. */
	return resolver_flush(pipeline->resolver);
}

static struct error *push_record(struct pipeline *pipeline, const void *bytes, uint16_t size)
{
	const struct known_event *known = known_events_of_record(&pipeline->events, bytes, size);
	if (!known) {
		pipeline->totals.damaged++;
		return NULL;
	}
	const struct perf_event_attr *attr = &known->event.attr;
	uint64_t time_ns;
	if (!perf_record_peek_time(attr, bytes, size, &time_ns) || time_ns > INT64_MAX)
		time_ns = 0;
	pipeline->pushed_ns = MAX(pipeline->pushed_ns, time_ns);
	struct perf_record record;
	if (known->event.role == EVENT_SIDE_BAND && perf_record_parse(attr, bytes, size, &record))
		TRY(upcoming_add(&pipeline->spaces.upcoming, &record));
	uint16_t trimmed_size =
		known->event.unwinds ? perf_record_trim_stack(attr, bytes, size, pipeline->trimmed)
				     : 0;
	return order_add(&pipeline->order, time_ns, known->index,
			 trimmed_size ? pipeline->trimmed : bytes, trimmed_size ?: size);
}

struct error *pipeline_push(struct pipeline *pipeline, const void *records, size_t size)
{
	struct cursor rest = cursor_over(records, size);
	for (struct cursor record; perf_record_next(&rest, &record);) {
		TRY(push_record(pipeline, record.at, (uint16_t)cursor_left(&record)));
		if (pipeline->order.bytes > MOST_WAITING_BYTES && !pipeline->flushing)
			TRY(apply_oldest(pipeline, UINT64_MAX, MOST_WAITING_BYTES / 2));
	}
	pipeline->totals.damaged += rest.failed;
	return NULL;
}

struct error *pipeline_turn_window(struct pipeline *pipeline, uint64_t time_ns)
{
	uint64_t start_ns = catalog_start_ns(pipeline->catalog);
	return window_turn(pipeline->options.window, pipeline->writer, &pipeline->spaces.modules,
			   MAX(time_ns, start_ns) - start_ns);
}

struct error *pipeline_finish(struct pipeline *pipeline, bool complete)
{
	TRY(pipeline_flush(pipeline, UINT64_MAX));
	struct notes *notes = pipeline->options.notes;
	TRY(jit_names_finish(pipeline->spaces.jit, &pipeline->imported_maps,
			     pipeline->totals.samples, notes));
	TRY(resolver_finish(pipeline->resolver, notes));
	TRY(known_events_finish(&pipeline->events));
	TRY(pipeline_store_totals(pipeline, complete));
	if (pipeline->options.window)
		TRY(pipeline_turn_window(pipeline, pipeline->end_ns));
	return writer_finish(pipeline->writer);
}
