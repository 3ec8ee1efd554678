#include "collector/process/proc/size_probe.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/ioctl.h>

#include "collector/pages/paging.h"

/* The headers that we build with may be older than these two requests of linux/fs.h. */
struct scan_request {
	uint64_t size, flags, start, end, walk_end, runs, run_count, most_pages;
	uint64_t inverted, required, any_of, reported;
};

struct scan_run {
	uint64_t start, end, categories;
};

struct area_request {
	uint64_t size, flags, address, start, end, rights, page_size;
	uint64_t unused[6];
};

#define SCAN_PAGES _IOWR('f', 16, struct scan_request) /* PAGEMAP_SCAN, Linux 6.7 */
#define QUERY_AREA _IOWR('f', 17, struct area_request) /* PROCMAP_QUERY, Linux 6.11 */

enum {
	SCAN_IS_PRESENT = 1 << 3,
	SCAN_IS_HUGE = 1 << 6,
};

static void close_files(struct size_probe *probe)
{
	if (probe->space_id && probe->pagemap_fd >= 0)
		close(probe->pagemap_fd);
	if (probe->space_id && probe->maps_fd >= 0)
		close(probe->maps_fd);
	probe->space_id = 0;
}

static int open_file(pid_t tid, const char *name)
{
	char path[64];
	snprintf(path, sizeof(path), "/proc/%d/%s", tid, name);
	return open(path, O_RDONLY | O_CLOEXEC);
}

static bool open_pagemap(struct size_probe *probe, const struct size_question *question)
{
	if (probe->space_id == question->space_id && probe->pagemap_fd >= 0)
		return true;
	close_files(probe);
	probe->space_id = question->space_id;
	probe->maps_fd = -1;
	probe->pagemap_fd = open_file(question->tid, "pagemap");
	if (probe->pagemap_fd < 0) /* the thread has gone, but its process may not have */
		probe->pagemap_fd = open_file(question->pid, "pagemap");
	return probe->pagemap_fd >= 0;
}

/* The scan does not tell a transparent huge page from one of hugetlbfs, which has several sizes. */
static uint64_t size_of_huge_page(struct size_probe *probe, const struct size_question *question,
				  uint64_t address)
{
	if (probe->maps_fd < 0)
		probe->maps_fd = open_file(question->tid, "maps");
	struct area_request area = { .size = sizeof(area), .address = address };
	if (ioctl(probe->maps_fd, QUERY_AREA, &area) == 0)
		return area.page_size > (uint64_t)getpagesize() ? area.page_size
								: paging_huge_bytes();
	return smaps_huge_page_size(&probe->smaps, question, address);
}

static uint64_t ask(void *context, const struct size_question *question)
{
	struct size_probe *probe = context;
	if (probe->lacks_scan)
		return smaps_page_size(&probe->smaps, question);
	if (!open_pagemap(probe, question))
		return 0;
	struct scan_run run = { 0 };
	struct scan_request scan = { .size = sizeof(scan),
				     .start = question->start,
				     .end = question->end,
				     .runs = (uintptr_t)&run,
				     .run_count = 1,
				     .most_pages = 1,
				     .required = SCAN_IS_PRESENT,
				     .reported = SCAN_IS_PRESENT | SCAN_IS_HUGE };
	int found = ioctl(probe->pagemap_fd, SCAN_PAGES, &scan);
	probe->lacks_scan = found < 0 && errno == ENOTTY;
	if (probe->lacks_scan)
		return smaps_page_size(&probe->smaps, question);
	if (found <= 0)
		return 0;
	return run.categories & SCAN_IS_HUGE ? size_of_huge_page(probe, question, run.start)
					     : (uint64_t)getpagesize();
}

struct size_asker size_probe_start(struct size_probe *probe)
{
	AUTO_CLOSE int fd = open_file(getpid(), "pagemap");
	struct scan_request nothing = { .size = sizeof(nothing) };
	bool scans = !probe->lacks_scan && ioctl(fd, SCAN_PAGES, &nothing) == 0;
	return (struct size_asker){ ask, probe, .is_exact = scans };
}

void size_probe_clear(struct size_probe *probe)
{
	close_files(probe);
	smaps_clear(&probe->smaps);
}
