/* Names x86-64 PLT stubs: each jumps through a GOT slot, and a relocation says whose that is. */
#include "base/cursor.h"
#include "base/elf/internal.h"
#include "base/map.h"
#include "base/number.h"
#include "base/text.h"

enum {
	USUAL_STUB_BYTES = 16
};

struct stub {
	uint64_t slot;
	uint64_t address, size;
};

static bool slot_of_stub(struct cursor code, uint64_t address, uint64_t *slot)
{
	const uint8_t *start = code.at;
	cursor_accept(&code, "\xf3\x0f\x1e\xfa"); /* endbr64 */
	cursor_accept(&code, "\xf2");		  /* bnd */
	if (!cursor_accept(&code, "\xff\x25"))	  /* jmp *disp32(%rip) */
		return false;
	int32_t displacement = (int32_t)cursor_u32(&code);
	*slot = address + (uint64_t)(code.at - start) + (uint64_t)displacement;
	return !code.failed;
}

static bool find_stubs(const struct elf_file *file, const char *section_name, struct map *stubs)
{
	GElf_Shdr header;
	Elf_Data *data = elf_getdata(elf_file_section(file, section_name, &header), NULL);
	if (!data || !data->d_buf || data->d_size > UINT64_MAX - header.sh_addr)
		return true;
	uint64_t size = header.sh_entsize == 8 ? 8 : USUAL_STUB_BYTES, slot;
	struct cursor code = cursor_over(data->d_buf, data->d_size);
	for (uint64_t address = header.sh_addr; cursor_left(&code) >= size; address += size) {
		if (!slot_of_stub(cursor_slice(&code, size), address, &slot))
			continue;
		struct stub *stub = map_insert(stubs, &slot, NULL);
		if (!stub)
			return false;
		*stub = (struct stub){ slot, address, size };
	}
	return true;
}

static const char *target_name(const struct elf_file *file, const GElf_Shdr *relocations,
			       const GElf_Rela *relocation)
{
	/* A call to the file's own ifunc names no symbol, only the resolver's address. */
	if (GELF_R_TYPE(relocation->r_info) == R_X86_64_IRELATIVE) {
		const char *name = NULL;
		VEC_FOREACH(function, &file->tables[ELF_FUNCTION].symbols)
			if (function->address == (uint64_t)relocation->r_addend &&
			    (!name || strlen(function->name) < strlen(name)))
				name = function->name;
		return name;
	}
	Elf_Scn *symbols = elf_getscn(file->elf, relocations->sh_link);
	GElf_Shdr header;
	GElf_Sym symbol;
	if (!gelf_getshdr(symbols, &header) ||
	    !gelf_getsym(elf_getdata(symbols, NULL), (int)GELF_R_SYM(relocation->r_info), &symbol))
		return NULL;
	return elf_strptr(file->elf, header.sh_link, symbol.st_name);
}

static bool name_stubs(struct elf_file *file, const char *section_name, struct map *stubs)
{
	GElf_Shdr header;
	if (!map_count(stubs))
		return true;
	Elf_Data *data = elf_getdata(elf_file_section(file, section_name, &header), NULL);
	GElf_Rela relocation;
	for (int i = 0; gelf_getrela(data, i, &relocation); i++) {
		struct stub *stub = map_find(stubs, &relocation.r_offset);
		const char *target = stub ? target_name(file, &header, &relocation) : NULL;
		if (!target || !*target)
			continue;
		const char *name = elf_symbols_keep_name(file, text_format("%s@plt", target));
		struct elf_symbol symbol = { name, stub->address, stub->size, ELF_FUNCTION, true };
		if (!name || !vec_push(&file->tables[ELF_FUNCTION].symbols, symbol))
			return false;
		map_remove(stubs, stub);
	}
	return true;
}

bool elf_plt_add_stubs(struct elf_file *file)
{
	if (!elf_file_is_x86_64(file))
		return true;
	CLEANUP(map_clear) struct map stubs = MAP_OF(struct stub, slot);
	return find_stubs(file, ".plt", &stubs) && find_stubs(file, ".plt.sec", &stubs) &&
	       find_stubs(file, ".plt.got", &stubs) && name_stubs(file, ".rela.plt", &stubs) &&
	       name_stubs(file, ".rela.dyn", &stubs);
}
