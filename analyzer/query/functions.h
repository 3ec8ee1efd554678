/*
 * The SQL functions that report.h lists, those of aggregates.h, and
 *
 *   name_distance(type_name, wanted)   1 if equal, 2 but for "struct" or scopes, 3 for an instance
 *                                      of that template, 4 if it contains it; else NULL
 *   function_distance(name, wanted), function_stem(name)    see function_names.h
 */
#pragma once

#include "analyzer/query/report.h"

MUST_CHECK struct error *functions_register(struct report *report);
