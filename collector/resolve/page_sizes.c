#include "collector/resolve/page_sizes.h"

#include "base/number.h"
#include "collector/pages/paging.h"

enum {
	WINDOW_STRETCHES = 64,
	MOST_WINDOWS = 16384, /* 2 TiB of memory, in 9 MiB */
	/* The kernel joins and splits pages as the program runs, so an answer soon expires. */
	FRESH_MS = 100,
	/* Neighbours get a question in each such span of time, and can save up for a burst. */
	NEIGHBOUR_NS = NS_PER_MS / 5,
	BURST_NS = 1024 * NEIGHBOUR_NS,
};

struct sized_stretch {
	uint32_t asked_ms; /* since the space was born, plus 1; 0 for never */
	uint8_t shift;	   /* the logarithm of the page size; 0 if unknown */
};

struct size_window {
	struct window_key {
		uint32_t space_id, mapping_id;
		uint64_t number;
	} key;
	struct sized_stretch stretches[WINDOW_STRETCHES];
};

void page_sizes_init(struct page_sizes *sizes)
{
	*sizes = (struct page_sizes){ .windows = MAP_OF(struct size_window, key),
				      .base_bytes = (uint64_t)getpagesize(),
				      .huge_bytes = paging_huge_bytes() };
}

void page_sizes_clear(struct page_sizes *sizes)
{
	map_clear(&sizes->windows);
}

static bool is_anonymous_at(const struct sighting *seen, uint64_t address)
{
	const struct mapping *mapping =
		mapping_set_find(&seen->space->maps, address, seen->time_ns);
	return mapping && mapping->kind != MAPPING_FILE;
}

/* A huge page lies in one of the kernel's areas, which can span several anonymous mappings. */
static bool may_be_huge(const struct sighting *seen, const struct mapping *mapping, uint64_t start,
			uint64_t end)
{
	if (mapping->start <= start && end <= mapping->end)
		return true;
	return mapping->kind != MAPPING_FILE && is_anonymous_at(seen, start) &&
	       is_anonymous_at(seen, end - 1);
}

static uint32_t age_ms(const struct sighting *seen, uint64_t time_ns)
{
	return (uint32_t)((time_ns - MIN(seen->space->born_ns, time_ns)) / NS_PER_MS) + 1;
}

static bool is_due(const struct sighting *seen, const struct sized_stretch *stretch)
{
	return !stretch->asked_ms ||
	       age_ms(seen, seen->time_ns) > stretch->asked_ms + (stretch->shift ? FRESH_MS : 0);
}

static bool afford_neighbour(struct page_sizes *sizes, uint64_t now_ns)
{
	if (sizes->busy_until_ns > now_ns + BURST_NS)
		return false;
	sizes->busy_until_ns = MAX(sizes->busy_until_ns, now_ns) + NEIGHBOUR_NS;
	return true;
}

/* Asks about the stretch at index `own`, and about the others that are due and affordable. */
static void survey(struct page_sizes *sizes, const struct sighting *seen,
		   const struct mapping *mapping, struct size_window *window, size_t own)
{
	const struct inspector *inspector = seen->space->all->inspector;
	uint64_t now_ns = inspector_now_ns(inspector);
	for (size_t step = 0; step < WINDOW_STRETCHES; step++) {
		size_t i = (own + step) % WINDOW_STRETCHES;
		struct sized_stretch *stretch = &window->stretches[i];
		uint64_t start = (window->key.number * WINDOW_STRETCHES + i) * sizes->huge_bytes;
		const struct size_question question = {
			.space_id = window->key.space_id,
			.pid = seen->task->pid,
			.tid = seen->task->tid,
			.start = MAX(start, mapping->start),
			.end = MIN(start + sizes->huge_bytes, mapping->end),
			.touched_ns = step ? 0 : seen->time_ns,
		};
		if (question.start >= question.end || !is_due(seen, stretch))
			continue;
		if (step && !afford_neighbour(sizes, now_ns))
			return;
		uint64_t bytes = inspector->sizes.ask(inspector->sizes.context, &question);
		stretch->asked_ms = age_ms(seen, now_ns);
		/* Pages that have been freed since are taken to have kept their size to the end. */
		if (bytes)
			stretch->shift = (uint8_t)__builtin_ctzll(bytes);
	}
}

struct error *page_sizes_find(struct page_sizes *sizes, const struct sighting *seen,
			      const struct mapping *mapping, uint64_t address, uint64_t *bytes)
{
	*bytes = 0;
	if (!seen->space->all->inspector->sizes.ask)
		return NULL;
	uint64_t number = address / sizes->huge_bytes, start = number * sizes->huge_bytes;
	if (!may_be_huge(seen, mapping, start, start + sizes->huge_bytes)) {
		*bytes = sizes->base_bytes;
		return NULL;
	}
	if (map_count(&sizes->windows) >= MOST_WINDOWS)
		map_clear(&sizes->windows);
	struct window_key key = { .mapping_id = mapping->serial,
				  .number = number / WINDOW_STRETCHES };
	TRY(space_id(seen->space, &key.space_id));
	struct size_window *window = map_insert(&sizes->windows, &key, NULL);
	TRY_ALLOC(window);
	const struct sized_stretch *stretch = &window->stretches[number % WINDOW_STRETCHES];
	if (is_due(seen, stretch) && !sighting_was_replaced(seen, mapping->start, mapping->end))
		survey(sizes, seen, mapping, window, number % WINDOW_STRETCHES);
	*bytes = stretch->shift ? UINT64_C(1) << stretch->shift : 0;
	return NULL;
}
