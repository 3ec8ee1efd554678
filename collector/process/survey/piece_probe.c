/* The part of piece.h that asks about pages. */
#include <math.h>

#include "base/number.h"
#include "collector/pages/page_stride.h"
#include "collector/pages/paging.h"
#include "collector/process/survey/piece.h"

enum {
	PAGES_AT_ONCE = 1024,
	SPARSE_PROBES_PER_HIT = 16,
	LEAST_SWEPT_BYTES = 1 << 30,
	SWEEPS_PER_PROBE = 4,
	SWEEPS_AT_ONCE = 64,
	POINTS_PER_MIXED_PAGE = 2, /* at which its owners are looked up */
	/* An owner's bytes are kept by offset, as the analyzer may find several objects there. */
	CELLS_PER_OWNER = 64,
	LEAST_CELL_BYTES = 1 << 20,
};

struct probing {
	const struct surveyed *process;
	struct piece *piece;
	struct map *portions;
	uint64_t page_size, huge_size;
	double weight; /* the bytes that each page stands for */
	uint64_t sized_stretch;
	double stretch_is_huge;

	/* The pages that are yet to be asked about. */
	size_t count;
	void *pages[PAGES_AT_ONCE];
	double company[PAGES_AT_ONCE]; /* how many were picked together: they tell as much as one */
};

/* 1 or 0, or NAN if unknown. Without an exact answer, 1 only says that a huge page would fit. */
static double is_huge(struct probing *it, uint64_t address)
{
	const struct kernel_area *area = it->piece->area;
	const struct space *space = it->process->space;
	const struct size_asker *sizes = &space->all->inspector->sizes;
	uint64_t start = align_down(address, it->huge_size), end = start + it->huge_size;
	if (area->is_hugetlb)
		return 1;
	if (start < area->start || end > area->end)
		return 0;
	if (!sizes->is_exact)
		return area->knows_huge ? 1 : NAN;
	if (TAKE_OR(it->sized_stretch, start) != start) {
		struct size_question question = { space->id, space->pid, it->process->tid, start,
						  end };
		it->stretch_is_huge = sizes->ask(sizes->context, &question) > it->page_size;
	}
	return it->stretch_is_huge;
}

static void choose_cell(const struct piece *piece, const struct owner *owner, uint64_t address,
			struct portion_key *key)
{
	uint64_t size = owner->end - owner->start;
	if (size < LARGE_OWNER_BYTES)
		return;
	uint64_t cell = LEAST_CELL_BYTES;
	while (cell < size / CELLS_PER_OWNER)
		cell *= 2;
	uint64_t start = owner->base + align_down(address - owner->base, cell);
	key->lo = (int64_t)(MAX(MAX(start, owner->start), piece->start) - owner->base);
	key->hi = (int64_t)(MIN(MIN(start + cell, owner->end), piece->end) - owner->base);
}

/* Scattered, so that it keeps out of step with blocks of any size, but the same in each survey. */
static uint64_t point_in(uint64_t start, uint64_t size)
{
	uint64_t mixed = start * UINT64_C(0x9e3779b97f4a7c15);
	return start + ((mixed ^ mixed >> 29) * UINT64_C(0xbf58476d1ce4e5b9) >> 32) % size;
}

static struct error *count_page(struct probing *it, size_t index, int node, bool is_shared)
{
	uint64_t address = (uintptr_t)it->pages[index];
	struct piece *piece = it->piece;
	unsigned points = piece->is_mixed ? POINTS_PER_MIXED_PAGE : 1;
	uint64_t step = it->page_size / points;
	double bytes = it->weight / points, huge = is_huge(it, address);
	bool is_count = !piece->is_mixed && it->weight == (double)it->page_size;
	uint64_t stretch = align_down(address, it->huge_size);
	bool is_at_edge = stretch < piece->start || stretch + it->huge_size > piece->end;
	piece->hits++;
	for (unsigned i = 0; i < points; i++) {
		uint64_t point =
			piece->is_mixed ? point_in(address + i * step, step) : address + step / 2;
		struct owner owner = piece->owner;
		if (piece->is_mixed)
			TRY(owner_at(it->process->owners, it->process->space, point, &owner));
		struct portion_key key = { owner.key, .piece = piece, .node = node,
					   .is_shared = is_shared, .is_at_edge = is_at_edge };
		if (owner.start <= point && point < owner.end)
			choose_cell(piece, &owner, point, &key);
		struct portion *portion = map_insert(it->portions, &key, NULL);
		TRY_ALLOC(portion);
		portion->bytes += bytes;
		portion->huge_bytes += bytes * huge;
		portion->variance += is_count ? 0 : bytes * bytes * it->company[index];
	}
	return NULL;
}

