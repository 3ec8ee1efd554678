#include "base/cursor.h"
#include "base/number.h"
#include "collector/pipeline/pipeline.sql.h"
#include "collector/pipeline/state.h"
#include "collector/process/place.h"

enum {
	MOST_WAITING_BYTES = 64 << 20
};

struct error *pipeline_create(const struct pipeline_options *options, struct pipeline **out)
{
	AUTO(pipeline_free) struct pipeline *pipeline = calloc(1, sizeof(*pipeline));
	TRY_ALLOC(pipeline);
	pipeline->options = *options;
	known_events_init(&pipeline->events);
	upcoming_init(&pipeline->live.upcoming);
	TRY(writer_create(options->db, &pipeline->writer));
	TRY(catalog_create(pipeline->writer, &pipeline->catalog));
	pipeline->spaces = (struct spaces){
		pipeline->catalog,
		{ pipeline->writer, options->live, options->find_module, options->context },
	};
	modules_init(&pipeline->spaces.modules);
	place_init(&pipeline->spaces);
	tasks_init(&pipeline->tasks, &pipeline->spaces);
	TRY(space_create(&pipeline->spaces, NULL, -1, 0, &pipeline->kernel_space));
	TRY(decoder_create(&pipeline->decoder));
	TRY(page_nodes_create(options->topology, options->live, options->notes,
			      &pipeline->page_nodes));
	TRY(writer_put(pipeline->writer, sql_add_recording, DB_INT(WRITER_RECORDING_ID)));
	*out = TAKE(pipeline);
	return NULL;
}

void pipeline_free(struct pipeline *pipeline)
{
	if (!pipeline)
		return;
	writer_free(pipeline->writer);
	page_nodes_free(pipeline->page_nodes);
	decoder_free(pipeline->decoder);
	tasks_clear(&pipeline->tasks);
	space_release(pipeline->kernel_space);
	place_clear(&pipeline->spaces);
	modules_clear(&pipeline->spaces.modules);
	catalog_free(pipeline->catalog);
	upcoming_clear(&pipeline->live.upcoming);
	order_clear(&pipeline->order);
	known_events_clear(&pipeline->events);
	free(pipeline);
}

struct error *pipeline_describe(struct pipeline *pipeline, const struct recording_info *info)
{
	return writer_put(pipeline->writer, sql_describe_recording, DB_INT(WRITER_RECORDING_ID),
			  DB_TEXT(info->mode), DB_TEXT(info->command), DB_TEXT(info->host),
			  DB_TEXT(info->kernel), DB_TEXT(info->arch), DB_TEXT(info->cpu_model),
			  DB_TEXT(info->source), DB_TEXT(info->source_reason),
			  DB_ID(info->page_size), DB_ID(info->started_at));
}

struct error *pipeline_add_event(struct pipeline *pipeline, const struct event *event,
				 size_t *index)
{
	return known_events_add(&pipeline->events, event, index);
}

struct event *pipeline_event(struct pipeline *pipeline, size_t index)
{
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

uint64_t pipeline_latest_ns(const struct pipeline *pipeline)
{
	return pipeline->pushed_ns;
}

const struct pipeline_totals *pipeline_totals(const struct pipeline *pipeline)
{
	return &pipeline->totals;
}

/* Ends a batch with the totals as of its last row, so that the file is consistent at any time. */
static struct error *store_totals(struct pipeline *pipeline, bool complete)
{
	const struct pipeline_totals *totals = &pipeline->totals;
	const struct notes *notes = pipeline->options.notes;
	TRY(sample_write_waiting(pipeline));
	TRY(tasks_store_counts(&pipeline->tasks));
	while (pipeline->notes_stored < notes->lines.count)
		TRY(writer_put(pipeline->writer, sql_add_note, DB_INT(WRITER_RECORDING_ID),
			       DB_TEXT(notes->lines.items[pipeline->notes_stored++])));
	uint64_t start_ns = catalog_start_ns(pipeline->catalog);
	return writer_put(pipeline->writer, sql_store_totals, DB_INT(WRITER_RECORDING_ID),
			  DB_ID(start_ns),
			  DB_INT_IF(start_ns, MAX(pipeline->end_ns, start_ns) - start_ns),
			  DB_INT(totals->samples), DB_INT(totals->lost), DB_INT(totals->lost_other),
			  DB_INT(totals->throttled), DB_INT(totals->not_memory), DB_INT(complete));
}

struct error *pipeline_submit(struct pipeline *pipeline)
{
	TRY(store_totals(pipeline, false));
	return writer_submit(pipeline->writer);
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
	if (pipeline->live.options.heap)
		TRY(heap_advance(pipeline->live.options.heap, record.time_ns));
	if (record.type == PERF_RECORD_SAMPLE)
		return sample_apply(pipeline, event, &record);
	return side_band_apply(pipeline, &event->event, &record);
}

/* Applies records up to a time, or until no more than `keep_bytes` of them are left. */
static struct error *apply_oldest(struct pipeline *pipeline, uint64_t time_ns, size_t keep_bytes)
{
	struct error *error = NULL;
	const struct ordered_record *record;
	pipeline->flushing = true;
	while (!error && pipeline->order.bytes > keep_bytes &&
	       (record = order_take(&pipeline->order, time_ns))) {
		error = apply(pipeline, record);
		if (!error && writer_batch_is_full(pipeline->writer))
			error = pipeline_submit(pipeline);
	}
	pipeline->flushing = false;
	return error;
}

struct error *pipeline_flush(struct pipeline *pipeline, uint64_t time_ns)
{
	TRY(apply_oldest(pipeline, time_ns, 0));
	if (!pipeline->options.live)
		return NULL;
	if (pipeline->live.options.heap)
		TRY(heap_advance(pipeline->live.options.heap, time_ns));
	upcoming_advance(&pipeline->live.upcoming, time_ns);
	/* Pages move and processes end, so their nodes are asked for without delay. */
	return sample_write_waiting(pipeline);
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
	if (pipeline->options.live && known->event.role == EVENT_SIDE_BAND &&
	    perf_record_parse(attr, bytes, size, &record))
		TRY(upcoming_add(&pipeline->live.upcoming, &record));
	return order_add(&pipeline->order, time_ns, known->index, bytes, size);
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

struct error *pipeline_finish(struct pipeline *pipeline, bool complete)
{
	TRY(pipeline_flush(pipeline, UINT64_MAX));
	TRY(known_events_store_rest(&pipeline->events, pipeline->writer));
	if (!pipeline->options.live)
		TRY(topology_store(pipeline->options.topology, pipeline->writer));
	TRY(store_totals(pipeline, complete));
	return writer_finish(pipeline->writer);
}
