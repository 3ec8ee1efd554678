/* Memory accesses with a known answer, for testing what a source delivers. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

enum pattern_part {
	PATTERN_ELSEWHERE,
	PATTERN_COLD, /* faulted in by stores, then flushed from the caches before every load */
	PATTERN_HOT,  /* one word, which stays in L1 */
};

struct pattern {
	uint8_t *cold;
};

/* Loaded beside each cold load, and written once a pass. */
extern volatile uint64_t pattern_hot_word;

MUST_CHECK struct error *pattern_create(struct pattern *pattern);
void pattern_clear(struct pattern *pattern);
/* Takes a few milliseconds. The cold pages stay resident until the next call. */
void pattern_run(const struct pattern *pattern);
enum pattern_part pattern_part_at(const struct pattern *pattern, uint64_t address);
