/* lld leaves a position-independent file's pointers zero: only their relocations have them. */
#include "base/elf/internal.h"

/* Linkers put the relative relocations first, by address, for the loader's sake. */
static uint64_t relative_target(const struct elf_file *file, uint64_t address)
{
	GElf_Shdr header;
	Elf_Data *data = elf_getdata(elf_file_section(file, ".rela.dyn", &header), NULL);
	size_t low = 0, high = data ? data->d_size / sizeof(Elf64_Rela) : 0;
	GElf_Rela relocation;
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		if (!gelf_getrela(data, (int)middle, &relocation))
			break;
		if (GELF_R_TYPE(relocation.r_info) != R_X86_64_RELATIVE ||
		    relocation.r_offset > address)
			high = middle;
		else if (relocation.r_offset < address)
			low = middle + 1;
		else
			return (uint64_t)relocation.r_addend;
	}
	return 0;
}

bool elf_file_read_word(struct elf_file *file, uint64_t address, uint64_t *word)
{
	if (elf_file_read(file, address, word, sizeof(*word)) != sizeof(*word))
		return false;
	if (!*word)
		*word = relative_target(file, address);
	return true;
}
