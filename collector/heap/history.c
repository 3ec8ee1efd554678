#include "collector/heap/history.h"

static struct ended_block *search_cell(struct history *history, uint32_t process, uint64_t cell,
				       uint64_t address, uint64_t time, struct ended_block *best)
{
	uint64_t number = *history_bucket(history, process, cell);
	while (number && history->count - number < HISTORY_LENGTH) {
		struct ended_block *entry = &history->ring[number % HISTORY_LENGTH];
		if (entry->died <= time)
			break;
		if (entry->process == process && block_holds(&entry->block, address) &&
		    entry->block.born <= time && (!best || entry->block.born > best->block.born))
			best = entry;
		number = entry->previous;
	}
	return best;
}

struct ended_block *history_find(struct history *history, uint32_t process, uint64_t address,
				 uint64_t time)
{
	struct ended_block *best = NULL;
	for (unsigned level = 0; history->count && level < BLOCK_LEVELS; level++) {
		uint64_t cell = block_cell(address, level);
		best = search_cell(history, process, cell, address, time, best);
		best = search_cell(history, process, cell - BLOCK_LEVELS, address, time, best);
	}
	return best;
}
