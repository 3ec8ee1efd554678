#include "collector/perf/perf_record.h"

#include <sys/mman.h>

#include "base/cursor.h"
#include "base/number.h"

/* Bits newer than the oldest kernel headers that we build with. */
enum {
	READ_FORMAT_LOST = 1 << 4,
	BRANCH_HW_INDEX = 1 << 17,
	BRANCH_COUNTERS = 1 << 19,
};

enum {
	BRANCH_ENTRY_BYTES = 24,
	BUILD_ID_BYTES = 20,
	WORD = sizeof(uint64_t),
};

#define TRAILER_FIELDS                                                                             \
	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID |             \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)

static inline uint64_t word_if(struct cursor *cursor, uint64_t selected)
{
	return selected ? cursor_u64(cursor) : 0;
}

static inline size_t bytes_of_fields(uint64_t fields)
{
	size_t bytes = 0;
	for (; fields; fields &= fields - 1)
		bytes += WORD;
	return bytes;
}

static void read_task(struct cursor *cursor, struct perf_record *record)
{
	record->has_task = true;
	record->pid = (int32_t)cursor_u32(cursor);
	record->tid = (int32_t)cursor_u32(cursor);
}

static void skip_read_values(struct cursor *cursor, uint64_t format)
{
	uint64_t members = format & PERF_FORMAT_GROUP ? cursor_u64(cursor) : 1;
	cursor_take(cursor, bytes_of_fields(format & (PERF_FORMAT_TOTAL_TIME_ENABLED |
						      PERF_FORMAT_TOTAL_TIME_RUNNING)));
	cursor_take_array(cursor, members,
			  WORD + bytes_of_fields(format & (PERF_FORMAT_ID | READ_FORMAT_LOST)));
}

/* `indexed_if_empty`: an empty stack has hw_idx only if the driver supplied one. */
static void skip_branch_stack(struct cursor *cursor, uint64_t type, bool indexed_if_empty)
{
	uint64_t entries = cursor_u64(cursor);
	word_if(cursor, (type & BRANCH_HW_INDEX) && (entries || indexed_if_empty));
	cursor_take_array(cursor, entries,
			  BRANCH_ENTRY_BYTES + (type & BRANCH_COUNTERS ? WORD : 0));
}

static const void *take_registers(struct cursor *cursor, uint64_t mask, uint64_t *abi)
{
	*abi = cursor_u64(cursor);
	return *abi ? cursor_take(cursor, bytes_of_fields(mask)) : NULL;
}

/* The fields that follow the branch stack, in the order in which the kernel writes them. */
static void read_sample_tail(const struct perf_event_attr *attr, struct cursor *cursor,
			     struct sample *sample)
{
	uint64_t type = attr->sample_type;
	if (type & PERF_SAMPLE_REGS_USER)
		sample->user_regs =
			take_registers(cursor, attr->sample_regs_user, &sample->user_abi);
	if (type & PERF_SAMPLE_STACK_USER) {
		uint64_t size = cursor_u64(cursor);
		sample->user_stack = cursor_take(cursor, size);
		uint64_t filled = word_if(cursor, size);
		sample->user_stack_size = filled <= size ? filled : 0;
	}
	sample->weight = word_if(cursor, type & (PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT));
	sample->data_src = word_if(cursor, type & PERF_SAMPLE_DATA_SRC);
	word_if(cursor, type & PERF_SAMPLE_TRANSACTION);
	if (type & PERF_SAMPLE_REGS_INTR)
		sample->interrupt_regs =
			take_registers(cursor, attr->sample_regs_intr, &sample->interrupt_abi);
	sample->phys_addr = word_if(cursor, type & PERF_SAMPLE_PHYS_ADDR);
	word_if(cursor, type & PERF_SAMPLE_CGROUP);
	sample->data_page_size = word_if(cursor, type & PERF_SAMPLE_DATA_PAGE_SIZE);
	word_if(cursor, type & PERF_SAMPLE_CODE_PAGE_SIZE);
	if (type & PERF_SAMPLE_AUX)
		cursor_take(cursor, cursor_u64(cursor));
}

