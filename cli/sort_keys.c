#include "cli/sort_keys.h"

#include <stdio.h>

#include "base/number.h"
#include "base/text.h"

/* Every view ranks its rows so. */
#define RANKING_KEYS "overhead share sample samples period"

static const struct sort_key {
	const char *names;
	const char *column; /* of the SQL view `samples` */
	const char *views;  /* those that show it */
} sort_keys[] = {
	{ "sym symbol function", "function", "code latency" },
	{ "srcline line", "file, line", "code latency" },
	{ "srcfile file", "file", "code" },
	{ "dso module", "module", "" },
	{ "symbol_daddr dso_daddr object variable", "object", "objects code latency" },
	{ "type", "type", "fields" },
	{ "typeoff symoff_daddr field", "type, field", "fields" },
	{ "mem level", "level", "latency" },
	{ "local_weight weight latency", "weight", "latency" },
	{ "snoop", "hitm", "" },
	{ "tlb", "tlb_miss", "latency" },
	{ "locked", "locked", "latency" },
	{ "op", "op", "code" },
	{ "pid tgid process", "pid", "processes threads" },
	{ "comm", "comm", "processes threads" },
	{ "tid thread", "tid", "threads" },
	{ "cpu", "cpu", "" },
	{ "node", "mem_node", "numa" },
	{ "time", "elapsed_ns / 100000000", "timeline" },
	{ "dcacheline cacheline", "cacheline", "" },
	{ "daddr addr", "addr", "" },
	{ "phys_daddr", "phys_addr", "" },
	{ "data_page_size", "page_size", "" },
};

/* Where several views show the keys, the one that is most about them comes first. */
static const char *const preferred_views[] = { "objects",   "code",    "fields",   "latency",
					       "processes", "threads", "timeline", "numa" };

/* A set of rows of sort_keys. */
static struct error *read_keys(const char *list, uint64_t *keys)
{
	for (const char *at = list + strspn(list, "+, "); *at; at += strspn(at, ", ")) {
		size_t length = strcspn(at, ", "), i = 0;
		while (i < COUNT_OF(sort_keys) && !text_lists(sort_keys[i].names, at, length))
			i++;
		if (i < COUNT_OF(sort_keys))
			*keys |= 1ULL << i;
		else if (!text_lists(RANKING_KEYS, at, length))
			return error_new(
				"--sort takes keys such as sym, srcline, symbol_daddr, type,"
				" mem, pid and tid, not '%.*s'; rows are ranked by share, and"
				" 'loadstone sql' can order them otherwise",
				(int)length, at);
		at += length;
	}
	return NULL;
}

static bool shows_keys(const struct view *view, uint64_t keys)
{
	for (size_t i = 0; i < COUNT_OF(sort_keys); i++)
		if (keys >> i & 1 &&
		    !text_lists(sort_keys[i].views, view->name, strlen(view->name)))
			return false;
	return true;
}

static struct error *suggest_query(const char *list, uint64_t keys)
{
	char columns[512] = ""; /* room for all of them */
	for (size_t i = 0, used = 0; i < COUNT_OF(sort_keys); i++)
		if (keys >> i & 1)
			used += (size_t)snprintf(columns + used, sizeof(columns) - used, "%s%s",
						 used ? ", " : "", sort_keys[i].column);
	return error_new("no view of 'loadstone report' groups by %s; use loadstone sql"
			 " 'SELECT count(*), %s FROM samples GROUP BY %s ORDER BY 1 DESC'",
			 list, columns, columns);
}

struct error *sort_keys_choose_view(const char *keys, const struct view **view)
{
	uint64_t set = 0;
	TRY(read_keys(keys, &set));
	if (!set || (*view && shows_keys(*view, set)))
		return NULL;
	for (size_t i = 0; i < COUNT_OF(preferred_views); i++) {
		const struct view *fitting = view_find(preferred_views[i]);
		if (!fitting || !shows_keys(fitting, set))
			continue;
		if (*view)
			return error_new("--sort %s is 'loadstone report %s', not '%s'", keys,
					 fitting->name, (*view)->name);
		*view = fitting;
		return NULL;
	}
	return suggest_query(keys, set);
}
