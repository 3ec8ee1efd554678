/* Holds our attrs and our decoding against captures from real PEBS and IBS machines. */
#include <stdio.h>

#include "analyzer/diagnose/sharing/sharing.h"
#include "analyzer/names/analysis.h"
#include "base/cursor.h"
#include "base/file.h"
#include "base/map.h"
#include "base/number.h"
#include "base/text.h"
#include "collector/import/import.h"
#include "collector/perf/ring.h"
#include "schema/output.h"
#include "tests/unit/support/counter_model.h"
#include "tests/unit/support/plans.h"

struct level_count {
	const char *level;
	int samples;
};

struct sample_totals {
	int samples, addresses, loads, stores, hitm;
	uint64_t weight;
};

/* The levels are the counts of `perf script -F data_src`. */
static const struct capture {
	const char *file;
	const struct model *model;
	const char *events; /* what was given to perf */
	struct sample_totals totals;
	struct level_count levels[8];
} captures[] = {
	{ "ivybridge-ep-2node-loads-p4986.data",
	  &ivy_bridge,
	  "cpu/mem-loads/pp",
	  { 253, 253, 253, 0, 0, 7145 },
	  { { "L1", 253 } } },
	{ "broadwell-mem-loads-stores.data",
	  &broadwell,
	  "cpu/mem-loads,ldlat=31/ppp,cpu/mem-stores/ppp",
	  { 2437, 2435, 1180, 1257, 0, 63608 },
	  { { "L1", 2320 },
	    { "LFB", 57 },
	    { "L2", 11 },
	    { "L3", 26 },
	    { "RAM", 1 },
	    { "L1 miss", 16 },
	    { "L3 miss", 6 } } },
	{ "skylake-sp-2node-ldlat64.data",
	  &skylake,
	  "cpu/mem-loads,ldlat=64/P",
	  { 14, 14, 14, 0, 0, 1725 },
	  { { "L1", 4 }, { "LFB", 5 }, { "L2", 1 }, { "L3", 4 } } },
	{ "coffeelake-c2c-false-sharing.data",
	  &coffee_lake,
	  "cpu/mem-loads,ldlat=31/ppp,cpu/mem-stores/ppp",
	  { 12247, 12245, 3496, 8751, 299, 464654 },
	  { { "L1", 9659 },
	    { "LFB", 1509 },
	    { "L2", 4 },
	    { "L3", 792 },
	    { "RAM", 1 },
	    { "L1 miss", 281 },
	    { "L3 miss", 1 } } },
	{ "zen5-cycles-precise-ibs.data",
	  &zen5_linux_6_15,
	  "cycles:P",
	  { 16, 7, 2, 5, 0, 0 },
	  { { "L1", 7 }, { NULL, 9 } } },
};

struct recorded_event {
	struct event event;
	struct cursor ids;
};

struct recording {
	char *bytes;
	size_t size;
	VEC(struct recorded_event) events;
	struct cursor records;
	struct capture found;
};

static struct cursor read_section(struct cursor *header, struct cursor file)
{
	cursor_take(&file, cursor_u64(header));
	return cursor_slice(&file, cursor_u64(header));
}

static struct recording read_recording(const struct capture *capture)
{
	if (access(SHARED_DIR "/captures/memory", R_OK)) {
		print_message("../shared/captures is not present\n");
		skip();
	}
	struct recording recording = { .found = *capture };
	assert_ok(file_read(&recording.bytes, &recording.size, SHARED_DIR "/captures/memory/%s",
			    capture->file));
	struct cursor file = cursor_over(recording.bytes, recording.size), header = file;
	cursor_take(&header, 16);
	uint64_t attr_size = cursor_u64(&header) - 16;
	struct cursor attrs = read_section(&header, file);
	recording.records = read_section(&header, file);
	struct cpu_identity cpu = cpu_parse(capture->model->cpuid);
	while (cursor_left(&attrs)) {
		struct recorded_event recorded = { 0 };
		struct cursor attr = cursor_slice(&attrs, attr_size);
		cursor_copy(&attr, &recorded.event.attr,
			    MIN(attr_size, sizeof(recorded.event.attr)));
		recorded.ids = read_section(&attrs, file);
		event_classify(&recorded.event, NULL, &cpu);
		require(vec_push(&recording.events, recorded));
	}
	return recording;
}

static void recording_clear(struct recording *recording)
{
	free(recording->bytes);
	vec_free(&recording->events);
}

