/*
 * replay_rings RINGS SAMPLES CAPTURE: how many samples a second the collector takes from many CPUs.
 *
 * Each ring is filled with a few PEBS-like load samples from a thread of its own, with times that
 * interleave with all the others', and then drained, ordered, resolved and written as in a live
 * recording. Filling is not timed. It prints the rate.
 */
#include <stdio.h>

#include "base/clock.h"
#include "collector/perf/ring.h"
#include "collector/pipeline/pipeline.h"
#include "collector/source/kinds/kinds.h"
#include "schema/output.h"

enum {
	RING_BYTES = 256 << 10,
	SAMPLES_A_ROUND = 5000,	     /* of all rings together */
	SAMPLE_INTERVAL_NS = 720000, /* 5 M samples span an hour */
	PID = 1000,
	INSTRUCTIONS = 200,
};
#define DATA UINT64_C(0x7f0000000000)
#define DATA_BYTES (UINT64_C(1) << 30)

static const struct event loads = {
	.attr = { .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
				 PERF_SAMPLE_ADDR | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD |
				 PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_PHYS_ADDR,
		  .freq = 1,
		  .sample_freq = 4000,
		  .precise_ip = 2 },
	.name = "mem-loads",
	.source = &source_pebs,
	.op = OP_LOAD,
	.weight_kind = "load latency",
};

struct load_record {
	struct perf_event_header header;
	uint64_t ip;
	uint32_t pid, tid;
	uint64_t time_ns, addr, cpu, period, weight, data_src, phys_addr;
};

struct replay_ring {
	struct perf_event_mmap_page control;
	uint8_t data[RING_BYTES];
};

static void write_sample(struct replay_ring *ring, uint32_t cpu, uint64_t number)
{
	static const uint64_t levels[] = { PERF_MEM_LVL_LFB, PERF_MEM_LVL_L2, PERF_MEM_LVL_L3,
					   PERF_MEM_LVL_LOC_RAM };
	uint64_t random = number * 0x9e3779b97f4a7c15U;
	random = (random ^ random >> 31) * 0xbf58476d1ce4e5b9U >> 8;
	uint64_t offset = random % DATA_BYTES & ~UINT64_C(7);
	struct load_record record = {
		{ PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, sizeof(record) },
		.ip = 0x400000 + 4 * ((random >> 32) % INSTRUCTIONS),
		.pid = PID,
		.tid = PID + cpu,
		.time_ns = NS_PER_SECOND + SAMPLE_INTERVAL_NS * number,
		.addr = DATA + offset,
		.cpu = cpu,
		.period = 100 + (random >> 24) % 100,
		.weight = 30 + (random >> 40) % 400,
		.data_src = PERF_MEM_S(OP, LOAD) | PERF_MEM_S(LVL, HIT) |
			    levels[(random >> 50) % 4] << PERF_MEM_LVL_SHIFT,
		.phys_addr = 4 * DATA_BYTES + offset,
	};
	for (size_t at = 0; at < sizeof(record); at += 8, ring->control.data_head += 8)
		memcpy(&ring->data[ring->control.data_head % RING_BYTES], (uint8_t *)&record + at,
		       8);
}

static struct error *push(void *pipeline, const void *records, size_t size)
{
	return pipeline_push(pipeline, records, size);
}

static struct error *map_data(struct pipeline *pipeline)
{
	struct {
		struct perf_event_header header;
		uint32_t pid, tid;
		uint64_t start, size, offset;
		char name[8];
	} record = { { PERF_RECORD_MMAP, PERF_RECORD_MISC_USER | PERF_RECORD_MISC_MMAP_DATA,
		       sizeof(record) },
		     PID,
		     PID,
		     DATA,
		     DATA_BYTES,
		     0,
		     "//anon" };
	return pipeline_push(pipeline, &record, sizeof(record));
}

static struct error *replay(struct pipeline *pipeline, uint32_t count, uint64_t samples)
{
	AUTO_FREE struct replay_ring *rings = calloc(count, sizeof(*rings));
	TRY_ALLOC(rings);
	uint64_t start_ns = clock_monotonic_ns(), number = 0;
	while (number < samples) {
		uint64_t filling_ns = clock_monotonic_ns(),
			 settled_ns = pipeline_latest_ns(pipeline);
		for (int i = 0; i < SAMPLES_A_ROUND; i++, number++)
			write_sample(&rings[number % count], (uint32_t)(number % count), number);
		start_ns += clock_monotonic_ns() - filling_ns;
		for (uint32_t i = 0; i < count; i++)
			TRY(ring_drain(
				&(struct ring){ &rings[i].control, rings[i].data, RING_BYTES },
				push, pipeline));
		TRY(pipeline_flush(pipeline, settled_ns));
	}
	TRY(pipeline_finish(pipeline, true));
	printf("%.0f\n", (double)pipeline_totals(pipeline)->samples * NS_PER_SECOND /
				 (double)(clock_monotonic_ns() - start_ns));
	return NULL;
}

static struct error *measure(uint32_t rings, uint64_t samples, const char *path)
{
	AUTO(output_close) struct output *output = NULL;
	TRY(output_create(path, OUTPUT_LIVE, &output));
	AUTO(topology_free) struct topology *topology = NULL;
	TRY(topology_read(&topology));
	CLEANUP(notes_clear) struct notes notes = { 0 };
	struct pipeline *pipeline = NULL;
	TRY(pipeline_create(&(struct pipeline_options){ output_db(output), topology, &notes },
			    &pipeline));
	struct error *error = pipeline_add_event(pipeline, &loads, &(size_t){ 0 });
	error = error ? error : map_data(pipeline);
	error = error ? error : replay(pipeline, rings, samples);
	pipeline_free(pipeline);
	return error ? error : output_commit(output);
}

int main(int argc, char **argv)
{
	if (argc != 4 || atoi(argv[1]) < 2) {
		fputs("usage: replay_rings RINGS SAMPLES CAPTURE, with at least 2 rings\n", stderr);
		return 2;
	}
	struct error *error =
		measure((uint32_t)atoi(argv[1]), strtoull(argv[2], NULL, 10), argv[3]);
	if (error)
		fprintf(stderr, "replay_rings: %s\n", error->message);
	return error != NULL;
}
