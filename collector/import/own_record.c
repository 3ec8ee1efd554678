#include "collector/import/own_record.h"

#include "base/number.h"
#include "collector/import/features.h"
#include "collector/import/format.h"

enum {
	UPDATE_OF_NAME = 2
};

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

struct error *own_record_read(struct header *header, struct stream_piece *piece)
{
	switch (piece->type) {
	case PERF_DATA_ATTR:
		return read_attr(header, &piece->bytes);
	case PERF_DATA_EVENT_UPDATE:
		return read_update(header, &piece->bytes);
	case PERF_DATA_FEATURE:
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
