/*
 * What blocks are counted under: an allocation stack, or a name from loadstone.h. Stacks are kept
 * as offsets in modules, so one site serves every process and outlives dlclose. A site gets rows
 * only when a sample hits it, or at the end if it is among the largest.
 */
#pragma once

#include "base/number.h"
#include "collector/heap/heap.h"
#include "collector/heap/inbox.h"

struct allocation_site {
	uint64_t blocks, bytes, live_bytes, peak_bytes;
	uint64_t min_size, max_size, size_gcd;
	uint64_t blocks_written;
	uint64_t shared_base;	       /* where the one mapping of a shared site starts; else 0 */
	const struct stack_key *stack; /* NULL for a named range */
	const char *label;	       /* of a named range */
	uint32_t origin_id, frame_id;
};

struct sites_losses {
	bool stacks_cut, names_ignored;
};

struct allocation_sites;

/* NULL when memory ran out. Keeps both pointers. */
struct allocation_sites *sites_create(struct catalog *catalog, const struct heap_hooks *hooks);
void sites_free(struct allocation_sites *sites);

/* Takes an EVENT_STACK. */
MUST_CHECK struct error *sites_explain(struct allocation_sites *sites,
				       const struct heap_event *event, uint64_t time_ns);
/* The site that a stack's hash stands for, or NULL. */
struct allocation_site *sites_find(struct allocation_sites *sites, uint64_t stack);
/* The site of an EVENT_NAME; NULL if it has no name, or there are too many. */
MUST_CHECK struct error *sites_name(struct allocation_sites *sites, const struct heap_event *event,
				    struct allocation_site **site);
/* Replaces `*site` by one of the same stack for this shared mapping alone; NULL if too many. */
MUST_CHECK struct error *sites_share(struct allocation_sites *sites, uint64_t start,
				     struct allocation_site **site);

/* ALLOCATOR_LIMIT for a named range, and for NULL. */
enum allocator site_allocator(const struct allocation_site *site);
/* Whether it stands for the allocator's own mappings. */
bool site_is_arena(const struct allocation_site *site);
/* Or for private ones that the program made. */
bool site_is_private_mapping(const struct allocation_site *site);

static inline void site_count(struct allocation_site *site, uint64_t size)
{
	if (size < site->min_size || !site->blocks)
		site->min_size = size;
	if (size > site->max_size)
		site->max_size = size;
	/* Division is slow, and the divisor is nearly always the size itself or a power of two. */
	uint64_t divisor = site->size_gcd;
	if (size != divisor && ((size | divisor) & (divisor - 1)))
		site->size_gcd = gcd(divisor, size);
	site->blocks++;
	site->bytes += size;
	site->live_bytes += size;
	if (site->live_bytes > site->peak_bytes)
		site->peak_bytes = site->live_bytes;
}

/* Gives the site its origin_id and its rows, if it has none yet. */
MUST_CHECK struct error *sites_store(struct allocation_sites *sites, struct allocation_site *site);
MUST_CHECK struct error *sites_store_largest(struct allocation_sites *sites);
/* Brings the stored sites' totals up to date. */
MUST_CHECK struct error *sites_write_totals(struct allocation_sites *sites);
struct sites_losses sites_losses(const struct allocation_sites *sites);