TEST(our_attrs_are_those_that_worked)
{
	const uint64_t memory_fields = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
				       PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC |
				       PERF_SAMPLE_PHYS_ADDR;
	for (const struct capture *capture = captures; capture < captures + COUNT_OF(captures);
	     capture++) {
		CLEANUP(recording_clear) struct recording recording = read_recording(capture);
		model_boot(*capture->model);
		assert_ok(BUILD(EVENTS(capture->events)));
		const struct event *ours = plan.events.items;
		VEC_FOREACH(recorded, &recording.events) {
			const struct event *theirs = &recorded->event;
			if (theirs->role != EVENT_SAMPLES)
				continue;
			assert_true(ours->source == theirs->source && ours->op == theirs->op);
			assert_int_equal(ours->attr.config, theirs->attr.config);
			assert_int_equal(ours->attr.config1, theirs->attr.config1);
			assert_int_equal(theirs->attr.sample_type & memory_fields &
						 ~ours->attr.sample_type,
					 0);
			assert_true(ours->attr.sample_type & PERF_SAMPLE_WEIGHT_TYPE);
			/* We open ibs_op itself, where perf had precise cycles forwarded. */
			if (theirs->source == &source_pebs) {
				assert_int_equal(ours->attr.type, theirs->attr.type);
				assert_int_equal(ours->attr.precise_ip, theirs->attr.precise_ip);
			}
			ours++;
		}
		assert_int_equal(ours[0].role, EVENT_ACCOUNT);
		assert_int_equal(ours[1].role, EVENT_SIDE_BAND);
	}
}

static const struct event *event_of(const struct recording *recording, const void *bytes,
				    size_t size)
{
	const struct event *first = &recording->events.items[0].event;
	uint64_t id;
	if (recording->events.count == 1 || !perf_record_peek_id(&first->attr, bytes, size, &id))
		return first;
	VEC_FOREACH(recorded, &recording->events)
		for (struct cursor ids = recorded->ids; cursor_left(&ids);)
			if (cursor_u64(&ids) == id)
				return &recorded->event;
	fail_msg("a sample has an unknown id");
	return first;
}

static uint32_t type_of(struct cursor record)
{
	return cursor_u32(&record);
}

static struct error *count_samples(void *context, const void *bytes, size_t size)
{
	struct recording *recording = context;
	struct sample_totals *totals = &recording->found.totals;
	for (struct cursor records = cursor_over(bytes, size), one;
	     perf_record_next(&records, &one);) {
		if (type_of(one) != PERF_RECORD_SAMPLE)
			continue;
		const struct event *event = event_of(recording, one.at, cursor_left(&one));
		struct perf_record record;
		struct decoded_sample decoded;
		require(perf_record_parse(&event->attr, one.at, cursor_left(&one), &record));
		event_decode(event, &record, &decoded);
		totals->samples++;
		totals->addresses += decoded.addr != 0;
		totals->loads += decoded.op == OP_LOAD;
		totals->stores += decoded.op == OP_STORE;
		totals->hitm += decoded.hitm == 1;
		totals->weight += decoded.weight;
		size_t i = 0;
		while (!text_equal(recording->found.levels[i].level,
				   memory_level_name(decoded.level)))
			require(++i < COUNT_OF(recording->found.levels));
		recording->found.levels[i].samples--;
	}
	return NULL;
}

/* Plays the kernel: fills the smallest ring that holds the records, so that many wrap. */
static void replay(struct recording *recording)
{
	static uint64_t data[(UINT16_MAX + 1) / sizeof(uint64_t)];
	struct perf_event_mmap_page control = { 0 };
	struct ring ring = { &control, (const uint8_t *)data, 1 };
	struct cursor record;
	for (struct cursor records = recording->records; perf_record_next(&records, &record);)
		while (ring.size < cursor_left(&record))
			ring.size *= 2;
	while (perf_record_next(&recording->records, &record)) {
		if (type_of(record) >= PERF_RECORD_MAX)
			continue; /* written by perf, not by the kernel */
		if (control.data_head - control.data_tail + cursor_left(&record) > ring.size)
			assert_ok(ring_drain(&ring, count_samples, recording));
		for (; cursor_left(&record); control.data_head += sizeof(*data))
			data[control.data_head % ring.size / sizeof(*data)] = cursor_u64(&record);
	}
	assert_ok(ring_drain(&ring, count_samples, recording));
}

TEST(real_records_survive_a_wrapping_ring)
{
	for (const struct capture *capture = captures; capture < captures + COUNT_OF(captures);
	     capture++) {
		CLEANUP(recording_clear) struct recording recording = read_recording(capture);
		const struct sample_totals *found = &recording.found.totals,
					   *expected = &capture->totals;
		recording.found.totals = (struct sample_totals){ 0 };
		replay(&recording);
		assert_int_equal(found->samples, expected->samples);
		assert_int_equal(found->addresses, expected->addresses);
		assert_int_equal(found->loads, expected->loads);
		assert_int_equal(found->stores, expected->stores);
		assert_int_equal(found->hitm, expected->hitm);
		assert_int_equal(found->weight, expected->weight);
		for (size_t i = 0; i < COUNT_OF(capture->levels); i++)
			assert_int_equal(recording.found.levels[i].samples, 0);
	}
}