static bool parse_sample(const struct perf_event_attr *attr, struct cursor cursor,
			 struct perf_record *record, bool indexed_if_empty)
{
	uint64_t type = attr->sample_type;
	struct sample *sample = &record->sample;
	record->id = word_if(&cursor, type & PERF_SAMPLE_IDENTIFIER);
	sample->ip = word_if(&cursor, type & PERF_SAMPLE_IP);
	if (type & PERF_SAMPLE_TID)
		read_task(&cursor, record);
	record->has_time = type & PERF_SAMPLE_TIME;
	record->time_ns = word_if(&cursor, record->has_time);
	sample->addr = word_if(&cursor, type & PERF_SAMPLE_ADDR);
	if (type & PERF_SAMPLE_ID)
		record->id = cursor_u64(&cursor);
	word_if(&cursor, type & PERF_SAMPLE_STREAM_ID);
	record->has_cpu = type & PERF_SAMPLE_CPU;
	record->cpu = (uint32_t)word_if(&cursor, record->has_cpu);
	sample->period = word_if(&cursor, type & PERF_SAMPLE_PERIOD);
	if (type & PERF_SAMPLE_READ)
		skip_read_values(&cursor, attr->read_format);
	if (type & PERF_SAMPLE_CALLCHAIN) {
		sample->call_chain_length = cursor_u64(&cursor);
		sample->call_chain = cursor_take_array(&cursor, sample->call_chain_length, WORD);
	}
	if (type & PERF_SAMPLE_RAW) {
		sample->raw_size = cursor_u32(&cursor);
		sample->raw = cursor_take(&cursor, sample->raw_size);
	}
	if (type & PERF_SAMPLE_BRANCH_STACK)
		skip_branch_stack(&cursor, attr->branch_sample_type, indexed_if_empty);
	read_sample_tail(attr, &cursor, sample);
	/* Bytes left over are fields newer than we are, unless they tell of the wrong guess. */
	bool guessed = !indexed_if_empty && (type & PERF_SAMPLE_BRANCH_STACK) &&
		       (attr->branch_sample_type & BRANCH_HW_INDEX);
	return !cursor.failed && !(guessed && cursor_left(&cursor));
}

/* Cuts the sample_id_all trailer off the end of `body`, and reads it. */
static bool parse_trailer(const struct perf_event_attr *attr, struct cursor *body,
			  struct perf_record *record)
{
	uint64_t type = attr->sample_id_all ? attr->sample_type & TRAILER_FIELDS : 0;
	size_t bytes = bytes_of_fields(type);
	if (bytes > cursor_left(body))
		return false;
	body->end -= bytes;
	struct cursor cursor = cursor_over(body->end, bytes);
	if (type & PERF_SAMPLE_TID)
		read_task(&cursor, record);
	record->has_time = type & PERF_SAMPLE_TIME;
	record->time_ns = word_if(&cursor, record->has_time);
	record->id = word_if(&cursor, type & PERF_SAMPLE_ID);
	word_if(&cursor, type & PERF_SAMPLE_STREAM_ID);
	record->has_cpu = type & PERF_SAMPLE_CPU;
	record->cpu = (uint32_t)word_if(&cursor, record->has_cpu);
	if (type & PERF_SAMPLE_IDENTIFIER)
		record->id = cursor_u64(&cursor);
	return true;
}

static void parse_mmap(struct cursor *cursor, struct perf_record *record)
{
	struct mmap_record *mmap = &record->mmap;
	read_task(cursor, record);
	mmap->start = cursor_u64(cursor);
	mmap->size = cursor_u64(cursor);
	mmap->offset = cursor_u64(cursor);
	if (record->type == PERF_RECORD_MMAP) {
		record->type = PERF_RECORD_MMAP2;
		mmap->flags = MAP_PRIVATE;
	} else {
		struct cursor identity = cursor_slice(cursor, 3 * WORD);
		if (record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
			uint8_t size = (uint8_t)cursor_u32(&identity);
			mmap->build_id_size = size <= BUILD_ID_BYTES ? size : 0;
			mmap->build_id = cursor_take(&identity, BUILD_ID_BYTES);
		} else {
			mmap->device = (uint64_t)cursor_u32(&identity) << 32;
			mmap->device |= cursor_u32(&identity);
			mmap->inode = cursor_u64(&identity);
		}
		mmap->prot = cursor_u32(cursor);
		mmap->flags = cursor_u32(cursor);
	}
	/* Old kernels and perf's own synthesised records tell only through misc what is code. */
	if (!mmap->prot && !(record->misc & PERF_RECORD_MISC_MMAP_DATA))
		mmap->prot = PROT_READ | PROT_EXEC;
	mmap->name = cursor_string(cursor);
}

static void parse_fork_or_exit(struct cursor *cursor, struct perf_record *record)
{
	record->has_task = true;
	record->pid = (int32_t)cursor_u32(cursor);
	record->parent.pid = (int32_t)cursor_u32(cursor);
	record->tid = (int32_t)cursor_u32(cursor);
	record->parent.tid = (int32_t)cursor_u32(cursor);
}

