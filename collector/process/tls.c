#include "collector/process/tls.h"

#include <gelf.h>

#include "base/number.h"
#include "collector/process/image.h"

enum {
	VECTOR_ENTRY_BYTES = 16,
};

static void search_relocations(Elf *elf, Elf_Scn *section, const GElf_Shdr *header,
			       struct tls_slots *slots)
{
	Elf_Data *relocations = elf_getdata(section, NULL);
	Elf_Data *symbols = elf_getdata(elf_getscn(elf, header->sh_link), NULL);
	GElf_Rela entry;
	for (int i = 0; gelf_getrela(relocations, i, &entry); i++) {
		uint64_t type = GELF_R_TYPE(entry.r_info);
		int index = (int)GELF_R_SYM(entry.r_info);
		GElf_Sym symbol = { 0 };
		if ((type != R_X86_64_TPOFF64 && type != R_X86_64_DTPMOD64) ||
		    (index &&
		     (!gelf_getsym(symbols, index, &symbol) || symbol.st_shndx == SHN_UNDEF)))
			continue;
		/* One without a symbol is best: another file could define the symbol too. */
		if (type == R_X86_64_DTPMOD64 && (!slots->id_slot || !index))
			slots->id_slot = entry.r_offset;
		if (type == R_X86_64_TPOFF64 && (!slots->offset_slot || !index)) {
			slots->offset_slot = entry.r_offset;
			slots->offset_addend = symbol.st_value + (uint64_t)entry.r_addend;
		}
	}
}

/* The loader leaves a library's offset from fs, or its index in the thread's vector, in its GOT. */
static const struct tls_slots *find_slots(struct module *module)
{
	Elf *elf = elf_file_handle(module->elf);
	GElf_Shdr header;
	if (!module->tls.searched)
		for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
			if (gelf_getshdr(section, &header) && header.sh_type == SHT_RELA)
				search_relocations(elf, section, &header, &module->tls);
	module->tls.searched = true;
	return &module->tls;
}

static uint64_t read_word(const struct inspector *inspector, pid_t tid, uint64_t address)
{
	uint64_t word;
	size_t got = tid ? inspector->read_memory(tid, address, &word, sizeof(word)) : 0;
	return got == sizeof(word) ? word : 0;
}

static uint64_t library_block(const struct inspector *inspector, const struct tls_slots *slots,
			      uint64_t bias, pid_t tid, uint64_t thread_pointer)
{
	int64_t offset = slots->offset_slot
				 ? (int64_t)read_word(inspector, tid, bias + slots->offset_slot)
				 : 0;
	if (offset < 0 && offset > INT32_MIN)
		return thread_pointer + (uint64_t)offset - slots->offset_addend;
	uint64_t index = slots->id_slot ? read_word(inspector, tid, bias + slots->id_slot) : 0;
	uint64_t vector =
		read_word(inspector, tid, thread_pointer + offsetof(struct control_block, vector));
	if (!index || !vector || index > read_word(inspector, tid, vector - VECTOR_ENTRY_BYTES))
		return 0;
	uint64_t block = read_word(inspector, tid, vector + index * VECTOR_ENTRY_BYTES);
	return block == UINT64_MAX ? 0 : block; /* not allocated yet */
}

uint64_t tls_block(struct space *space, struct mapping *code, pid_t tid, uint64_t thread_pointer,
		   uint64_t *size)
{
	image_identify(space, code);
	uint64_t bias;
	struct elf_file *elf = image_elf(space, &code->image, &bias);
	const struct elf_segment *tls = elf && elf_file_is_x86_64(elf) ? elf_file_tls(elf) : NULL;
	if (!tls || !tls->memory_size)
		return 0;
	*size = tls->memory_size;
	if (code->module != space->program)
		return library_block(space->all->inspector, find_slots(code->module), bias, tid,
				     thread_pointer);
	/* The ABI puts the program's block right below the control block. */
	uint64_t padding = -(tls->address + tls->memory_size) & (MAX(tls->alignment, 1) - 1);
	return thread_pointer - tls->memory_size - padding;
}