/* The kernel has a counter for each event, thread and CPU. */
struct stream {
	struct stream_key {
		uint64_t config;
		uint32_t tid, cpu;
	} key;
	struct model_counter counter;
};

/*
 * Each real sample stands for a period of events. Those go to a counter that has the plan's attr,
 * and the sample stays, with that counter's period, only if it overflowed. Returns the loads that
 * stay.
 */
static int thin(struct recording *recording, const struct model *model)
{
	enum {
		PERIOD_WORD = 7,     /* in this capture's samples */
		IGNORED_RECORD = 82, /* FINISHED_INIT */
	};
	CLEANUP(map_clear) struct map streams = MAP_OF(struct stream, key);
	int loads = 0;
	for (struct cursor records = recording->records, one; perf_record_next(&records, &one);) {
		if (type_of(one) != PERF_RECORD_SAMPLE)
			continue;
		const struct event *event = event_of(recording, one.at, cursor_left(&one));
		struct perf_record record;
		require(perf_record_parse(&event->attr, one.at, cursor_left(&one), &record));
		struct stream_key key = { event->attr.config, (uint32_t)record.tid, record.cpu };
		bool added;
		struct stream *stream = map_insert(&streams, &key, &added);
		require(stream);
		if (added)
			stream->counter =
				counter_start(model, &planned(PERF_TYPE_RAW, key.config)->attr,
					      record.time_ns - 1000);
		uint64_t before = stream->counter.period_sum;
		counter_count(&stream->counter, record.sample.period, record.time_ns);
		uint64_t period = stream->counter.period_sum - before;
		char *bytes = recording->bytes + ((const char *)one.at - recording->bytes);
		memcpy(bytes + PERIOD_WORD * sizeof(uint64_t), &period, sizeof(period));
		if (!period)
			memcpy(bytes, &(uint32_t){ IGNORED_RECORD }, sizeof(uint32_t));
		loads += period && event->op == OP_LOAD;
	}
	return loads;
}

static void import_into(const struct recording *recording, const char *path)
{
	AUTO_FREE char *data_path = text_format("%s.data", path);
	FILE *file = fopen(data_path, "w");
	require(file && fwrite(recording->bytes, recording->size, 1, file) && !fclose(file));
	AUTO(output_close) struct output *output = NULL;
	CLEANUP(notes_clear) struct notes notes = { 0 };
	struct import_result result;
	assert_ok(output_create(path, OUTPUT_LIVE, &output));
	assert_ok(import_run(&(struct import_options){ data_path, .notes = &notes },
			     output_db(output), &result));
	assert_ok(output_commit(output));
}

TEST(at_our_rates_the_line_that_perf_c2c_blames_still_comes_first)
{
	int at_perfs_rate = 0;
	for (int cpus = 8; cpus <= 256; cpus *= 32) {
		CLEANUP(recording_clear) struct recording recording = read_recording(&captures[3]);
		struct model model = coffee_lake;
		model.cpus = cpus;
		model_boot(model);
		assert_ok(BUILD(.source = NULL));
		int loads = thin(&recording, &model);
		/* The capture was taken at 30 kHz. On 8 CPUs, our rate is perf's default. */
		at_perfs_rate = at_perfs_rate ?: loads;
		assert_in_range(loads, at_perfs_rate / 2, 3496 / 3);
		AUTO_FREE char *path = text_format("%s/thinned.db", check_scratch_folder());
		import_into(&recording, path);

		AUTO(db_close) struct db *db = NULL;
		AUTO(report_close) struct report *report = NULL;
		AUTO_SHARING struct sharing sharing = { 0 };
		assert_ok(analysis_open(path, &db));
		assert_ok(report_open(db, NULL, NULL, &report));
		assert_ok(sharing_find(report, INT32_MAX, &sharing));
		require(sharing.lines.count);
		const struct shared_line *first = sharing.lines.items;
		print_message(
			"%d CPUs: %d loads, %d of them HITM on the first line, which has %.0f%%\n",
			cpus, loads, (int)first->hitm, 100 * sharing_share(report, first));
		assert_int_equal(align_down(first->touches->address, CACHE_LINE_BYTES),
				 0x643765f2a280);
		assert_true(first->verdict & VERDICT_FALSE && sharing_share(report, first) > 0.5);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(our_attrs_are_those_that_worked),
		cmocka_unit_test(real_records_survive_a_wrapping_ring),
		cmocka_unit_test(at_our_rates_the_line_that_perf_c2c_blames_still_comes_first),
	};
	return cmocka_run_group_tests(tests, NULL, plans_clear);
}
