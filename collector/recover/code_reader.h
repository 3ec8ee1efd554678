/*
 * Reading the code around a sample, from its file or else from the live process. Addresses here
 * and in the rest of this folder are the file's own; without a file they are run-time addresses.
 */
#pragma once

#include "base/arch/function.h"
#include "collector/recover/decoder.h"

static inline uint64_t code_bias(const struct code_place *place)
{
	return place->elf ? place->bias : 0;
}

/* Returns how many bytes it copied. From a process it reads only the executable mapping. */
size_t code_read(const struct code_place *place, uint64_t address, void *buffer, size_t size);

/* Any run-time address, as it is now rather than at the time of the sample. */
size_t code_read_process(const struct code_place *place, uint64_t address, void *buffer,
			 size_t size);

/*
 * Where no function is known: the code for some way on both sides of the instruction at `address`.
 * Decoding from a wrong byte falls into step within a few instructions.
 */
MUST_CHECK struct error *code_load_window(const struct code_place *place, uint64_t address,
					  struct x86_function *function);

/* Remembers recent reads of a file, such as those of jump tables. Starts zeroed. */
struct word_cache {
	struct cached_word {
		const struct elf_file *elf;
		uint64_t address, word;
		bool exists;
	} slots[4096];
};

/* Eight bytes; a pointer among them is an address in the sense above. False if unreadable. */
bool code_read_word(const struct code_place *place, struct word_cache *cache, uint64_t address,
		    uint64_t *word);
