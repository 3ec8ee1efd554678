/* perf's --sort, which says how to group samples. Here a view does that. */
#pragma once

#include "analyzer/present/view.h"

/*
 * Finds the view that shows all the keys, or checks *view if that is set already. If there is none,
 * the error gives a query that groups by them. Keys that only rank rows leave *view alone.
 */
MUST_CHECK struct error *sort_keys_choose_view(const char *keys, const struct view **view);
