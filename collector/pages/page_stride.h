/* Which pages to ask about, in memory that has too many for all. */
#pragma once

#include <stdint.h>

/*
 * Every so many pages, so that at most `most` are asked about. The stride is 1, or a prime that
 * keeps out of step with any interleaving of small or of huge pages.
 */
uint64_t page_stride(uint64_t pages, uint64_t most, int node_count);
