/* How the address changes from one sample of a thread and an instruction to the next. */
#pragma once

#include "analyzer/names/loops/footprints.h"

struct course {
	bool is_known; /* else there are too few samples for the rest */
	/* The addresses keep to an order, but may go round several times between samples. */
	bool is_ordered;
	bool is_strict;	     /* nearly all do */
	int direction;	     /* 1 or -1 where most steps go one way; else 0 */
	double typical_step; /* bytes, either way: the median */
	double typical_gap_ns;
	bool is_dense;	    /* many of its samples follow each other directly */
	VEC(int64_t) steps; /* between the samples that are closest in time */
	uint64_t span;	    /* from the least address to the greatest, in one thread */
};

/* Sorts the footprints. `course` starts zeroed. */
MUST_CHECK struct error *course_find(footprint_list *footprints, struct course *course);
void course_clear(struct course *course);

/*
 * The stride of a loop whose code does not tell it, a multiple of `unit`; 0 if none shows. In a
 * walk down the columns of a matrix, each step is any number of rows, and about the same few
 * columns.
 */
int64_t course_stride(const struct course *course, int64_t unit);
/* The same where nothing says that there is one, so that the drift has to be plain. */
int64_t course_unexpected_stride(const struct course *course, int64_t unit);
/*
 * Whether the samples drift across the columns of rows of that length. Those of a loop that is
 * blocked, or works on many small matrices, go to and fro.
 */
bool course_drifts(const struct course *course, int64_t stride);
