/* Tables of samples by the node of the CPU and the node of the memory. They read numa_facts. */
#pragma once

#include "analyzer/query/report.h"

/* The values are node_matrix.sql's. */
enum node_matrix_scope {
	MATRIX_OF_RUN,
	MATRIX_OF_OBJECTS,
	MATRIX_OF_THREADS,
};

MUST_CHECK struct error *node_matrix_add(struct report *report, enum node_matrix_scope scope,
					 struct document *document, struct table **table);
/* The column that tells recordings apart, shown only if there are several. */
struct column node_matrix_capture_column(const struct report *report);
