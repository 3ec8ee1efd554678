#include "collector/process/mapping.h"

#include <assert.h>
#include <sys/mman.h>

#include "base/number.h"

enum {
	MOST_ENDED = 16384, /* in one set; a late sample searches them one by one */
	LARGEST_GUARD = 1 << 20,
};

size_t mapping_set_index(const struct mapping_set *set, uint64_t address)
{
	size_t low = 0, high = set->current.count;
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		if (set->current.items[middle]->end <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static bool holds(const struct mapping *mapping, uint64_t address)
{
	return address - mapping->start < mapping->end - mapping->start;
}

static struct mapping *current_at(struct mapping_set *set, uint64_t address)
{
	for (size_t i = 0; i < COUNT_OF(set->last_found); i++) {
		size_t index = set->last_found[i];
		if (index < set->current.count && holds(set->current.items[index], address))
			return set->current.items[index];
	}
	size_t index = mapping_set_index(set, address);
	if (index == set->current.count || !holds(set->current.items[index], address))
		return NULL;
	set->last_found[1] = set->last_found[0];
	set->last_found[0] = index;
	return set->current.items[index];
}

struct mapping *mapping_set_find(struct mapping_set *set, uint64_t address, uint64_t time_ns)
{
	struct mapping *found = current_at(set, address);
	if (found && found->born_ns <= time_ns)
		return time_ns < found->died_ns ? found : NULL;
	if (time_ns >= set->last_end_ns)
		return NULL;
	found = NULL;
	VEC_FOREACH(each, &set->ended) {
		struct mapping *old = *each;
		if (holds(old, address) && old->born_ns <= time_ns && time_ns < old->died_ns &&
		    (!found || old->born_ns >= found->born_ns))
			found = old;
	}
	return found;
}

struct error *mapping_set_list_code(struct mapping_set *set)
{
	if (set->listed_changes == set->code_changes)
		return NULL;
	mapping_list_clear(&set->code);
	VEC_FOREACH(each, &set->current)
		if ((*each)->kind == MAPPING_FILE && ((*each)->prot & PROT_EXEC))
			TRY_ALLOC(mapping_list_insert(&set->code, set->code.count, *each));
	set->listed_changes = set->code_changes;
	return NULL;
}

bool mapping_set_has_guard(struct mapping_set *set, const struct mapping *mapping, uint64_t time_ns)
{
	const struct mapping *guard = mapping_set_find(set, mapping->start - 1, time_ns);
	return guard && guard->kind == MAPPING_ANON && !guard->prot &&
	       guard->end - guard->start <= LARGEST_GUARD;
}

/* For a mapping that has just been added or ended. */
static void note_change(struct mapping_set *set, const struct mapping *mapping)
{
	if (!(mapping->prot & PROT_EXEC))
		return;
	set->code_changes++;
	set->code_changed_ns =
		MAX(set->code_changed_ns,
		    mapping->died_ns == STILL_ALIVE ? mapping->born_ns : mapping->died_ns);
}

void mapping_set_expire(struct mapping_set *set, struct mapping *mapping, uint64_t time_ns)
{
	if (time_ns >= mapping->died_ns)
		return;
	mapping->died_ns = time_ns;
	note_change(set, mapping);
}

static struct mapping *copy_part(const struct mapping *mapping, uint64_t start, uint64_t end)
{
	struct mapping *part = malloc(sizeof(*part));
	if (part) {
		*part = *mapping;
		part->start = start;
		part->end = end;
	}
	return part;
}

static void forget_oldest(struct mapping_set *set, uint64_t now_ns)
{
	size_t count = set->ended.count >= MOST_ENDED ? MOST_ENDED / 4 : 0;
	while (count < set->ended.count && set->ended.items[count]->died_ns + HORIZON_NS < now_ns)
		count++;
	for (size_t i = 0; i < count; i++)
		free(set->ended.items[i]);
	vec_remove(&set->ended, 0, count);
}

static struct error *bury(struct mapping_set *set, const struct mapping *mapping, uint64_t start,
			  uint64_t end, uint64_t time_ns)
{
	/* Many at a time, so that the array seldom moves. */
	if (set->ended.count % 64 == 0)
		forget_oldest(set, time_ns);
	TRY_ALLOC(vec_reserve(&set->ended, set->ended.count + 1));
	struct mapping *part = copy_part(mapping, start, end);
	TRY_ALLOC(part);
	part->died_ns = MIN(part->died_ns, time_ns);
	note_change(set, part);
	set->last_end_ns = MAX(set->last_end_ns, part->died_ns);
	set->ended.items[set->ended.count++] = part;
	return NULL;
}

static struct error *insert_part(struct mapping_set *set, size_t index,
				 const struct mapping *mapping, uint64_t start, uint64_t end)
{
	struct mapping *part = copy_part(mapping, start, end);
	if (!part || !mapping_list_insert(&set->current, index, part)) {
		free(part);
		return &error_no_memory;
	}
	note_change(set, part);
	return NULL;
}

struct error *mapping_set_remove(struct mapping_set *set, struct catalog *catalog, uint64_t start,
				 uint64_t end, uint64_t time_ns)
{
	size_t index = mapping_set_index(set, start);
	while (start < end && index < set->current.count &&
	       set->current.items[index]->start < end) {
		struct mapping *old = set->current.items[index++];
		if (old->born_ns > time_ns)
			continue;
		TRY(bury(set, old, MAX(start, old->start), MIN(end, old->end), time_ns));
		if (old->start < start && old->end > end)
			TRY(insert_part(set, index, old, end, old->end));
		if (old->start < start) {
			old->end = start;
		} else if (old->end > end) {
			old->start = end;
		} else {
			uint32_t region_id = old->placement.region_id;
			free(old);
			mapping_list_remove(&set->current, --index);
			if (region_id)
				TRY(catalog_end_region(catalog, region_id, time_ns));
		}
	}
	return NULL;
}

struct error *mapping_set_add(struct mapping_set *set, struct catalog *catalog,
			      const struct mapping *mapping)
{
	const struct mapping new = *mapping; /* it may be one that is about to go */
	TRY(mapping_set_remove(set, catalog, new.start, new.end, new.born_ns));
	/* Whatever is left in the range is younger: this one's record came late. */
	for (uint64_t at = new.start; at < new.end;) {
		size_t index = mapping_set_index(set, at);
		const struct mapping *younger =
			index < set->current.count ? set->current.items[index] : NULL;
		bool covered = younger && younger->start <= at;
		uint64_t until = new.end;
		if (younger)
			until = MIN(until, covered ? younger->end : younger->start);
		TRY(covered ? bury(set, &new, at, until, younger->born_ns)
			    : insert_part(set, index, &new, at, until));
		at = until;
	}
	return NULL;
}

struct error *mapping_set_change(struct mapping_set *set, struct catalog *catalog,
				 const struct mapping *piece)
{
	struct mapping *below = current_at(set, piece->start - 1),
		       *old = current_at(set, piece->start);
	if (!below || below->end != piece->start || below->serial != piece->serial ||
	    below->prot != piece->prot || below->born_ns > piece->born_ns || !old ||
	    old->serial != piece->serial || old->end < piece->end || old->born_ns > piece->born_ns)
		return mapping_set_add(set, catalog, piece);
	TRY(mapping_set_remove(set, catalog, piece->start, piece->end, piece->born_ns));
	below->end = piece->end;
	note_change(set, piece);
	return NULL;
}

struct error *mapping_set_copy(struct mapping_set *set, const struct mapping_set *from,
			       uint64_t time_ns)
{
	assert(!set->current.count);
	VEC_FOREACH(each, &from->current) {
		struct mapping copy = **each;
		if (copy.born_ns > time_ns || copy.died_ns <= time_ns)
			continue;
		copy.born_ns = time_ns;
		copy.died_ns = STILL_ALIVE;
		copy.placement = (struct placement){ 0 };
		TRY(insert_part(set, set->current.count, &copy, copy.start, copy.end));
	}
	return NULL;
}

void mapping_set_clear(struct mapping_set *set)
{
	VEC_FOREACH(mapping, &set->current)
		free(*mapping);
	VEC_FOREACH(mapping, &set->ended)
		free(*mapping);
	mapping_list_clear(&set->current);
	mapping_list_clear(&set->code);
	vec_free(&set->ended);
	set->code_changes++;
}
