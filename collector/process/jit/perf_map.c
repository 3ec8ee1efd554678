#include "collector/process/jit/perf_map.h"

#include "base/cursor.h"
#include "base/number.h"
#include "base/text.h"

enum {
	PAGE_BITS = 12,
	CHUNK_BYTES = 64 << 10,
	LONGEST_NAME_BYTES = 1024,
	LARGEST_CODE_BYTES = 256 << 20,
	MOST_FILE_BYTES = 256 << 20,
	MOST_LINES = 2 << 20,
	MOST_PAGE_ENTRIES = 8 << 20,
	MOST_PAGES = 1 << 20,
};

struct listed_page {
	uint64_t number;
	VEC(uint32_t) lines; /* oldest first */
};

void perf_map_init(struct perf_map *map, struct map *names)
{
	*map = (struct perf_map){ .names = names, .pages = MAP_OF(struct listed_page, number) };
}

void perf_map_clear(struct perf_map *map)
{
	MAP_FOREACH(struct listed_page, page, &map->pages)
		vec_free(&page->lines);
	map_clear(&map->pages);
	vec_free(&map->lines);
}

static uint64_t read_hex(struct cursor *text)
{
	cursor_skip_spaces(text);
	cursor_accept(text, "0x");
	uint64_t number = cursor_number(text, 16);
	if (!cursor_accept(text, " ") && !cursor_accept(text, "\t"))
		cursor_fail(text);
	return number;
}

/* Ignores a line that makes no sense. */
static struct error *add_line(struct perf_map *map, struct cursor text, uint64_t now_ns)
{
	uint64_t start = read_hex(&text), size = read_hex(&text);
	cursor_skip_spaces(&text);
	text = cursor_until(&text, '\r');
	char name[LONGEST_NAME_BYTES + 1] = { 0 };
	cursor_copy(&text, name, MIN(cursor_left(&text), LONGEST_NAME_BYTES));
	if (!*name || !size || size > LARGEST_CODE_BYTES || start > INT64_MAX)
		return NULL;
	map->is_cut = map->lines.count == MOST_LINES || map->page_entries >= MOST_PAGE_ENTRIES ||
		      map_count(&map->pages) >= MOST_PAGES;
	if (map->is_cut)
		return NULL;
	text_repair(name);
	const char **kept = map_insert(map->names, name, NULL);
	TRY_ALLOC(kept);
	struct perf_map_line line = { start, start + size, map->read_ns, now_ns, *kept };
	TRY_ALLOC(vec_push(&map->lines, line));
	for (uint64_t number = start >> PAGE_BITS; number << PAGE_BITS < line.end; number++) {
		struct listed_page *page = map_insert(&map->pages, &number, NULL);
		TRY_ALLOC(page && vec_push(&page->lines, (uint32_t)map->lines.count - 1));
		map->page_entries++;
	}
	return NULL;
}

static void read_tail(int fd, uint64_t end, char tail[PERF_MAP_TAIL_BYTES])
{
	size_t size = MIN(end, PERF_MAP_TAIL_BYTES);
	memset(tail, 0, PERF_MAP_TAIL_BYTES);
	if (pread(fd, tail, size, (off_t)(end - size)) != (ssize_t)size)
		memset(tail, 0xff, PERF_MAP_TAIL_BYTES);
}

void perf_map_skip(struct perf_map *map, int fd, uint64_t size)
{
	map->offset = size;
	read_tail(fd, size, map->tail);
}

/* Takes the whole lines at the start of `chunk`, and steps over them in the file. */
static struct error *add_lines(struct perf_map *map, const char *chunk, size_t size,
			       uint64_t now_ns)
{
	const char *last = memrchr(chunk, '\n', size);
	size_t whole = last ? (size_t)(last + 1 - chunk) : 0;
	for (struct cursor rest = cursor_over(chunk, whole); cursor_left(&rest) && !map->is_cut;)
		TRY(add_line(map, cursor_until(&rest, '\n'), now_ns));
	map->offset += !whole && size == CHUNK_BYTES ? size : whole;
	map->is_cut |= map->offset > MOST_FILE_BYTES;
	return NULL;
}

struct error *perf_map_read(struct perf_map *map, int fd, uint64_t now_ns)
{
	char chunk[CHUNK_BYTES];
	if (fd >= 0) {
		read_tail(fd, map->offset, chunk);
		if (memcmp(chunk, map->tail, sizeof(map->tail)) != 0)
			map->offset = 0;
		for (ssize_t size = CHUNK_BYTES; size == CHUNK_BYTES && !map->is_cut;)
			if ((size = pread(fd, chunk, sizeof(chunk), (off_t)map->offset)) > 0)
				TRY(add_lines(map, chunk, (size_t)size, now_ns));
		read_tail(fd, map->offset, map->tail);
	}
	map->read_ns = now_ns;
	return NULL;
}

static const struct listed_page *page_of(const struct perf_map *map, uint64_t address)
{
	static const struct listed_page empty;
	return map_find(&map->pages, &(uint64_t){ address >> PAGE_BITS }) ?: &empty;
}

const char *perf_map_name(const struct perf_map *map, uint64_t address, uint64_t time_ns,
			  bool *is_listed)
{
	const struct listed_page *page = page_of(map, address);
	const char *name = NULL;
	/* Past the cut, any address may have been listed again. */
	*is_listed = map->is_cut;
	for (size_t i = page->lines.count; !map->is_cut && i--;) {
		const struct perf_map_line *line = &map->lines.items[page->lines.items[i]];
		if (address < line->start || address >= line->end || line->after_ns > time_ns)
			continue;
		*is_listed = true;
		if (name && name != line->name)
			return NULL;
		name = line->name;
		if (line->by_ns <= time_ns)
			break;
	}
	return name;
}

const char *perf_map_first_name(const struct perf_map *map, uint64_t address)
{
	VEC_FOREACH(index, &page_of(map, address)->lines) {
		const struct perf_map_line *line = &map->lines.items[*index];
		if (address >= line->start && address < line->end)
			return perf_map_name(map, address, line->by_ns - 1, &(bool){ false });
	}
	return NULL;
}
