/*
 * A process's areas, with the kernel's own counts of their pages. To count, the kernel walks the
 * page tables under a lock that the program needs to map memory, so a large process goes uncounted.
 */
#include <linux/kcmp.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "base/file.h"
#include "base/number.h"
#include "collector/process/proc/proc.h"
#include "collector/process/proc/smaps.h"

enum {
	/* An entry of a page table takes about 2 ns to walk, and one with a page ten times that. */
	ENTRIES_PER_PAGE = 10,
	MOST_WALKED_ENTRIES = 6 << 20,
};

static uint64_t status_bytes(const char *status, const char *label)
{
	struct cursor kib = proc_status_line(status, label);
	cursor_skip_spaces(&kib);
	return cursor_number(&kib, 10) * 1024;
}

struct cursor proc_take_policy(struct cursor *line)
{
	struct cursor policy = cursor_until(line, ' '), word = policy, next = *line;
	/* Two of them have a space: "weighted interleave:0-1" and "prefer (many):0-1". */
	if (cursor_accept(&word, "weighted") || cursor_accept(&next, "("))
		policy.end = cursor_until(line, ' ').end;
	return policy;
}

static struct error *parse_counts(struct cursor line, struct kernel_area *area,
				  struct area_list *list)
{
	uint64_t page_bytes = 0;
	area->first_node = list->nodes.count;
	while (cursor_left(&line)) {
		struct cursor word = cursor_until(&line, ' ');
		if (cursor_accept(&word, "kernelpagesize_kB=")) {
			page_bytes = cursor_number(&word, 10) * 1024;
		} else if (cursor_accept(&word, "mapmax=")) {
			area->has_shared_pages = true;
		} else if (cursor_accept(&word, "huge")) {
			area->is_hugetlb = true;
		} else if (cursor_accept(&word, "N")) {
			uint64_t node = cursor_number(&word, 10);
			uint64_t pages = cursor_accept(&word, "=") ? cursor_number(&word, 10) : 0;
			TRY_ALLOC(!pages || node >= INT16_MAX ||
				  vec_push(&list->nodes, (struct node_bytes){ (int)node, pages }));
		}
	}
	area->node_count = list->nodes.count - area->first_node;
	for (size_t i = area->first_node; i < list->nodes.count; i++)
		area->resident_bytes += list->nodes.items[i].bytes *= page_bytes;
	/* It may have merged with a neighbour since the list was made. */
	area->is_counted = area->resident_bytes <= area->end - area->start;
	return NULL;
}

struct error *proc_numa_maps_parse(char *text, size_t size, struct area_list *list)
{
	list->text = text;
	size_t index = 0;
	for (struct cursor rest = cursor_over(text, size); cursor_left(&rest);) {
		struct cursor line = cursor_until(&rest, '\n');
		uint64_t start = cursor_number(&line, 16);
		while (index < list->areas.count && list->areas.items[index].start < start)
			index++;
		if (index == list->areas.count || list->areas.items[index].start != start ||
		    !cursor_accept(&line, " "))
			continue;
		struct kernel_area *area = &list->areas.items[index++];
		struct cursor policy = proc_take_policy(&line);
		text[(const char *)policy.end - text] = 0;
		area->policy = (const char *)policy.at;
		TRY(parse_counts(line, area, list));
	}
	return NULL;
}

static bool holds_data(const struct mmap_record *line)
{
	return line->prot & PROT_WRITE || line->prot == PROT_READ;
}

struct error *proc_read_areas(pid_t tid, struct area_list *list)
{
	AUTO_FREE char *status = NULL;
	error_free(file_read(&status, NULL, "/proc/%d/status", tid));
	if (!status)
		return NULL;
	CLEANUP(proc_maps_clear) struct proc_maps maps = { 0 };
	TRY(proc_inspector.read_maps(tid, &maps));
	VEC_FOREACH(line, &maps.lines)
		TRY_ALLOC(!holds_data(line) ||
			  vec_push(&list->areas,
				   (struct kernel_area){ line->start, line->start + line->size }));

	list->resident_bytes = status_bytes(status, "\nVmRSS:");
	uint64_t entries = status_bytes(status, "\nVmPTE:") / sizeof(uint64_t) +
			   list->resident_bytes / (uint64_t)getpagesize() * ENTRIES_PER_PAGE;
	char *text = NULL;
	size_t size = 0;
	if (entries <= MOST_WALKED_ENTRIES)
		error_free(file_read(&text, &size, "/proc/%d/numa_maps", tid));
	return text ? proc_numa_maps_parse(text, size, list) : NULL;
}

void proc_count_huge_pages(pid_t tid, struct area_list *list)
{
	CLEANUP(smaps_clear) struct smaps smaps = { 0 };
	if (list->text)
		smaps_read(&smaps, tid);
	VEC_FOREACH(area, &list->areas) {
		const struct smaps_area *same = smaps_find(&smaps, area->start);
		area->knows_huge = same && same->start == area->start && same->end == area->end;
		if (area->knows_huge)
			area->huge_bytes =
				area->is_hugetlb ? area->resident_bytes : same->huge_bytes;
	}
}

bool proc_borrows_memory(pid_t pid)
{
	struct proc_stat stat;
	return proc_stat_read(pid, pid, &stat) &&
	       syscall(SYS_kcmp, pid, stat.parent, KCMP_VM, 0, 0) == 0;
}
