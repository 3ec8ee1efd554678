#include "analyzer/names/loops/kept_readings.h"

enum {
	MOST_IDLE_ROUNDS = 8,
	MOST_GROWTH = 2, /* asking a reading adds formulas to it */
};

struct kept_reading {
	struct reading_place {
		const struct elf_file *elf;
		uint64_t start;
	} place;
	struct reading reading;
	size_t most_formulas; /* 0 if it is not to be used again */
	int idle_rounds;
};

struct error *kept_readings_get(struct map *kept, struct elf_file *elf, uint64_t start,
				uint64_t end, bool will_learn, struct reading **reading)
{
	if (!kept->entry_size)
		*kept = MAP_OF(struct kept_reading, place);
	struct kept_reading *entry = map_insert(kept, &(struct reading_place){ elf, start }, NULL);
	TRY_ALLOC(entry);
	*reading = &entry->reading;
	entry->idle_rounds = 0;
	const struct algebra *algebra = &entry->reading.algebra;
	if (!will_learn && algebra_formula_count(algebra) < entry->most_formulas) {
		SCOPE_FOREACH(step, *reading, NULL)
			step->samples = 0;
		return NULL;
	}
	reading_clear(*reading);
	**reading = (struct reading){ 0 };
	entry->most_formulas = 0;
	TRY(reading_make(*reading, elf, start, end));
	entry->most_formulas = will_learn ? 0 : MOST_GROWTH * algebra_formula_count(algebra) + 1;
	return NULL;
}

void kept_readings_sweep(struct map *kept)
{
	MAP_FOREACH(struct kept_reading, entry, kept) {
		if (entry->most_formulas && entry->idle_rounds++ < MOST_IDLE_ROUNDS)
			continue;
		reading_clear(&entry->reading);
		map_remove(kept, entry);
	}
}

void kept_readings_clear(struct map *kept)
{
	MAP_FOREACH(struct kept_reading, entry, kept)
		reading_clear(&entry->reading);
	map_clear(kept);
}
