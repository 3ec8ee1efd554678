/*
 * The state of one analysis. What cannot be named is NULL, and so is what could not be allocated:
 * the arena remembers the difference, and the analysis fails at its end if memory ran out.
 */
#pragma once

#include "analyzer/names/analysis.h"
#include "analyzer/names/types/layout.h"
#include "base/arena.h"

struct recording {
	int64_t id;
	int64_t slice_ns;
};

struct naming {
	struct db *db;
	const struct analysis_options *options;
	struct arena arena;
	/* What is read from binaries. Like modules, binaries, layouts and classes, it can serve the
	 * next analysis too, so nothing in it may point into `arena`. */
	struct arena lasting;
	/* By their ids in the capture. */
	struct map recordings, modules, instructions, origins;
	/* By identity. */
	struct map binaries, objects;
	struct layouts layouts;
	struct map classes;	 /* see class_home.h */
	struct map described;	 /* paths; see debug_worth_recall */
	struct map parts;	 /* see origin_parts.h */
	struct memory_use *uses; /* see uses.h */
	size_t use_count;
	struct map readings; /* see loops/kept_readings.h */
	bool is_one_of_many; /* see analysis_run_next */
	double samples;	     /* of all recordings, without first touches */
};

void naming_start(struct naming *naming, struct db *db, const struct analysis_options *options);
/* Readies one that has run for another capture, whose modules have the same ids. */
void naming_restart(struct naming *naming, struct db *db, const struct analysis_options *options);
/* Fills the empty tables of names.sql. `recordings` is filled in, and each has its rollups. */
MUST_CHECK struct error *naming_run(struct naming *naming);
void naming_clear(struct naming *naming);

static inline bool naming_ran_short(const struct naming *naming)
{
	return naming->arena.failed || naming->lasting.failed;
}

/* Whether so many samples that lack a name are worth a note on the reason. */
static inline bool naming_merits_note(const struct naming *naming, double samples)
{
	return samples >= 20 && samples >= 0.1 * naming->samples;
}

/* The id of an object, a layout or a field, or NULL for none. */
#define ID_OF(thing) DB_INT_IF(thing, (thing)->id)

/* map_insert, with failure noted in the arena. */
static inline void *naming_insert(struct naming *naming, struct map *map, const void *key,
				  bool *added)
{
	void *entry = key ? map_insert(map, key, added) : NULL;
	arena_check(&naming->arena, entry);
	return entry;
}

/* The entry for the id in a column; NULL for NULL. */
static inline void *naming_find(const struct map *map, const struct db_rows *rows,
				const char *column)
{
	int64_t id = db_int(rows, column);
	return map_find(map, &id);
}
