/*
 * Adds up what one round of surveys finds in all processes, and keeps each owner's figures from the
 * last round in which it was about as large as it ever was. So they outlast its being freed.
 */
#pragma once

#include "collector/process/survey/owner.h"

/* Bytes of one owner in one process. See resident_rows in schema/recording.sql. */
struct holding {
	struct resident_key {
		struct allocation_site *site; /* or else the origin */
		int64_t origin_id, part;
	} key;
	int64_t lo, hi;
	const char *policy; /* lasts as long as the recording; NULL if unknown */
	int node;	    /* -1 if unknown */
	unsigned turn;	    /* of its process in the round, where the youngest comes first */
	bool is_shared;	    /* its pages are mapped more than once */
	bool is_doubtful;   /* it may be a block that the tracker is about to report */
	double bytes, huge_bytes, variance; /* as in struct portion */
};

typedef VEC(struct holding) holding_list;

struct residents {
	struct heap *heap; /* may be NULL */
	struct catalog *catalog;
	holding_list round; /* for the surveys to append to */
	struct map kept;
};

void residents_init(struct residents *residents, struct heap *heap, struct catalog *catalog);
void residents_clear(struct residents *residents);
MUST_CHECK struct error *residents_end_round(struct residents *residents, uint64_t time_ns);
/* Writes what has changed. */
MUST_CHECK struct error *residents_store(struct residents *residents);