static struct error *ask_about(struct probing *it)
{
	size_t count = TAKE_OR(it->count, 0);
	const struct surveyed *process = it->process;
	const struct kernel_area *area = it->piece->area;
	const struct inspector *inspector = process->space->all->inspector;
	bool is_all_own = area->is_counted && !area->has_shared_pages;
	bool asks_sharing =
		inspector->pages.always_refused || (process->has_company && !is_all_own);
	int states[PAGES_AT_ONCE];
	bool shared[PAGES_AT_ONCE];
	inspector->pages.ask_resident(inspector->pages.context, process->space->pid, process->tid,
				      it->pages, states, asks_sharing ? shared : NULL, count);
	for (size_t i = 0; i < count; i++) {
		bool is_shared = asks_sharing && shared[i];
		/* Without move_pages, only its other users give the zero page away. */
		if (states[i] != PAGE_ABSENT && !(is_shared && is_all_own))
			TRY(count_page(it, i, states[i] < 0 ? process->only_node : states[i],
				       is_shared));
	}
	return inspector->keep_up(inspector->context);
}

static struct error *add_page(struct probing *it, uint64_t address, double company)
{
	it->pages[it->count] = (void *)(uintptr_t)address;
	it->company[it->count++] = company;
	return it->count == PAGES_AT_ONCE ? ask_about(it) : NULL;
}

static struct error *probe_pages(struct probing *it)
{
	struct piece *piece = it->piece;
	uint64_t pages = (piece->end - piece->start) / it->page_size;
	uint64_t stride = page_stride(pages, piece->most_probes, it->process->node_count);
	piece->probes = (pages - 1) / stride + 1;
	it->weight = (double)(piece->end - piece->start) / (double)piece->probes;
	for (uint64_t page = (pages - 1) % stride / 2; page < pages; page += stride)
		TRY(add_page(it, piece->start + page * it->page_size, 1));
	return ask_about(it);
}

/* Adds every `thinning`th of the pages that are there. `*passed` counts those. */
static struct error *add_swept(struct probing *it, const struct page_sweep *sweep,
			       uint64_t thinning, uint64_t *passed)
{
	unsigned present = 0;
	for (size_t i = 0; i < SWEEP_PAGES; i++)
		present += sweep->is_present[i];
	for (size_t i = 0; present && i < SWEEP_PAGES; i++)
		if (sweep->is_present[i] && ++*passed % thinning == 0)
			TRY(add_page(it, sweep->start + i * it->page_size,
				     fmax((double)present / (double)thinning, 1)));
	return NULL;
}

/* After single pages have found little: looks at whole runs, and asks about what is in them. */
static struct error *probe_sweeps(struct probing *it)
{
	struct piece *piece = it->piece;
	const struct surveyed *process = it->process;
	const struct inspector *inspector = process->space->all->inspector;
	uint64_t run_bytes = SWEEP_PAGES * it->page_size,
		 runs = (piece->end - piece->start) / run_bytes;
	uint64_t stride =
		page_stride(runs, SWEEPS_PER_PROBE * piece->most_probes, process->node_count);
	uint64_t swept = (runs - 1) / stride + 1, passed = 0;
	uint64_t thinning = page_stride(swept * SWEEP_PAGES * (piece->hits + 1) / piece->probes,
					piece->most_probes, process->node_count);
	it->weight = (double)(piece->end - piece->start) * (double)thinning /
		     (double)(swept * SWEEP_PAGES);
	struct page_sweep sweeps[SWEEPS_AT_ONCE];
	for (uint64_t run = (runs - 1) % stride / 2; run < runs;) {
		size_t count = 0;
		for (; count < SWEEPS_AT_ONCE && run < runs; run += stride)
			sweeps[count++].start = piece->start + run * run_bytes;
		inspector->pages.sweep(inspector->pages.context, process->space->pid, process->tid,
				       sweeps, count);
		for (size_t i = 0; i < count; i++)
			TRY(add_swept(it, &sweeps[i], thinning, &passed));
		TRY(inspector->keep_up(inspector->context));
	}
	return ask_about(it);
}

struct error *piece_probe(const struct surveyed *process, struct piece *piece, struct map *portions)
{
	struct probing it = { process, piece, portions, (uint64_t)getpagesize(),
			      paging_huge_bytes() };
	TRY(probe_pages(&it));
	/* Where the kernel has counted the area, that does better. */
	if (piece->area->is_counted || piece->hits * SPARSE_PROBES_PER_HIT >= piece->probes ||
	    piece->end - piece->start < LEAST_SWEPT_BYTES)
		return NULL;
	MAP_FOREACH(struct portion, portion, portions)
		if (portion->key.piece == piece)
			map_remove(portions, portion);
	return probe_sweeps(&it);
}
