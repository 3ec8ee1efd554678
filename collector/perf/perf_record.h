/* The one parser for perf records, from a ring or from a file. */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/cursor.h"

enum {
	MOST_STACK_COPY_BYTES = 65528, /* that the kernel lets an event ask for */
};

/* Fields that the event's sample_type lacks are 0. Pointers are into the record's bytes. */
struct sample {
	uint64_t ip, addr, period, phys_addr, data_src;
	uint64_t weight; /* WEIGHT, or the whole of WEIGHT_STRUCT */
	uint64_t data_page_size;
	const void *call_chain; /* u64s, context markers included */
	uint64_t call_chain_length;
	const void *raw;
	uint32_t raw_size;
	uint64_t user_abi;	/* PERF_SAMPLE_REGS_ABI_* */
	const void *user_regs;	/* one u64 for each bit of sample_regs_user; NULL if none */
	const void *user_stack; /* from the stack pointer up */
	uint64_t user_stack_size;
	/* Like the user's, but of the very code that was sampled, by sample_regs_intr. */
	uint64_t interrupt_abi;
	const void *interrupt_regs;
};

struct mmap_record {
	uint64_t start, size, offset;
	uint64_t device, inode; /* 0 if not given */
	uint32_t prot, flags;	/* PROT_* and MAP_*; guessed for the old MMAP record */
	const uint8_t *build_id;
	uint8_t build_id_size;
	const char *name;
};

struct perf_record {
	uint32_t type; /* PERF_RECORD_*; MMAP reads as MMAP2 */
	uint16_t misc;
	bool has_task, has_time, has_cpu;
	int32_t pid, tid; /* the task that the record is about */
	uint32_t cpu;
	uint64_t time_ns, id;
	union {
		struct sample sample;
		struct mmap_record mmap;
		const char *comm;
		struct {
			int32_t pid, tid;
		} parent;      /* FORK, EXIT */
		uint64_t lost; /* LOST, LOST_SAMPLES */
	};
};

/* Steps over the next of several records. False at the end, and `records` fails if one is cut. */
static inline bool perf_record_next(struct cursor *records, struct cursor *record)
{
	if (!cursor_left(records))
		return false;
	struct perf_event_header header;
	*record = *records;
	cursor_copy(record, &header, sizeof(header));
	*record = cursor_slice(records, header.size < sizeof(header) ? UINT64_MAX : header.size);
	return !records->failed;
}

/* `bytes` is a whole record, header included. False if it does not fit the attr's layout. */
bool perf_record_parse(const struct perf_event_attr *attr, const void *bytes, size_t size,
		       struct perf_record *record);
/* Only the event id, which `attr` or any other event of the same stream can locate. */
bool perf_record_peek_id(const struct perf_event_attr *attr, const void *bytes, size_t size,
			 uint64_t *id);
bool perf_record_peek_time(const struct perf_event_attr *attr, const void *bytes, size_t size,
			   uint64_t *time_ns);
/*
 * A sample has room for all of the stack that was asked for, and most of it is usually empty.
 * Copies the record without that part and returns its new size, or returns 0 if that would save
 * little.
 */
uint16_t perf_record_trim_stack(const struct perf_event_attr *attr, const void *bytes,
				uint16_t size, uint8_t *trimmed);
/* A user register by its PERF_REG_* number; false if the sample lacks it. */
bool sample_user_register(const struct perf_event_attr *attr, const struct sample *sample,
			  unsigned number, uint64_t *value);
