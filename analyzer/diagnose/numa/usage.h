/* How one object was used and placed in one recording: all that a diagnosis rests on. */
#pragma once

#include "analyzer/diagnose/language.h"
#include "analyzer/query/report.h"

struct node_share {
	int node; /* -1 if there is none */
	double share;
};

/* Who first touched most of it. `threads` is 0 if no first touch was seen. */
struct placer {
	struct node_share cpu;
	int64_t threads;
	const char *thread; /* "the main thread (server, tid 12)" */
	const char *code;   /* "table_fill (table.c:43)" */
	bool was_full;	    /* its node had no memory to give, at some time */
};

struct usage {
	int64_t object_id, recording_id;
	int64_t samples;
	int64_t placed;	     /* samples whose CPU's node and page's node are both known */
	int64_t cached;	     /* samples that a cache of the CPU's node served */
	int64_t not_beyond;  /* those, and the ones whose level leaves it open */
	double cached_share; /* of its cost or of its samples, whichever is less */
	double remote_cost, remote_store_cost;
	bool is_stack, is_tls;
	int64_t size_bytes;	/* 0 if unknown */
	enum language language; /* of most of the code that uses it */

	double resident_bytes; /* 0 if unknown */
	const char *policy;    /* "bind:1"; NULL if it is unknown or the default */
	/* What balancing moved, and the moves that took a page back to an earlier node. */
	double moved_bytes, returned_bytes;
	int64_t returns;

	/*
	 * The rest is about its use: the placed samples, less those `not_beyond` and less its
	 * initialisation, which is the local writes that its first toucher finished before any
	 * other thread came. They count as even samples. On a machine with one node, it is all 0.
	 */
	double used, remote;
	int64_t threads;
	int64_t extent_bytes;	   /* between the lowest and the highest offset */
	struct node_share cpu;	   /* the node that uses it most */
	bool user_was_full;	   /* that node had no memory to give, at some time */
	int user_count;		   /* nodes with more than a trace of the use */
	const char *users;	   /* those nodes: "0,1" */
	struct node_share memory;  /* the node that serves most of the use */
	struct node_share cpuless; /* the share of all nodes without CPUs, and the foremost */
	double write_share;	   /* also of what the caches served */
	double busiest_thread_share;
	double away_share; /* by threads that were not on their usual node */

	/* Of the recording. */
	int64_t page_size;
	bool one_node, only_faults, sees_writes;

	struct placer placer;
};

/* The usage and its text last until the visitor returns. */
typedef struct error *usage_visitor(void *context, const struct usage *usage);

/* Makes numa_facts, numa_uses (usage.sql), numa_placers (placers.h) and numa_residence
 * (residence.sql), and visits each usage. */
MUST_CHECK struct error *usage_visit_all(struct report *report, usage_visitor *visit,
					 void *context);
