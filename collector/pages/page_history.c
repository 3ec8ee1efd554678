#include "collector/pages/page_history.h"

#include <stdlib.h>

#include "base/cleanup.h"
#include "base/number.h"

enum {
	SMALLEST_PAGE_BYTES = 4096,
	STRETCH_PAGES = 512,
	STRETCH_BYTES = STRETCH_PAGES * SMALLEST_PAGE_BYTES,
	LARGEST_PAGE_BYTES = 1 << 30,
	/* Enough for 20 GiB of small pages, or 2 TiB of huge ones. */
	MOST_USED_BYTES = 64 << 20,
	STRETCH_COST_BYTES = 64,       /* with its place in the map */
	MOST_FORKED_STRETCHES = 16384, /* that a fork may take the time to copy */
};

struct small_pages {
	size_t users;
	struct page_past pages[STRETCH_PAGES];
};

struct page_stretch {
	uint64_t number;
	struct small_pages *small; /* NULL if `whole` stands for all of it */
	struct page_past whole;
};

static void release_small(struct page_history *history, struct page_stretch *stretch)
{
	struct small_pages *small = TAKE(stretch->small);
	if (!small || --small->users)
		return;
	*history->used_bytes -= sizeof(*small);
	free(small);
}

void page_history_clear(struct page_history *history)
{
	MAP_FOREACH(struct page_stretch, stretch, &history->stretches) {
		release_small(history, stretch);
		*history->used_bytes -= STRETCH_COST_BYTES;
	}
	map_clear(&history->stretches);
	history->last_opened = NULL;
}

static struct page_stretch *find_stretch(const struct page_history *history, uint64_t number)
{
	bool is_last = history->last_opened && history->last_opened->number == number;
	return is_last ? history->last_opened : map_find(&history->stretches, &number);
}

/* *stretch is NULL if there is no room for it. */
static struct error *open_stretch(struct page_history *history, size_t *used_bytes, uint64_t number,
				  struct page_stretch **stretch)
{
	if (!history->stretches.entry_size)
		history->stretches = MAP_OF(struct page_stretch, number);
	history->used_bytes = used_bytes;
	*stretch = find_stretch(history, number);
	if (!*stretch && *used_bytes < MOST_USED_BYTES) {
		TRY_ALLOC(*stretch = map_insert(&history->stretches, &number, NULL));
		*used_bytes += STRETCH_COST_BYTES;
	}
	history->last_opened = *stretch;
	return NULL;
}

struct error *page_history_fork(struct page_history *child, struct page_history *parent)
{
	child->forks = ++parent->forks;
	if (!parent->used_bytes || map_count(&parent->stretches) > MOST_FORKED_STRETCHES)
		return NULL;
	MAP_FOREACH(struct page_stretch, stretch, &parent->stretches) {
		struct page_stretch *copy;
		TRY(open_stretch(child, parent->used_bytes, stretch->number, &copy));
		if (!copy)
			break;
		*copy = *stretch;
		if (copy->small)
			copy->small->users++;
	}
	return NULL;
}

static size_t index_of(uint64_t address)
{
	return address % STRETCH_BYTES / SMALLEST_PAGE_BYTES;
}

struct page_past page_history_get(const struct page_history *history, uint64_t address)
{
	const struct page_stretch *stretch = find_stretch(history, address / STRETCH_BYTES);
	if (!stretch)
		return (struct page_past){ 0 };
	return stretch->small ? stretch->small->pages[index_of(address)] : stretch->whole;
}

uint64_t page_history_huge_size(const struct page_history *history, uint64_t address)
{
	const struct page_stretch *stretch = find_stretch(history, address / STRETCH_BYTES);
	return stretch && !stretch->small && stretch->whole.touch_id ? STRETCH_BYTES : 0;
}

/* Gives the stretch entries that it may change. Without room, it forgets those that it had. */
static struct error *own_small(struct page_history *history, struct page_stretch *stretch)
{
	if (stretch->small && stretch->small->users == 1)
		return NULL;
	struct small_pages *own = NULL;
	if (*history->used_bytes < MOST_USED_BYTES) {
		TRY_ALLOC(own = malloc(sizeof(*own)));
		*history->used_bytes += sizeof(*own);
		own->users = 1;
		for (size_t i = 0; i < STRETCH_PAGES; i++)
			own->pages[i] = stretch->small ? stretch->small->pages[i] : stretch->whole;
	}
	release_small(history, stretch);
	stretch->small = own;
	stretch->whole = (struct page_past){ 0 };
	return NULL;
}

struct error *page_history_put(struct page_history *history, size_t *used_bytes, uint64_t address,
			       uint64_t page_size, struct page_past past)
{
	uint64_t size = MIN(MAX(page_size, SMALLEST_PAGE_BYTES), LARGEST_PAGE_BYTES);
	uint64_t start = align_down(address, size);
	for (uint64_t done = 0; done < size; done += STRETCH_BYTES) {
		struct page_stretch *stretch;
		TRY(open_stretch(history, used_bytes, (start + done) / STRETCH_BYTES, &stretch));
		if (!stretch)
			continue;
		if (size >= STRETCH_BYTES) {
			release_small(history, stretch);
			stretch->whole = past;
			continue;
		}
		TRY(own_small(history, stretch));
		for (uint64_t at = 0; stretch->small && at < size; at += SMALLEST_PAGE_BYTES)
			stretch->small->pages[index_of(start + at)] = past;
	}
	return NULL;
}

struct error *page_history_amend(struct page_history *history, size_t *used_bytes, uint64_t address,
				 uint64_t page_size, struct page_past past)
{
	const struct page_stretch *stretch = find_stretch(history, address / STRETCH_BYTES);
	bool was_joined = page_size >= STRETCH_BYTES && stretch && stretch->small;
	return page_history_put(history, used_bytes,
				was_joined ? align_down(address, STRETCH_BYTES) : address,
				was_joined ? SMALLEST_PAGE_BYTES : page_size, past);
}
