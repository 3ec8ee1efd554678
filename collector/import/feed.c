#include "collector/import/feed.h"

#include <stdio.h>

#include "base/number.h"
#include "base/text.h"
#include "collector/import/event_name.h"
#include "collector/import/features.h"
#include "collector/import/format.h"
#include "collector/source/classify.h"

enum {
	UPDATE_OF_NAME = 2
};

static struct cpu_identity recording_cpu(const struct header *header)
{
	struct cpu_identity cpu = cpu_parse(header->cpuid);
	const char *arch = header->arch;
	if (arch && !text_starts_with(arch, "x86") && !text_ends_with(arch, "86"))
		cpu.vendor = CPU_NOT_X86;
	return cpu;
}

static void describe_event(const struct header *header, size_t index, struct event *event)
{
	const struct perf_event_attr *attr = &header->events.items[index].attr;
	const char *pmu = header_pmu_name(header, attr->type);
	*event = (struct event){ .attr = *attr, .leader = -1 };
	const char *name = header_event_name(header, index);
	if (name)
		snprintf(event->name, sizeof(event->name), "%s", name);
	else
		event_name_from_attr(event->name, sizeof(event->name), attr, pmu);
	text_repair(event->name);
	struct cpu_identity cpu = recording_cpu(header);
	classify_event(event, pmu, &cpu);
}

static struct error *add_event(struct feed *feed)
{
	struct event event;
	describe_event(feed->header, feed->event_count, &event);
	size_t index;
	TRY(pipeline_add_event(feed->pipeline, &event, &index));
	VEC_FOREACH(id, &feed->header->events.items[index].ids)
		TRY(pipeline_add_id(feed->pipeline, index, *id));
	feed->event_count++;
	return NULL;
}

/* Of mixed events, the one that says most about memory. */
static enum source_kind main_source(const struct feed *feed)
{
	static const enum source_kind ranked[] = { SOURCE_PEBS, SOURCE_IBS, SOURCE_WATCH,
						   SOURCE_FAULTS, SOURCE_TIMER };
	for (size_t rank = 0; rank < COUNT_OF(ranked); rank++)
		for (size_t i = 0; i < feed->event_count; i++)
			if (pipeline_event(feed->pipeline, i)->source == ranked[rank])
				return ranked[rank];
	return SOURCE_OTHER;
}

/* In a pipe, an event's name and its machine's CPU may follow the event itself. */
static struct error *describe(struct feed *feed)
{
	if (feed->described)
		return NULL;
	feed->described = true;
	const struct header *header = feed->header;
	for (size_t i = 0; i < feed->event_count; i++)
		describe_event(header, i, pipeline_event(feed->pipeline, i));
	while (feed->event_count < header->events.count)
		TRY(add_event(feed));
	struct recording_info info = {
		.mode = "import",
		.command = header->command,
		.host = header->host,
		.kernel = header->kernel,
		.arch = header->arch,
		.cpu_model = header->cpu_model,
		.source = source_kind_name(main_source(feed)),
		.page_size = text_equal(header->arch, "x86_64") ? 4096 : 0,
		.started_at = header->started_at,
	};
	return pipeline_describe(feed->pipeline, &info);
}

static struct error *pass_build_ids(struct feed *feed)
{
	VEC_FOREACH(entry, &feed->header->new_build_ids)
		TRY(pipeline_add_build_id(feed->pipeline, (*entry)->path, (*entry)->hex));
	feed->header->new_build_ids.count = 0;
	return NULL;
}

static struct error *catch_up(struct feed *feed)
{
	TRY(describe(feed));
	return pass_build_ids(feed);
}

static struct error *push(struct feed *feed, struct piece piece)
{
	if (!feed->header->events.count)
		return error_new("its records start before any event is described; a pipe must be "
				 "read from its beginning");
	TRY(catch_up(feed));
	return pipeline_push(feed->pipeline, piece.bytes.at, cursor_left(&piece.bytes));
}

/* In a round perf empties every ring, so nothing later is older than the previous round's end. */
static struct error *end_round(struct feed *feed)
{
	uint64_t settled_ns = feed->round_ns;
	feed->round_ns = pipeline_latest_ns(feed->pipeline);
	if (!feed->by_rounds || !settled_ns)
		return NULL;
	TRY(catch_up(feed));
	return pipeline_flush(feed->pipeline, settled_ns);
}

static struct error *read_attr(struct header *header, struct cursor *body)
{
	struct cursor start = *body;
	cursor_u32(&start); /* the type */
	uint32_t size = cursor_u32(&start);
	struct cursor attr = cursor_slice(body, MAX(size, PERF_ATTR_SIZE_VER0));
	return body->failed ? NULL : header_add_event(header, attr, *body);
}

static struct error *read_update(struct header *header, struct cursor *body)
{
	uint64_t what = cursor_u64(body), id = cursor_u64(body);
	if (body->failed || what != UPDATE_OF_NAME)
		return NULL;
	return header_add_name(header, id, SIZE_MAX, *body);
}

static struct error *read_feature(struct header *header, struct cursor *body)
{
	uint64_t feature = cursor_u64(body);
	return feature_read(header, feature, *body);
}

static struct error *read_own_record(struct feed *feed, struct piece *piece)
{
	struct header *header = feed->header;
	switch (piece->type) {
	case PERF_DATA_FINISHED_ROUND:
		return end_round(feed);
	case PERF_DATA_ATTR:
		feed->described = false;
		return read_attr(header, &piece->bytes);
	case PERF_DATA_EVENT_UPDATE:
		feed->described = false;
		return read_update(header, &piece->bytes);
	case PERF_DATA_FEATURE:
		feed->described = false;
		return read_feature(header, &piece->bytes);
	case PERF_DATA_BUILD_ID:
		return header_add_build_id(header, piece->misc, &piece->bytes);
	case PERF_DATA_AUXTRACE_INFO:
	case PERF_DATA_AUXTRACE:
		header->has_aux_trace = true;
		return NULL;
	case PERF_DATA_STAT_CONFIG:
	case PERF_DATA_STAT:
		header->is_stat = true;
		return NULL;
	default:
		return NULL;
	}
}

struct error *feed_piece(struct feed *feed, struct piece piece)
{
	if (piece.type == PIECE_KERNEL_RECORDS)
		return push(feed, piece);
	TRY(read_own_record(feed, &piece));
	feed->damaged += piece.bytes.failed;
	return NULL;
}

struct error *feed_finish(struct feed *feed)
{
	TRY(catch_up(feed));
	return pipeline_flush(feed->pipeline, UINT64_MAX);
}
