/*
 * One process's blocks, mappings and named ranges: applies its events, and says what held an
 * address at a time. Of all that did, the youngest is the innermost, and wins. Times are in ticks.
 * What has ended is forgotten, so the rare sample that comes after its block's end is unknown.
 */
#pragma once

#include "collector/heap/allocation_sites.h"
#include "collector/heap/block_table.h"
#include "collector/heap/nursery.h"
#include "collector/heap/ticks.h"

enum {
	CLEARINGS = 1024
};

/* Addresses that were found free of blocks above level 0. */
struct clearing {
	uint64_t start, end;
	uint64_t turn; /* the nursery's at the time */
};

/* What all processes have in common. */
struct memory_context {
	struct catalog *catalog;
	struct heap_hooks hooks;
	struct inbox *inbox;
	struct allocation_sites *sites;
	struct ticks ticks;
	uint64_t last_end;		       /* of any block, mapping or range */
	uint64_t queries, queries_in_mappings; /* the latter: private ones of the program's own */
	struct node_pool pool;
	struct nursery nursery;
	struct clearing clearings[CLEARINGS]; /* see memory_end_overlapped */
};

/* A block whose allocation has begun: only the allocating thread can know its address yet. */
struct prepared_block {
	struct block block;
	uint64_t stack;
	pid_t tid;
	uint32_t region_id;
};

struct memory {
	struct memory_context *context;
	uint64_t born; /* older blocks were inherited */
	uint64_t died; /* 0 while it lives */
	struct block_table blocks, mappings, ranges;
	VEC(struct prepared_block) prepared;
	struct map regions; /* of the live blocks that samples have hit */
	bool changed;	    /* since it was born */
};

/* Brings the tables up to date, as they must be before they are read or shared. */
MUST_CHECK struct error *memory_settle(struct memory_context *context);
/* The same, at least for the blocks that hold one address. */
MUST_CHECK struct error *memory_settle_at(struct memory_context *context, uint64_t address);
/* `parent` may be NULL. */
void memory_init(struct memory *memory, struct memory_context *context, struct memory *parent,
		 uint64_t born);
void memory_clear(struct memory *memory);

/* Applies `event`, and the plain allocations and frees that follow it in `run`. */
MUST_CHECK struct error *memory_apply(struct memory *memory, const struct heap_event *event,
				      struct event_run *run);
/* See heap_memory_renewed. It spares what is younger than `born_by`. */
MUST_CHECK struct error *memory_renew(struct memory *memory, const struct heap_renewal *renewal,
				      uint64_t born_by, uint64_t now);
/* At exit, exec or the tracker's leaving. Earlier times can still be asked about. */
MUST_CHECK struct error *memory_end(struct memory *memory, uint64_t died);
/* Leaves `placement` alone if nothing is sure to have held the address. */
MUST_CHECK struct error *memory_locate(struct memory *memory, const struct heap_query *query,
				       uint64_t time, struct placement *placement);
/* See heap_find_holder and heap_list_edges. */
MUST_CHECK struct error *memory_find_holder(struct memory *memory, uint64_t address,
					    struct heap_holder *holder);
MUST_CHECK struct error *memory_list_edges(struct memory *memory, uint64_t start, uint64_t end,
					   uint64_t least_bytes, address_list *edges);
