#include "collector/process/proc/page_probe.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <numaif.h>
#include <stdio.h>
#include <sys/mman.h>

#include "base/number.h"

#define PAGEMAP_PRESENT (UINT64_C(1) << 63)
#define PAGEMAP_EXCLUSIVE (UINT64_C(1) << 56)
#define PAGEMAP_FRAME ((UINT64_C(1) << 55) - 1)

enum {
	WINDOW_PAGES = 64 /* sampled pages cluster, and one read of this many costs little more */
};

/* A process's pagemap, opened when it is first needed and read a window at a time. */
struct pagemap {
	pid_t pid, tid;
	int fd;
	bool opened;
	uint64_t first_page, entry_count;
	uint64_t entries[WINDOW_PAGES];
};

static void pagemap_close(const struct pagemap *map)
{
	if (map->opened && map->fd >= 0)
		close(map->fd);
}

static int open_pagemap(pid_t pid, pid_t tid)
{
	char path[64];
	snprintf(path, sizeof(path), "/proc/%d/task/%d/pagemap", pid, tid);
	return open(path, O_RDONLY | O_CLOEXEC);
}

static bool pagemap_entry(struct pagemap *map, uint64_t page, uint64_t *entry)
{
	if (!map->opened) {
		map->fd = open_pagemap(map->pid, map->tid);
		map->opened = true;
	}
	if (map->fd >= 0 && page - map->first_page >= map->entry_count) {
		ssize_t got = pread(map->fd, map->entries, sizeof(map->entries),
				    (off_t)(page * sizeof(*entry)));
		map->first_page = page;
		map->entry_count = (uint64_t)MAX(got, 0) / sizeof(*entry);
	}
	if (!map->entry_count)
		return false;
	*entry = map->entries[page - map->first_page];
	return true;
}

/* 0 or an errno. The kernel holds the address space's read lock for 16 pages at a time. */
static int ask_task(pid_t tid, void **pages, int *statuses, size_t count)
{
	return move_pages(tid, count, pages, NULL, statuses, 0) < 0 ? errno : 0;
}

