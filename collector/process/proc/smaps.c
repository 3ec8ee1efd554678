#include "collector/process/proc/smaps.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/number.h"
#include "collector/pages/paging.h"
#include "collector/process/proc/proc.h"

enum {
	/* They map 2 GiB, and take about 10 ms to walk. */
	MOST_PAGE_TABLE_BYTES = 4 << 20,
	SHORTEST_PAUSE_NS = 10 * NS_PER_MS,
	PAUSE_PER_COST = 50,
};

static uint64_t read_bytes(struct cursor kib)
{
	cursor_skip_spaces(&kib);
	return cursor_number(&kib, 10) * 1024;
}

static void parse_figure(struct cursor line, struct smaps_area *area)
{
	if (cursor_accept(&line, "Rss:"))
		area->resident_bytes = read_bytes(line);
	else if (cursor_accept(&line, "KernelPageSize:"))
		area->page_size = read_bytes(line);
	else if (cursor_accept(&line, "AnonHugePages:") ||
		 cursor_accept(&line, "ShmemPmdMapped:") || cursor_accept(&line, "FilePmdMapped:"))
		area->huge_bytes += read_bytes(line);
}

void smaps_read(struct smaps *smaps, pid_t tid)
{
	AUTO_FREE char *text = NULL;
	size_t size = 0;
	error_free(file_read(&text, &size, "/proc/%d/smaps", tid));
	for (struct cursor rest = cursor_over(text, size); cursor_left(&rest);) {
		struct cursor line = cursor_until(&rest, '\n'), range = line;
		struct smaps_area area = { .start = cursor_number(&range, 16) };
		if (cursor_accept(&range, "-")) {
			area.end = cursor_number(&range, 16);
			if (!vec_push(&smaps->areas, area))
				return;
		} else if (smaps->areas.count) {
			parse_figure(line, &smaps->areas.items[smaps->areas.count - 1]);
		}
	}
}

/* Returns whether `smaps` describes the question's address space. */
static bool refresh(struct smaps *smaps, const struct size_question *question, bool only_hugetlb)
{
	uint64_t began_ns = clock_monotonic_ns();
	if (began_ns < smaps->next_ns)
		return smaps->space_id == question->space_id;
	AUTO_FREE char *status = NULL;
	error_free(file_read(&status, NULL, "/proc/%d/status", question->tid));
	/* A process that has exited has no such line, and its last reading is the best there is. */
	struct cursor tables = proc_status_line(status ?: "", "\nVmPTE:");
	if (!cursor_left(&tables))
		return smaps->space_id == question->space_id;
	smaps->space_id = question->space_id;
	smaps->read_ns = began_ns;
	smaps->areas.count = 0;
	smaps->lacks_hugetlb = !read_bytes(proc_status_line(status, "\nHugetlbPages:"));
	if (only_hugetlb && smaps->lacks_hugetlb)
		return true;
	uint64_t used_ns = clock_thread_cpu_ns();
	if (read_bytes(tables) <= MOST_PAGE_TABLE_BYTES)
		smaps_read(smaps, question->tid);
	smaps->next_ns = began_ns +
			 MAX(PAUSE_PER_COST * (clock_thread_cpu_ns() - used_ns), SHORTEST_PAUSE_NS);
	return true;
}

static int compare_address(const void *key, const void *item)
{
	uint64_t address = *(const uint64_t *)key;
	const struct smaps_area *area = item;
	return address < area->start ? -1 : address >= area->end;
}

const struct smaps_area *smaps_find(const struct smaps *smaps, uint64_t address)
{
	return smaps->areas.count ? bsearch(&address, smaps->areas.items, smaps->areas.count,
					    sizeof(struct smaps_area), compare_address)
				  : NULL;
}

uint64_t smaps_page_size(struct smaps *smaps, const struct size_question *question)
{
	const struct smaps_area *area =
		refresh(smaps, question, false) ? smaps_find(smaps, question->start) : NULL;
	if (!area)
		return 0;
	if (area->page_size > (uint64_t)getpagesize())
		return area->page_size;
	/* The sums say nothing of pages that came after the reading. */
	bool was_there = question->touched_ns && question->touched_ns <= smaps->read_ns;
	bool is_full = area->resident_bytes >= (area->end - area->start) / 8 * 7;
	if (!area->resident_bytes || !(was_there || is_full))
		return 0;
	uint64_t huge = paging_huge_bytes();
	uint64_t first = align_up(area->start, huge), end = align_down(area->end, huge);
	if (!area->huge_bytes || question->start < first || question->start >= end)
		return area->page_size;
	/* The area's ends, which are too short for a huge page, explain this many small ones. */
	uint64_t end_bytes = (first - area->start) + (area->end - end);
	return area->resident_bytes <= area->huge_bytes + end_bytes ? huge : 0;
}

uint64_t smaps_huge_page_size(struct smaps *smaps, const struct size_question *question,
			      uint64_t address)
{
	if (!refresh(smaps, question, true))
		return 0;
	if (smaps->lacks_hugetlb)
		return paging_huge_bytes();
	const struct smaps_area *area = smaps_find(smaps, address);
	if (!area)
		return 0;
	return area->page_size > (uint64_t)getpagesize() ? area->page_size : paging_huge_bytes();
}

void smaps_clear(struct smaps *smaps)
{
	vec_free(&smaps->areas);
}