/* For so many bytes at once gcc would use `rep stos`, which takes as long as the parsing. */
static void clear(struct perf_record *record)
{
	const size_t piece = 64;
#pragma GCC unroll 4
	for (size_t at = 0; at < sizeof(*record); at += piece)
		memset((char *)record + at, 0, MIN(piece, sizeof(*record) - at));
}

bool perf_record_parse(const struct perf_event_attr *attr, const void *bytes, size_t size,
		       struct perf_record *record)
{
	struct cursor cursor = cursor_over(bytes, size);
	struct perf_event_header header;
	cursor_copy(&cursor, &header, sizeof(header));
	clear(record);
	record->type = header.type;
	record->misc = header.misc;
	if (header.type == PERF_RECORD_SAMPLE)
		return parse_sample(attr, cursor, record, false) ||
		       parse_sample(attr, cursor, record, true);
	if (!parse_trailer(attr, &cursor, record))
		return false;
	switch (header.type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		parse_mmap(&cursor, record);
		break;
	case PERF_RECORD_COMM:
		read_task(&cursor, record);
		record->comm = cursor_string(&cursor);
		break;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		parse_fork_or_exit(&cursor, record);
		break;
	case PERF_RECORD_LOST:
		record->id = cursor_u64(&cursor);
		record->lost = cursor_u64(&cursor);
		break;
	case PERF_RECORD_LOST_SAMPLES:
		record->lost = cursor_u64(&cursor);
		break;
	default:
		break;
	}
	return !cursor.failed;
}

/* One word, given the fields that precede it in a sample and those that follow it in a trailer. */
static inline bool peek(const struct perf_event_attr *attr, const void *bytes, size_t size,
			uint64_t before, uint64_t after, uint64_t *value)
{
	struct cursor cursor = cursor_over(bytes, size);
	struct perf_event_header header;
	cursor_copy(&cursor, &header, sizeof(header));
	if (header.type == PERF_RECORD_SAMPLE)
		cursor_take(&cursor, bytes_of_fields(attr->sample_type & before));
	else if (attr->sample_id_all)
		cursor_take(&cursor, cursor_left(&cursor) - WORD -
					     bytes_of_fields(attr->sample_type & after));
	else
		return false;
	*value = cursor_u64(&cursor);
	return !cursor.failed;
}

bool perf_record_peek_id(const struct perf_event_attr *attr, const void *bytes, size_t size,
			 uint64_t *id)
{
	if (attr->sample_type & PERF_SAMPLE_IDENTIFIER)
		return peek(attr, bytes, size, 0, 0, id);
	return (attr->sample_type & PERF_SAMPLE_ID) &&
	       peek(attr, bytes, size,
		    PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR,
		    PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU, id);
}

bool perf_record_peek_time(const struct perf_event_attr *attr, const void *bytes, size_t size,
			   uint64_t *time_ns)
{
	return (attr->sample_type & PERF_SAMPLE_TIME) &&
	       peek(attr, bytes, size, PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID,
		    TRAILER_FIELDS & ~(PERF_SAMPLE_TID | PERF_SAMPLE_TIME), time_ns);
}

uint16_t perf_record_trim_stack(const struct perf_event_attr *attr, const void *bytes,
				uint16_t size, uint8_t *trimmed)
{
	struct perf_record record;
	if (!perf_record_parse(attr, bytes, size, &record) || record.type != PERF_RECORD_SAMPLE ||
	    !record.sample.user_stack_size)
		return 0;
	/* The stack lies between the size of its room and the size of its filled part. */
	const uint8_t *start = bytes, *stack = record.sample.user_stack;
	uint64_t room, kept = align_up(record.sample.user_stack_size, WORD);
	memcpy(&room, stack - WORD, WORD);
	if (kept > room / 2)
		return 0;
	size_t head = (size_t)(stack - start);
	memcpy(trimmed, start, head + kept);
	memcpy(trimmed + head - WORD, &kept, WORD);
	memcpy(trimmed + head + kept, stack + room, size - head - room);
	size -= (uint16_t)(room - kept);
	memcpy(trimmed + offsetof(struct perf_event_header, size), &size, sizeof(size));
	return size;
}

bool sample_user_register(const struct perf_event_attr *attr, const struct sample *sample,
			  unsigned number, uint64_t *value)
{
	uint64_t mask = attr->sample_regs_user;
	if (!sample->user_regs || number >= 64 || !(mask >> number & 1))
		return false;
	size_t offset = bytes_of_fields(mask & ((UINT64_C(1) << number) - 1));
	memcpy(value, (const uint8_t *)sample->user_regs + offset, sizeof(*value));
	return true;
}
