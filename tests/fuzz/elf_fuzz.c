/* The input is an ELF file, of which every table is read. */
#include "base/elf/elf_file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(elf_file_close) struct elf_file *file = NULL;
	error_free(elf_file_from_bytes(data, size, &file));
	size_t count = 0;
	const struct elf_segment *segments = file ? elf_file_segments(file, &count) : NULL;
	for (size_t i = 0; i < count; i++) {
		uint64_t address = segments[i].address + segments[i].file_size / 2, start, end,
			 word;
		elf_file_text_bias(file, segments[i].offset, &word);
		elf_file_read_word(file, address, &word);
		if (elf_file_function_range(file, address, &start, &end) &&
		    (address < start || address >= end))
			abort();
	}
	return 0;
}
