#include "collector/recover/code_reader.h"

#include <sys/uio.h>

#include "base/number.h"

enum {
	LARGEST_PIECE_BYTES = 1 << 20,
	MOST_PIECES = 8,
	WINDOW_REACH_BYTES = 4096,
};

size_t code_read_process(const struct code_place *place, uint64_t address, void *buffer,
			 size_t size)
{
	struct iovec here = { buffer, size }, there = { (void *)(uintptr_t)address, size };
	ssize_t got = place->tid > 0 ? process_vm_readv(place->tid, &here, 1, &there, 1, 0) : 0;
	return got > 0 ? (size_t)got : 0;
}

size_t code_read(const struct code_place *place, uint64_t address, void *buffer, size_t size)
{
	if (place->elf)
		return elf_file_read(place->elf, address, buffer, size);
	if (address < place->start || address >= place->end)
		return 0;
	return code_read_process(place, address, buffer, MIN(size, place->end - address));
}

static struct error *add_piece(const struct code_place *place, uint64_t start, uint64_t end,
			       uint64_t boundary, struct x86_function *function)
{
	if (end <= start || end - start > LARGEST_PIECE_BYTES)
		return NULL;
	uint8_t *bytes = malloc(end - start);
	TRY_ALLOC(bytes);
	return x86_function_add(function, start, bytes, code_read(place, start, bytes, end - start),
				boundary);
}

/* The next range that the first piece jumps into and that may jump back: not a tail call's. */
static bool find_distant_part(struct elf_file *elf, const struct x86_function *function,
			      uint64_t *after, uint64_t *start, uint64_t *end)
{
	VEC_FOREACH(jump, &function->jumps) {
		struct x86_instruction instruction;
		if (jump->target <= *after || x86_function_piece(function, jump->target) ||
		    x86_function_piece(function, jump->source) != function->pieces.items ||
		    !x86_function_decode(function, jump->source, &instruction) ||
		    !elf_file_function_range(elf, jump->target, start, end) ||
		    (instruction.flow == X86_FLOW_JUMP && jump->target == *start))
			continue;
		*after = jump->target;
		return true;
	}
	return false;
}

struct error *code_load_function(struct elf_file *elf, uint64_t start, uint64_t end,
				 struct x86_function *function)
{
	const struct code_place place = { .elf = elf };
	uint64_t after = 0;
	do
		TRY(add_piece(&place, start, end, 0, function));
	while (function->pieces.count < MOST_PIECES &&
	       find_distant_part(elf, function, &after, &start, &end));
	return NULL;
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
	return add_piece(place, address - before, address + WINDOW_REACH_BYTES, address, function);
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
