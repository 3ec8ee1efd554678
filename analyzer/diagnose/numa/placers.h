#pragma once

#include "analyzer/query/report.h"

/*
 * Makes numa_placers: for each object in each recording, the node, thread and code that first
 * touched most of it. It ignores the report's filter, since who placed an object does not depend on
 * who is looked at.
 */
MUST_CHECK struct error *placers_find(struct report *report);
