#include "collector/process/survey/process_survey.h"

#include "base/number.h"
#include "collector/process/place.h"

enum {
	/* The pages to ask about. A process's are handed out once evenly and once by size. */
	PROCESS_PROBES = 32768,
	MOST_PROBES = 4096,
	MOST_MIXED_PROBES = 8192,
	LEAST_PROBES = 16,

	LEAST_AREA_BYTES = 32 << 10,
	BLOCKS_PER_PROCESS = 1024, /* that can be large enough for a piece of their own */
	OWNER_LOOKS = 64,	   /* that must agree for a piece to have one owner */
	/* Few questions hit what an area has, if it is this large and so many times larger. */
	SPARSE_AREA_BYTES = 256 << 20,
	SPARSE_RATIO = 16,
};

typedef VEC(struct piece) piece_list;

/* What a mapping has, over all of its areas. */
struct mapping_sum {
	struct mapping *mapping;
	double bytes;
};

static int compare_addresses(const void *left, const void *right)
{
	return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

static struct error *find_owner(const struct surveyed *process, struct piece *piece)
{
	uint64_t size = piece->end - piece->start;
	uint64_t looks = MIN(OWNER_LOOKS, size / (uint64_t)getpagesize());
	TRY(owner_at(process->owners, process->space, piece->start + size / 2, &piece->owner));
	piece->is_mixed = piece->owner.is_arena;
	for (uint64_t i = 0; i < looks && !piece->is_mixed; i++) {
		struct owner owner;
		TRY(owner_at(process->owners, process->space,
			     piece->start + size / looks * i + size / looks / 2, &owner));
		piece->is_mixed = !owners_equal(owner.key, piece->owner.key) ||
				  owner.start != piece->owner.start;
	}
	return NULL;
}

/* Adds the area's pieces, unless nobody owns any of them. */
static struct error *cut_area(const struct surveyed *process, const struct kernel_area *area,
			      piece_list *pieces)
{
	if ((area->is_counted ? area->resident_bytes : area->end - area->start) < LEAST_AREA_BYTES)
		return NULL;
	AUTO_VEC address_list edges = { 0 };
	uint64_t least = MAX(LARGE_OWNER_BYTES, process->list->resident_bytes / BLOCKS_PER_PROCESS);
	TRY(owners_list_edges(process->owners, process->space, area->start, area->end, least,
			      &edges));
	TRY_ALLOC(vec_push(&edges, area->end));
	vec_sort(&edges, compare_addresses);
	size_t before = pieces->count;
	bool is_owned = false;
	uint64_t start = area->start, page_size = (uint64_t)getpagesize();
	VEC_FOREACH(edge, &edges) {
		struct piece piece = {
			area, start, align_down(MIN(*edge, area->end) + page_size / 2, page_size)
		};
		if (piece.end <= start)
			continue;
		TRY(find_owner(process, &piece));
		TRY_ALLOC(vec_push(pieces, piece));
		is_owned |= piece.is_mixed || owner_is_somebody(piece.owner.key);
		start = piece.end;
	}
	if (!is_owned)
		pieces->count = before;
	return NULL;
}

static double most_resident(const struct surveyed *process, const struct piece *piece)
{
	const struct kernel_area *area = piece->area;
	uint64_t size = piece->end - piece->start;
	return (double)MIN(size, area->is_counted ? area->resident_bytes
						  : MAX(process->list->resident_bytes, 1));
}

static void share_probes(const struct surveyed *process, piece_list *pieces)
{
	double all = 0;
	VEC_FOREACH(piece, pieces)
		all += most_resident(process, piece);
	VEC_FOREACH(piece, pieces) {
		uint64_t share = (uint64_t)(PROCESS_PROBES * most_resident(process, piece) / all);
		piece->most_probes = MIN(MAX(share + PROCESS_PROBES / pieces->count, LEAST_PROBES),
					 piece->is_mixed ? MOST_MIXED_PROBES : MOST_PROBES);
	}
}

static bool needs_huge_counts(const struct surveyed *process, const piece_list *pieces)
{
	VEC_FOREACH(piece, pieces) {
		uint64_t size = piece->end - piece->start;
		if (!process->space->all->inspector->sizes.is_exact ||
		    (size >= SPARSE_AREA_BYTES &&
		     piece->area->resident_bytes < size / SPARSE_RATIO))
			return true;
	}
	return false;
}

typedef VEC(struct portion) portion_list;

static struct error *measure_area(const struct surveyed *process, struct piece *pieces,
				  size_t count, portion_list *found)
{
	CLEANUP(map_clear) struct map portions = MAP_OF(struct portion, key);
	for (size_t i = 0; i < count; i++)
		TRY(piece_probe(process, &pieces[i], &portions));
	TRY(pieces_settle(process, pieces, count, &portions));
	MAP_FOREACH(struct portion, portion, &portions)
		TRY_ALLOC(!owner_is_somebody(portion->key.owner) || vec_push(found, *portion));
	return NULL;
}

/* Leaves the holding without an owner if its mapping has too little to be given an origin. */
static struct error *name_mapping(const struct surveyed *process, const struct map *sums,
				  struct mapping *mapping, struct holding *holding)
{
	struct space *space = process->space;
	const struct mapping_sum *sum = map_find(sums, &mapping);
	if (!mapping->placement.region_id && sum->bytes < LARGE_OWNER_BYTES)
		return NULL;
	/* A forked child's stack is another origin, but its shared pages are the parent's. */
	if (mapping->kind == MAPPING_STACK && holding->is_shared && space->lineage != space->number)
		return NULL;
	struct placement placement;
	TRY(place_mapping(space, mapping, &placement));
	holding->key.origin_id = placement.origin_id;
	const struct heap *heap = process->owners->heap;
	holding->is_doubtful =
		mapping->kind == MAPPING_ANON && heap && heap_is_tracking(heap, space->pid);
	return NULL;
}

static struct error *hand_over(const struct surveyed *process, const portion_list *found,
			       uint64_t applied_ns, unsigned turn, holding_list *holdings)
{
	struct spaces *all = process->space->all;
	CLEANUP(map_clear) struct map sums = MAP_OF(struct mapping_sum, mapping);
	VEC_FOREACH(portion, found) {
		struct mapping_sum *sum = map_insert(&sums, &portion->key.owner.mapping, NULL);
		TRY_ALLOC(sum);
		sum->bytes += portion->bytes;
	}
	VEC_FOREACH(portion, found) {
		const struct portion_key *key = &portion->key;
		const struct piece *piece = key->piece;
		if (upcoming_change(&all->upcoming, process->space->pid, applied_ns, piece->start,
				    piece->end) >= UPCOMING_REPLACEMENT)
			continue;
		struct module_path *policy = NULL;
		if (piece->area->policy)
			TRY(modules_intern(&all->modules, piece->area->policy, &policy));
		struct holding holding = {
			.key = { key->owner.site, .part = key->owner.part },
			.lo = key->lo,
			.hi = key->hi,
			.policy = policy ? policy->text : NULL,
			.node = key->node,
			.turn = turn,
			.is_shared = key->is_shared,
			.bytes = portion->bytes,
			.huge_bytes = portion->huge_bytes,
			.variance = portion->variance,
		};
		if (key->owner.mapping)
			TRY(name_mapping(process, &sums, key->owner.mapping, &holding));
		TRY_ALLOC(!(holding.key.site || holding.key.origin_id) ||
			  vec_push(holdings, holding));
	}
	return NULL;
}

struct error *process_survey(struct surveyed process, uint64_t applied_ns, unsigned turn,
			     holding_list *holdings)
{
	const struct inspector *inspector = process.space->all->inspector;
	CLEANUP(area_list_clear) struct area_list list = { 0 };
	process.list = &list;
	TRY(inspector->read_areas(process.tid, &list));
	TRY(inspector->keep_up(inspector->context));
	AUTO_VEC piece_list pieces = { 0 };
	VEC_FOREACH(area, &list.areas)
		TRY(cut_area(&process, area, &pieces));
	if (!pieces.count)
		return NULL;
	uint32_t id; /* the size asker tells address spaces apart by it */
	TRY(space_id(process.space, &id));
	share_probes(&process, &pieces);
	if (needs_huge_counts(&process, &pieces))
		inspector->count_huge_pages(process.tid, &list);

	AUTO_VEC portion_list found = { 0 };
	for (size_t first = 0, end = 0; first < pieces.count; first = end) {
		while (end < pieces.count && pieces.items[end].area == pieces.items[first].area)
			end++;
		TRY(measure_area(&process, pieces.items + first, end - first, &found));
	}
	return hand_over(&process, &found, applied_ns, turn, holdings);
}
