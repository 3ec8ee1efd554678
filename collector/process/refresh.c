#include "collector/process/refresh.h"

#include "base/number.h"
#include "collector/process/image.h"
#include "collector/process/text_copy.h"

static enum upcoming_change change_of(const struct space *space, const struct refresh *refresh,
				      const struct mapping *part)
{
	return upcoming_change(&space->all->upcoming, space->pid, refresh->sample_ns, part->start,
			       part->end);
}

static bool agree(const struct mapping *known, const struct mapping *seen)
{
	if (!known->module || !seen->module)
		return !known->module && !seen->module;
	/* Paths change by renaming, and records with a build id have no inode. */
	bool same_file = known->module->path == seen->module->path || !known->module->inode ||
			 known->module->inode == seen->module->inode;
	return same_file && known->base == seen->base;
}

/* A new mapping of a file has a record, unless mremap made it from one that we know. */
static bool could_be_unreported(const struct space *space, const struct refresh *refresh,
				const struct mapping *seen)
{
	if (!seen->module || refresh->records_lost || space->unreported)
		return true;
	VEC_FOREACH(known, &space->maps.current)
		if ((*known)->module && (*known)->module->path == seen->module->path)
			return true;
	return false;
}

static struct error *fill(struct space *space, const struct refresh *refresh, struct mapping part)
{
	if (!could_be_unreported(space, refresh, &part) ||
	    change_of(space, refresh, &part) != UPCOMING_NOTHING)
		return NULL;
	if (part.kind == MAPPING_ANON) {
		part.base = part.start;
		part.size = part.end - part.start;
		TRY(image_claim_bss(space, &part));
	}
	return mapping_set_add(&space->maps, space->all->catalog, &part);
}

static struct error *replace(struct space *space, const struct refresh *refresh,
			     struct mapping part)
{
	if (change_of(space, refresh, &part) != UPCOMING_NOTHING)
		return NULL;
	TRY(mapping_set_remove(&space->maps, space->all->catalog, part.start, part.end,
			       refresh->sample_ns));
	part.born_ns = refresh->read_ns;
	return mapping_set_add(&space->maps, space->all->catalog, &part);
}

static struct error *apply_line(struct space *space, const struct refresh *refresh,
				const struct mmap_record *line)
{
	struct mapping seen;
	TRY(space_describe(space, line, refresh->tid, refresh->sample_ns, &seen));
	for (struct mapping part = seen; part.start < seen.end; part.start = part.end) {
		size_t index = mapping_set_index(&space->maps, part.start);
		const struct mapping *known =
			index < space->maps.current.count ? space->maps.current.items[index] : NULL;
		if (!known || known->start > part.start) {
			part.end = known ? MIN(known->start, seen.end) : seen.end;
			TRY(fill(space, refresh, part));
			continue;
		}
		part.end = MIN(known->end, seen.end);
		if (known->died_ns <= refresh->sample_ns)
			TRY(fill(space, refresh, part));
		else if (!agree(known, &seen) && !text_copy_stands_for(space, &part, known))
			TRY(replace(space, refresh, part));
	}
	return NULL;
}

/* What /proc lacks was unmapped by the time it was read. */
static void expire_missing(struct space *space, const struct refresh *refresh)
{
	const struct mmap_record *line = refresh->maps->lines.items;
	const struct mmap_record *end = line + refresh->maps->lines.count;
	VEC_FOREACH(each, &space->maps.current) {
		struct mapping *known = *each;
		while (line < end && line->start + line->size <= known->start)
			line++;
		if (line == end || line->start >= known->end)
			mapping_set_expire(&space->maps, known, refresh->read_ns);
	}
}

struct error *refresh_apply(struct space *space, const struct refresh *refresh)
{
	if (!refresh->maps->lines.count)
		return NULL;
	VEC_FOREACH(line, &refresh->maps->lines)
		TRY(apply_line(space, refresh, line));
	expire_missing(space, refresh);
	return NULL;
}
