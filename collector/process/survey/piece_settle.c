/*
 * The part of piece.h that uses the kernel's counts. They are exact, but only of a whole area, so
 * they are given to an owner only where no other could have a claim.
 */
#include <math.h>

#include "base/number.h"
#include "collector/process/survey/piece.h"

static const double NEARLY_ALL = 0.95;
/* What an estimate of all can come to. */
static const double ALL_BUT_ERROR = 0.99;

enum {
	FEW_HITS = 1024, /* with fewer, an estimate may be several percent off */
	CLEARLY_COARSER = 4,
};

typedef VEC(struct node_bytes) node_amounts;

static double grain_of(const struct piece *piece)
{
	double grain = (double)(piece->end - piece->start) / (double)piece->probes;
	return grain > getpagesize() ? grain : 0;
}

/* What the area has on each node beyond the portions with a node, but those of `except`. */
static struct error *find_rest(const struct surveyed *process, const struct kernel_area *area,
			       const struct map *portions, const struct piece *except, double noise,
			       node_amounts *rest, double *total)
{
	*total = 0;
	for (size_t i = 0; i < area->node_count; i++) {
		struct node_bytes counted = process->list->nodes.items[area->first_node + i];
		double bytes = (double)counted.bytes;
		MAP_FOREACH(struct portion, portion, portions)
			if (portion->key.node == counted.node && portion->key.piece != except)
				bytes -= portion->bytes;
		if (bytes <= noise)
			continue;
		TRY_ALLOC(vec_push(rest, (struct node_bytes){ counted.node, (uint64_t)bytes }));
		*total += bytes;
	}
	return NULL;
}

static double unknown_bytes(const struct portion *portion)
{
	return portion->key.node < 0 ? portion->bytes : 0;
}

static double inner_huge_bytes(const struct portion *portion)
{
	return portion->key.is_at_edge ? 0 : portion->huge_bytes;
}

/* Adds up an amount, and says whether one owner has nearly all of it. */
static bool has_one_owner(const struct map *portions, double (*amount)(const struct portion *),
			  double *total)
{
	/* Boyer and Moore's majority vote. */
	struct owner_key leader = { 0 };
	double lead = 0, own = 0;
	*total = 0;
	MAP_FOREACH(struct portion, portion, portions) {
		*total += amount(portion);
		lead += owners_equal(leader, portion->key.owner) ? amount(portion)
								 : -amount(portion);
		if (lead < 0) {
			leader = portion->key.owner;
			lead = -lead;
		}
	}
	MAP_FOREACH(struct portion, portion, portions)
		own += owners_equal(leader, portion->key.owner) ? amount(portion) : 0;
	return own >= NEARLY_ALL * *total;
}

/* Divides a portion without a node among the nodes, in the given proportions. */
static struct error *spread(struct portion whole, const node_amounts *nodes, double total,
			    struct map *portions)
{
	VEC_FOREACH(node, nodes) {
		double share = (double)node->bytes / total;
		whole.key.node = node->node;
		struct portion *portion = map_insert(portions, &whole.key, NULL);
		TRY_ALLOC(portion);
		portion->bytes += share * whole.bytes;
		portion->huge_bytes += share * whole.huge_bytes;
		portion->variance += share * whole.variance;
	}
	return NULL;
}

/* For pages that balancing hides, or when move_pages is refused. */
static struct error *find_unknown_nodes(const struct surveyed *process,
					const struct kernel_area *area, double noise,
					struct map *portions)
{
	double unknown, total;
	bool is_one_owners = has_one_owner(portions, unknown_bytes, &unknown);
	if (unknown == 0)
		return NULL;
	AUTO_VEC node_amounts rest = { 0 };
	TRY(find_rest(process, area, portions, NULL,
		      area->node_count > 1 ? MIN(noise, (1 - NEARLY_ALL) * unknown) : 0, &rest,
		      &total));
	if (!rest.count || (rest.count > 1 && !is_one_owners))
		return NULL;
	AUTO_VEC VEC(struct portion) taken = { 0 };
	MAP_FOREACH(struct portion, portion, portions) {
		if (portion->key.node >= 0)
			continue;
		TRY_ALLOC(vec_push(&taken, *portion));
		map_remove(portions, portion);
	}
	VEC_FOREACH(portion, &taken)
		TRY(spread(*portion, &rest, total, portions));
	return NULL;
}

