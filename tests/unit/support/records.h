/* Writes perf records by hand, after the kernel's layout and sharing no code with the parser. */
#pragma once

#include <linux/perf_event.h>
#include <stddef.h>
#include <stdint.h>

struct made_record {
	size_t size;
	uint8_t bytes[4096];
};

struct made_identity {
	uint32_t pid, tid, cpu;
	uint64_t time_ns, id;
};

void made_begin(struct made_record *record, uint32_t type, uint16_t misc);
void made_u32(struct made_record *record, uint32_t value);
void made_u64(struct made_record *record, uint64_t value);
/* With its terminator, padded to 8 bytes. */
void made_text(struct made_record *record, const char *text);
/* The sample_id_all trailer that `attr` asks for. */
void made_trailer(struct made_record *record, const struct perf_event_attr *attr,
		  const struct made_identity *identity);
