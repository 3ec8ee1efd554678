/*
 * Page sizes from /proc/PID/smaps, for kernels without a better way. To write that file, the kernel
 * walks all of a process's page tables under a lock that the program needs to map memory. So it is
 * read seldom, and never for a process with large page tables.
 */
#pragma once

#include "collector/process/inspector.h"

struct smaps_area {
	uint64_t start, end;
	uint64_t resident_bytes, huge_bytes; /* the second counts transparent huge pages */
	uint64_t page_size;		     /* more than the base page's in hugetlbfs */
};

/* The latest reading. Starts zeroed. */
struct smaps {
	uint32_t space_id;
	uint64_t read_ns;
	uint64_t next_ns; /* no reading before this */
	bool lacks_hugetlb;
	VEC(struct smaps_area) areas;
};

/* These give 0 for unknown, as in an area where pages of both sizes are mixed. */
uint64_t smaps_page_size(struct smaps *smaps, const struct size_question *question);
/* For an address that is known to be on a huge page. */
uint64_t smaps_huge_page_size(struct smaps *smaps, const struct size_question *question,
			      uint64_t address);
/* Appends the areas now, whatever that costs. */
void smaps_read(struct smaps *smaps, pid_t tid);
const struct smaps_area *smaps_find(const struct smaps *smaps, uint64_t address);
void smaps_clear(struct smaps *smaps);
