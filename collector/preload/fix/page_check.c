#include "collector/preload/fix/page_check.h"

#include <sys/stat.h>

#include "collector/preload/fix/fixer.h"
#include "collector/preload/fix/page_fixes.h"

enum {
	PAGES_AT_ONCE = 256,
	MOST_ASKED_PAGES = 1 << 14, /* of one range; of a larger one, they are a sample */
	LINE_START_BYTES = 64,
	OUT_OF_THE_WAY_FD = 200,
};

/* What smaps says of one mapping. */
struct area {
	uintptr_t start, end;
	uint64_t resident_bytes, huge_bytes;
};

struct smaps_reading {
	const struct fixed_range *ranges, *end;
	uint64_t weight;
	struct area area;
};

/* The lock of the ranges guards these. A thread's stack may be too small for them. */
static uintptr_t asked[PAGES_AT_ONCE];
static int answers[PAGES_AT_ONCE];
static char text[PAGE_BYTES];
static struct {
	long fd;
	uint64_t inode, device;
} smaps_file;

static struct page_tally *tally_of(const struct fixed_range *range)
{
	struct fix_outcome *outcome = &fixer.plan->outcome;
	return range->is_inherited ? &outcome->inherited_pages : &outcome->own_pages;
}

static bool count_nodes(const struct fixed_range *range, uint64_t weight)
{
	struct page_span span = page_span_within(range->start, range->size);
	uint64_t pages = span.size / PAGE_BYTES, step = pages / MOST_ASKED_PAGES + 1;
	for (uint64_t page = 0; page + step <= pages;) {
		long count = 0;
		/* A fixed step could fall in with the interleaving. */
		for (; count < PAGES_AT_ONCE && page + step <= pages; page += step)
			asked[count++] =
				span.start +
				(page + (page * 0x9e3779b97f4a7c15 >> 32) % step) * PAGE_BYTES;
		if (system_call_6(SYS_move_pages, 0, count, (long)asked, 0, (long)answers, 0))
			return false;
		for (long i = 0; i < count; i++) {
			if (answers[i] < 0 || answers[i] >= PLAN_NODE_LIMIT)
				continue;
			tally_of(range)->resident_bytes += weight * step * PAGE_BYTES;
			tally_of(range)->node_bytes[answers[i]] += weight * step * PAGE_BYTES;
		}
	}
	return true;
}

/* The advice made mappings of the ranges, but neighbours with the same advice are one. */
static void count_area(struct smaps_reading *it)
{
	const struct area *area = &it->area;
	while (it->ranges < it->end && it->ranges->start + it->ranges->size <= area->start)
		it->ranges++;
	for (const struct fixed_range *range = it->ranges;
	     range < it->end && range->start < area->end; range++) {
		struct page_span span = page_span_around(range->start, range->size);
		uint64_t overlap =
			MIN(span.start + span.size, area->end) - MAX(span.start, area->start);
		double part = (double)(it->weight * overlap) / (double)(area->end - area->start);
		tally_of(range)->resident_bytes += (uint64_t)(part * (double)area->resident_bytes);
		tally_of(range)->huge_bytes += (uint64_t)(part * (double)area->huge_bytes);
	}
}

static uint64_t read_kib(const char *line, const char *key)
{
	const char *value = after_prefix(line, key);
	while (value && *value == ' ')
		value++;
	return value ? read_number(&value, 10) << 10 : 0;
}

/* The keys start with capitals, and a mapping's first line with its address. */
static void read_line(struct smaps_reading *it, const char *line)
{
	if (*line < 'A' || *line > 'Z') {
		count_area(it);
		it->area = (struct area){ .start = read_number(&line, 16) };
		it->area.end = read_number(&line, 16);
		return;
	}
	it->area.resident_bytes += read_kib(line, "Rss:");
	it->area.huge_bytes += read_kib(line, "AnonHugePages:") +
			       read_kib(line, "ShmemPmdMapped:") + read_kib(line, "FilePmdMapped:");
}

/* The program may have closed it, and opened something else under its number. */
static bool has_smaps(void)
{
	struct stat status = { 0 };
	return smaps_file.inode &&
	       system_call(SYS_fstat, smaps_file.fd, (long)&status, 0, 0) == 0 &&
	       status.st_ino == smaps_file.inode && status.st_dev == smaps_file.device;
}

void page_check_prepare(void)
{
	if (!fixer.checks || fixer.kind != FIX_HUGE_PAGES)
		return;
	if (has_smaps())
		system_call(SYS_close, smaps_file.fd, 0, 0, 0);
	long low = system_open("/proc/self/smaps");
	struct stat status = { 0 };
	smaps_file.fd = system_call(SYS_fcntl, low, F_DUPFD_CLOEXEC, OUT_OF_THE_WAY_FD, 0);
	system_call(SYS_close, low, 0, 0, 0);
	system_call(SYS_fstat, smaps_file.fd, (long)&status, 0, 0);
	smaps_file.inode = status.st_ino;
	smaps_file.device = status.st_dev;
}

static bool count_huge(struct smaps_reading *reading)
{
	if (!has_smaps())
		page_check_prepare();
	long fd = smaps_file.fd, size;
	if (system_call(SYS_lseek, fd, 0, SEEK_SET, 0) != 0)
		return false;
	char line[LINE_START_BYTES];
	size_t length = 0;
	while ((size = system_call(SYS_read, fd, (long)text, sizeof(text), 0)) > 0) {
		for (long i = 0; i < size; i++) {
			if (text[i] == '\n') {
				line[TAKE_OR(length, 0)] = '\0';
				read_line(reading, line);
			} else if (length + 1 < sizeof(line)) {
				line[length++] = text[i];
			}
		}
	}
	count_area(reading);
	return size == 0;
}

void page_check(const struct fixed_range *ranges, size_t count, uint64_t weight)
{
	bool answered = count;
	if (count && fixer.kind == FIX_HUGE_PAGES)
		answered = count_huge(&(struct smaps_reading){ ranges, ranges + count, weight });
	for (size_t i = 0; i < count && fix_places_nodes(fixer.kind); i++)
		answered &= count_nodes(&ranges[i], weight);
	if (answered)
		fixer.plan->outcome.was_checked = true;
}