/* The questions miss most of what lies in a sparse piece. It has all that the others have not. */
static struct error *count_sparse(const struct surveyed *process, struct piece *piece, double noise,
				  struct map *portions)
{
	const struct kernel_area *area = piece->area;
	double found = 0, found_huge = 0, others_huge = 0, total;
	MAP_FOREACH(struct portion, portion, portions) {
		bool is_own = portion->key.piece == piece;
		if (!is_own && portion->key.node < 0)
			return NULL;
		found += is_own ? portion->bytes : 0;
		*(is_own ? &found_huge : &others_huge) += portion->huge_bytes;
	}
	AUTO_VEC node_amounts rest = { 0 };
	TRY(find_rest(process, area, portions, piece, noise, &rest, &total));
	if (total > (double)(piece->end - piece->start))
		return NULL;
	MAP_FOREACH(struct portion, portion, portions)
		if (portion->key.piece == piece)
			map_remove(portions, portion);
	double huge = area->knows_huge ? fmax((double)area->huge_bytes - others_huge, 0)
		      : found > 0      ? total * found_huge / found
				       : NAN;
	const struct owner *owner = &piece->owner;
	const struct portion whole = {
		{ owner->key, (int64_t)(MAX(piece->start, owner->start) - owner->base),
		  (int64_t)(MIN(piece->end, owner->end) - owner->base), piece,
		  .is_shared = area->has_shared_pages },
		total,
		huge > total ? total : huge,
		noise * noise,
	};
	return spread(whole, &rest, total, portions);
}

static double share_of(double bytes, double possible)
{
	return bytes <= 0 ? 0 : bytes >= ALL_BUT_ERROR * possible ? 1 : bytes / possible;
}

/*
 * So far, the portions' huge bytes are all those that could be. The area tells how many are. The
 * edges come last: a block that is filled before its neighbour is mapped has small pages there.
 */
static void scale_huge(const struct kernel_area *area, struct map *portions)
{
	double inner, edges = 0;
	bool is_one_owners = has_one_owner(portions, inner_huge_bytes, &inner);
	MAP_FOREACH(struct portion, portion, portions)
		edges += portion->key.is_at_edge ? portion->huge_bytes : 0;
	double share = share_of((double)area->huge_bytes, inner);
	double edge_share = share_of((double)area->huge_bytes - inner, edges);
	if (!is_one_owners && share < NEARLY_ALL && share > 1 - NEARLY_ALL)
		share = NAN;
	MAP_FOREACH(struct portion, portion, portions)
		if (portion->huge_bytes > 0)
			portion->huge_bytes *= portion->key.is_at_edge ? edge_share : share;
}

struct error *pieces_settle(const struct surveyed *process, struct piece *pieces, size_t count,
			    struct map *portions)
{
	const struct kernel_area *area = pieces->area;
	if (area->knows_huge && !process->space->all->inspector->sizes.is_exact)
		scale_huge(area, portions);
	if (!area->is_counted)
		return NULL;
	/* A piece's estimate can be off by about a probe at each end. */
	struct piece *coarsest = pieces;
	double grains = 0;
	for (struct piece *piece = pieces; piece < pieces + count; piece++) {
		grains += grain_of(piece);
		if (grain_of(piece) > grain_of(coarsest))
			coarsest = piece;
	}
	TRY(find_unknown_nodes(process, area, 2 * grains, portions));
	double others = grains - grain_of(coarsest);
	bool is_sparse = coarsest->hits < FEW_HITS && 2 * coarsest->hits < coarsest->probes;
	return is_sparse && !coarsest->is_mixed && grain_of(coarsest) > CLEARLY_COARSER * others
		       ? count_sparse(process, coarsest, 2 * others, portions)
		       : NULL;
}