static void calibrate(struct page_probe *probe, struct topology *topology)
{
	uint64_t size = (uint64_t)sysconf(_SC_PAGESIZE), entry;
	*probe = (struct page_probe){ .topology = topology, .page_size = size };
	char *zero = mmap(NULL, 2 * size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (zero == MAP_FAILED)
		return;
	(void)*(volatile char *)zero;
	void *untouched = zero + size;
	int status = 0;
	probe->refusal = ask_task(0, &untouched, &status, 1);
	probe->efault_means_unmapped = status == -ENOENT;
	CLEANUP(pagemap_close) struct pagemap map = { .pid = getpid(), .tid = getpid() };
	if (pagemap_entry(&map, (uintptr_t)zero / size, &entry) && entry & PAGEMAP_PRESENT)
		probe->zero_frame = entry & PAGEMAP_FRAME;
	munmap(zero, 2 * size);
}

/* EINVAL: it has no address space, like a main thread that exited before the others. */
static bool task_has_ended(int code)
{
	return code == ESRCH || code == EINVAL;
}

/* Asks through *tid or, if that thread has ended, through any other, which it then names. */
static int ask_process(pid_t pid, pid_t *tid, void **pages, int *statuses, size_t count)
{
	int code = ask_task(*tid, pages, statuses, count);
	if (!task_has_ended(code))
		return code;
	char path[32];
	snprintf(path, sizeof(path), "/proc/%d/task", pid);
	DIR *tasks = opendir(path);
	if (!tasks)
		return code;
	for (const struct dirent *task; task_has_ended(code) && (task = readdir(tasks));) {
		pid_t other = (pid_t)strtol(task->d_name, NULL, 10);
		if (other > 0)
			code = ask_task(*tid = other, pages, statuses, count);
	}
	closedir(tasks);
	return code;
}

/* `status` is move_pages's: -EFAULT, -ENOENT, or -EPERM for a call that was refused. */
static int explain(const struct page_probe *probe, struct pagemap *map, uint64_t page, int status)
{
	uint64_t entry;
	if (!pagemap_entry(map, page, &entry))
		return status == -EPERM ? PAGE_REFUSED : PAGE_ABSENT;
	if (!(entry & PAGEMAP_PRESENT)) {
		if (status == -EPERM && !probe->zero_frame)
			return PAGE_REFUSED;
		return status == -EFAULT && probe->efault_means_unmapped ? PAGE_UNMAPPED
									 : PAGE_ABSENT;
	}
	uint64_t frame = entry & PAGEMAP_FRAME;
	/* A hidden huge page gives EFAULT too, but the zero page is never one process's own. */
	if ((status == -EFAULT && !(entry & PAGEMAP_EXCLUSIVE)) ||
	    (frame && frame == probe->zero_frame))
		return PAGE_ZERO;
	int node = topology_memory_node(probe->topology, frame * probe->page_size);
	if (node >= 0)
		return node;
	return status == -EPERM ? PAGE_REFUSED : PAGE_HIDDEN;
}

static void ask(void *context, pid_t pid, pid_t tid, void **pages, int *states, size_t count)
{
	const struct page_probe *probe = context;
	int code = probe->refusal ? EPERM : ask_process(pid, &tid, pages, states, count);
	CLEANUP(pagemap_close) struct pagemap map = { .pid = pid, .tid = tid };
	for (size_t i = 0; i < count; i++) {
		if (task_has_ended(code))
			states[i] = PAGE_ENDED;
		else if (code || states[i] < 0)
			states[i] = explain(probe, &map, (uintptr_t)pages[i] / probe->page_size,
					    code ? -EPERM : states[i]);
	}
}

static void ask_resident(void *context, pid_t pid, pid_t tid, void **pages, int *states,
			 bool *shared, size_t count)
{
	const struct page_probe *probe = context;
	int code = probe->refusal ? EPERM : ask_process(pid, &tid, pages, states, count);
	CLEANUP(pagemap_close) struct pagemap map = { .pid = pid, .tid = tid };
	for (size_t i = 0; i < count; i++) {
		uint64_t page = (uintptr_t)pages[i] / probe->page_size, entry = 0;
		int state = code ? -EPERM : states[i];
		bool may_be_there =
			!task_has_ended(code) && (state >= 0 || code || probe->may_hide);
		if (may_be_there && (state < 0 || shared))
			pagemap_entry(&map, page, &entry);
		if (state < 0)
			state = entry & PAGEMAP_PRESENT ? explain(probe, &map, page, state)
							: PAGE_ABSENT;
		states[i] = state == PAGE_ZERO ? PAGE_ABSENT : state;
		if (shared)
			shared[i] = !(entry & PAGEMAP_EXCLUSIVE);
	}
}

static void sweep(void *context, pid_t pid, pid_t tid, struct page_sweep *sweeps, size_t count)
{
	const struct page_probe *probe = context;
	AUTO_CLOSE int fd = open_pagemap(pid, tid);
	for (struct page_sweep *it = sweeps; it < sweeps + count; it++) {
		uint64_t entries[SWEEP_PAGES];
		off_t offset = (off_t)(it->start / probe->page_size * sizeof(*entries));
		bool was_read =
			fd >= 0 && pread(fd, entries, sizeof(entries), offset) == sizeof(entries);
		for (size_t i = 0; i < SWEEP_PAGES; i++)
			it->is_present[i] = was_read && entries[i] & PAGEMAP_PRESENT;
	}
}

struct page_asker page_probe_start(struct page_probe *probe, struct topology *topology)
{
	calibrate(probe, topology);
	return (struct page_asker){ .ask = ask,
				    .ask_resident = ask_resident,
				    .sweep = sweep,
				    .context = probe,
				    .page_size = probe->page_size,
				    .always_refused = probe->refusal != 0 };
}
