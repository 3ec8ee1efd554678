/* The part of piece.h that asks about pages. */
#include <math.h>

#include "base/number.h"
#include "collector/pages/page_stride.h"
#include "collector/pages/paging.h"
#include "collector/process/survey/piece.h"

enum {
	PAGES_AT_ONCE = 1024,
	POINTS_PER_MIXED_PAGE = 2, /* at which its owners are looked up */
	/* An owner's bytes are kept by offset, since the analyzer may find several objects there.
	 */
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

static struct error *count_page(struct probing *it, uint64_t address, int node, bool is_shared)
{
	struct piece *piece = it->piece;
	unsigned points = piece->is_mixed ? POINTS_PER_MIXED_PAGE : 1;
	uint64_t step = it->page_size / points;
	double bytes = it->weight / points, huge = is_huge(it, address);
	bool is_count = !piece->is_mixed && it->weight == (double)it->page_size;
	piece->hits++;
	for (unsigned i = 0; i < points; i++) {
		uint64_t point =
			piece->is_mixed ? point_in(address + i * step, step) : address + step / 2;
		struct owner owner = piece->owner;
		if (piece->is_mixed)
			TRY(owner_at(it->process->owners, it->process->space, point, &owner));
		struct portion_key key = { owner.key, .piece = piece, .node = node,
					   .is_shared = is_shared };
		if (owner.start <= point && point < owner.end)
			choose_cell(piece, &owner, point, &key);
		struct portion *portion = map_insert(it->portions, &key, NULL);
		TRY_ALLOC(portion);
		portion->bytes += bytes;
		portion->huge_bytes += bytes * huge;
		portion->variance += is_count ? 0 : bytes * bytes;
	}
	return NULL;
}

static struct error *ask_about(struct probing *it, void **pages, size_t count)
{
	const struct surveyed *process = it->process;
	const struct kernel_area *area = it->piece->area;
	const struct inspector *inspector = process->space->all->inspector;
	bool is_all_own = area->is_counted && !area->has_shared_pages;
	bool asks_sharing =
		inspector->pages.always_refused || (process->has_company && !is_all_own);
	int states[PAGES_AT_ONCE];
	bool shared[PAGES_AT_ONCE];
	inspector->pages.ask_resident(inspector->pages.context, process->space->pid, process->tid,
				      pages, states, asks_sharing ? shared : NULL, count);
	for (size_t i = 0; i < count; i++) {
		bool is_shared = asks_sharing && shared[i];
		/* Without move_pages, only its other users give the zero page away. */
		if (states[i] != PAGE_ABSENT && !(is_shared && is_all_own))
			TRY(count_page(it, (uintptr_t)pages[i],
				       states[i] < 0 ? process->only_node : states[i], is_shared));
	}
	return inspector->keep_up(inspector->context);
}

struct error *piece_probe(const struct surveyed *process, struct piece *piece, struct map *portions)
{
	uint64_t page_size = process->space->all->inspector->pages.page_size;
	uint64_t pages = (piece->end - piece->start) / page_size;
	uint64_t stride = page_stride(pages, piece->most_probes, process->node_count);
	uint64_t first = (pages - 1) % stride / 2;
	piece->probes = (pages - 1) / stride + 1;
	struct probing it = { process,
			      piece,
			      portions,
			      page_size,
			      paging_huge_bytes(),
			      .weight = (double)(pages * page_size) / (double)piece->probes };
	void *batch[PAGES_AT_ONCE];
	for (uint64_t done = 0; done < piece->probes;) {
		size_t count = 0;
		for (; count < PAGES_AT_ONCE && done < piece->probes; count++, done++)
			batch[count] = (void *)(uintptr_t)(piece->start +
							   (first + done * stride) * page_size);
		TRY(ask_about(&it, batch, count));
	}
	return NULL;
}
