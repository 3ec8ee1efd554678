/*
 * The SQL functions that report.h lists, and these:
 *
 *   name_distance(type_name, wanted)   1 if equal, 2 but for "struct" or scopes, 3 for an instance
 *                                      of that template, 4 if it contains it; else NULL
 *   common_stride(offset)              aggregate: what divides the distance between any two
 */
#pragma once

#include "analyzer/report/report.h"

MUST_CHECK struct error *functions_register(struct report *report);
