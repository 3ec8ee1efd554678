#include "collector/recover/code_reader.h"

#include "base/number.h"

enum {
	WINDOW_REACH_BYTES = 4096,
};

size_t code_read_process(const struct code_place *place, uint64_t address, void *buffer,
			 size_t size)
{
	return place->tid > 0 ? place->inspector->read_memory(place->tid, address, buffer, size)
			      : 0;
}

size_t code_read(const struct code_place *place, uint64_t address, void *buffer, size_t size)
{
	if (place->elf)
		return elf_file_read(place->elf, address, buffer, size);
	if (address < place->start || address >= place->end)
		return 0;
	size = MIN(size, place->end - address);
	if (!place->copy)
		return code_read_process(place, address, buffer, size);
	memcpy(buffer, place->copy + (address - place->start), size);
	return size;
}

static uint64_t lowest_readable(const struct code_place *place, uint64_t address)
{
	if (!place->elf)
		return place->start;
	size_t count;
	const struct elf_segment *segments = elf_file_segments(place->elf, &count);
	while (count && segments[count - 1].address > address)
		count--;
	return count ? segments[count - 1].address : address;
}

struct error *code_load_window(const struct code_place *place, uint64_t address,
			       struct x86_function *function)
{
	uint64_t before = MIN(address - lowest_readable(place, address), WINDOW_REACH_BYTES);
	uint64_t start = address - before;
	size_t size = before + WINDOW_REACH_BYTES;
	uint8_t *bytes = malloc(size);
	TRY_ALLOC(bytes);
	TRY(x86_function_add(function, start, bytes, code_read(place, start, bytes, size),
			     address));
	x86_function_index(function);
	return NULL;
}

bool code_read_word(const struct code_place *place, struct word_cache *cache, uint64_t address,
		    uint64_t *word)
{
	if (!place->elf)
		return code_read(place, address, word, sizeof(*word)) == sizeof(*word);
	struct cached_word *slot = &cache->slots[address / sizeof(*word) % COUNT_OF(cache->slots)];
	if (slot->elf != place->elf || slot->address != address) {
		*slot = (struct cached_word){ place->elf, address };
		slot->exists = elf_file_read_word(place->elf, address, &slot->word);
	}
	*word = slot->word;
	return slot->exists;
}
