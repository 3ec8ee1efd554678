/* A sample in the form in which it is stored and rolled up. See sample_rows in recording.sql. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Ids and weights of 0 stand for NULL. */
struct sample_row {
	int64_t time_ns;
	int64_t offset;
	uint64_t phys_addr;
	uint64_t period; /* the true one, also where it is the event's; 0 if unknown */
	uint64_t weight;
	uint32_t weight2;
	uint32_t phase_id, access_id, instruction_id, region_id, frame_id;
	uint32_t event_id, origin_id; /* of the access and the region: only for the rollups */
	int32_t cpu;		      /* -1 if unknown */
	bool has_time, has_offset;
	bool own_period; /* it differs from the event's */
};
