#include "tests/unit/support/records.h"

#include <string.h>

#include "tests/unit/support/check.h"

static void append(struct made_record *record, const void *bytes, size_t size)
{
	require(record->size + size <= sizeof(record->bytes));
	memcpy(record->bytes + record->size, bytes, size);
	record->size += size;
	memcpy(record->bytes + offsetof(struct perf_event_header, size),
	       &(uint16_t){ (uint16_t)record->size }, sizeof(uint16_t));
}

void made_begin(struct made_record *record, uint32_t type, uint16_t misc)
{
	record->size = 0;
	append(record, &(struct perf_event_header){ type, misc }, sizeof(struct perf_event_header));
}

void made_u32(struct made_record *record, uint32_t value)
{
	append(record, &value, sizeof(value));
}

void made_u64(struct made_record *record, uint64_t value)
{
	append(record, &value, sizeof(value));
}

void made_text(struct made_record *record, const char *text)
{
	append(record, text, strlen(text) + 1);
	while (record->size % 8)
		append(record, "", 1);
}

void made_trailer(struct made_record *record, const struct perf_event_attr *attr,
		  const struct made_identity *identity)
{
	uint64_t type = attr->sample_id_all ? attr->sample_type : 0;
	if (type & PERF_SAMPLE_TID)
		made_u64(record, identity->pid | (uint64_t)identity->tid << 32);
	if (type & PERF_SAMPLE_TIME)
		made_u64(record, identity->time_ns);
	if (type & PERF_SAMPLE_ID)
		made_u64(record, identity->id);
	if (type & PERF_SAMPLE_STREAM_ID)
		made_u64(record, ~identity->id);
	if (type & PERF_SAMPLE_CPU)
		made_u64(record, identity->cpu);
	if (type & PERF_SAMPLE_IDENTIFIER)
		made_u64(record, identity->id);
}
