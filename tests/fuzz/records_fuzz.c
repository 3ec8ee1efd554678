/* Input: four words of attr, then records. They go through the parser and the address spaces. */
#include "collector/perf/perf_record.h"
#include "collector/pipeline/pipeline.h"
#include "schema/capture.h"

static struct error *feed(const struct event *event, struct cursor records)
{
	/* One database for all runs would make each depend on the ones before. */
	AUTO(db_close) struct db *db = NULL;
	TRY(db_open_memory("fuzz", &db));
	TRY(capture_create_schema(db));
	AUTO(topology_free) struct topology *topology = NULL;
	TRY(topology_create(&topology));
	CLEANUP(notes_clear) struct notes notes = { 0 };
	AUTO(pipeline_free) struct pipeline *pipeline = NULL;
	TRY(pipeline_create(&(struct pipeline_options){ db, topology, &notes }, &pipeline));
	TRY(pipeline_add_event(pipeline, event, &(size_t){ 0 }));
	for (struct cursor record; perf_record_next(&records, &record);) {
		TRY(pipeline_push(pipeline, record.at, cursor_left(&record)));
		TRY(pipeline_flush(pipeline, UINT64_MAX));
	}
	return pipeline_finish(pipeline, true);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct cursor input = cursor_over(data, size);
	struct event event = { .attr.sample_type = cursor_u64(&input) };
	event.attr.sample_regs_user = event.attr.sample_regs_intr = cursor_u64(&input);
	event.attr.branch_sample_type = cursor_u64(&input);
	event.attr.read_format = cursor_u32(&input);
	event.attr.sample_id_all = cursor_u16(&input) & 1;
	size_t count = 0, choice = cursor_u16(&input);
	while (sources[count])
		count++;
	choice %= count + 1;
	event.source = choice ? sources[choice - 1] : &source_other;
	/* No record may make the pipeline fail: damaged ones are only counted. */
	if (feed(&event, input))
		abort();
	return 0;
}
