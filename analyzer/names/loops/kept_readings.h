/* The readings of hot functions, for analyses that follow each other and find the same ones hot. */
#pragma once

#include "analyzer/names/loops/reading.h"

/*
 * `kept` starts zeroed. Gives the function's reading, without samples, until the next sweep. What a
 * reading learns cannot be taken back, so one that `will_learn` is made anew, and used only once.
 */
MUST_CHECK struct error *kept_readings_get(struct map *kept, struct elf_file *elf, uint64_t start,
					   uint64_t end, bool will_learn, struct reading **reading);
/* After an analysis: drops those that the next are unlikely to need. */
void kept_readings_sweep(struct map *kept);
void kept_readings_clear(struct map *kept);
