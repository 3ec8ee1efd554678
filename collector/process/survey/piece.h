/*
 * Measures one of the kernel's areas. It is cut into pieces where large owners meet, and each piece
 * gets a bounded number of questions about its pages. The kernel's counts for the whole area, where
 * they were had, then settle what the questions could not.
 */
#pragma once

#include "collector/process/survey/owner.h"

/* A process that is being surveyed. */
struct surveyed {
	struct owners *owners;
	struct space *space;
	pid_t tid;
	const struct area_list *list;
	int node_count, only_node; /* the second is -1 if several nodes have memory */
	bool has_company;	   /* other processes are surveyed too, so shared pages matter */
};

struct piece {
	const struct kernel_area *area;
	uint64_t start, end;
	bool is_mixed;	    /* it has several owners, such as small blocks */
	struct owner owner; /* if it is not */
	uint64_t most_probes;
	uint64_t probes, hits; /* pages asked about, and those that were resident */
};

/* Resident bytes that are alike. */
struct portion {
	struct portion_key {
		struct owner_key owner;
		int64_t lo, hi; /* see resident_rows in schema/recording.sql */
		struct piece *piece;
		int32_t node;	    /* -1 if unknown */
		int16_t is_shared;  /* its pages are mapped more than once */
		int16_t is_at_edge; /* a huge page there would reach into the next piece */
	} key;
	double bytes;
	double huge_bytes; /* NAN if unknown */
	double variance;   /* of `bytes`, if pages were picked at random; 0 if it is a count */
};

/* piece_probe.c. Adds to a map of portions. */
MUST_CHECK struct error *piece_probe(const struct surveyed *process, struct piece *piece,
				     struct map *portions);

/* piece_settle.c. `pieces` cover one area, and `portions` are what probing them found. */
MUST_CHECK struct error *pieces_settle(const struct surveyed *process, struct piece *pieces,
				       size_t count, struct map *portions);
