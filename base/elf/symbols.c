/* The symbol tables, merged and sorted for lookup by address. */
#include <errno.h>

#include "base/elf/internal.h"
#include "base/number.h"
#include "base/shortage.h"

const char *elf_symbols_keep_name(struct elf_file *file, char *name)
{
	if (name && vec_push(&file->made_names, name))
		return name;
	free(name);
	return NULL;
}

void elf_symbols_clear(struct elf_file *file)
{
	for (int kind = 0; kind < SYMBOL_KINDS; kind++) {
		vec_free(&file->tables[kind].symbols);
		free(TAKE(file->tables[kind].reach));
	}
	VEC_FOREACH(name, &file->made_names)
		free(*name);
	vec_free(&file->made_names);
}

/* False for what names no memory: imports, constants, sections, the linker's markers. */
static bool classify(const struct elf_file *file, const GElf_Sym *symbol,
		     enum elf_symbol_kind *kind)
{
	GElf_Shdr section = { .sh_flags = SHF_ALLOC };
	if (symbol->st_shndx != SHN_XINDEX &&
	    (symbol->st_shndx == SHN_UNDEF || symbol->st_shndx >= SHN_LORESERVE ||
	     !gelf_getshdr(elf_getscn(file->elf, symbol->st_shndx), &section)))
		return false;
	if (!(section.sh_flags & SHF_ALLOC) || symbol->st_size > UINT64_MAX - symbol->st_value)
		return false;
	switch (GELF_ST_TYPE(symbol->st_info)) {
	case STT_FUNC:
	case STT_GNU_IFUNC:
		*kind = ELF_FUNCTION;
		return true;
	case STT_OBJECT:
		*kind = ELF_VARIABLE;
		return true;
	case STT_TLS:
		*kind = ELF_THREAD_LOCAL;
		return true;
	case STT_NOTYPE: /* assembly that gave .size but no .type */
		*kind = section.sh_flags & SHF_EXECINSTR ? ELF_FUNCTION : ELF_VARIABLE;
		return symbol->st_size;
	default:
		return false;
	}
}

static bool add_symbol(struct elf_file *file, const GElf_Sym *stored, const char *name)
{
	struct elf_symbol symbol = {
		.name = name,
		.address = stored->st_value,
		.size = stored->st_size,
		.local = GELF_ST_BIND(stored->st_info) == STB_LOCAL,
	};
	if (!name || !*name || !classify(file, stored, &symbol.kind))
		return true;
	const char *version = strchr(name + 1, '@');
	if (version &&
	    !(symbol.name = elf_symbols_keep_name(file, strndup(name, (size_t)(version - name)))))
		return false;
	return vec_push(&file->tables[symbol.kind].symbols, symbol);
}

static bool add_sections(struct elf_file *file)
{
	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
		GElf_Shdr header;
		if (!gelf_getshdr(section, &header) ||
		    (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM))
			continue;
		Elf_Data *data = elf_getdata(section, NULL);
		GElf_Sym symbol;
		for (int i = 0; gelf_getsym(data, i, &symbol); i++)
			if (!add_symbol(file, &symbol,
					elf_strptr(file->elf, header.sh_link, symbol.st_name)))
				return false;
	}
	return true;
}

/* Positive if `a` is the better name for what both name. */
static int compare_aliases(const struct elf_symbol *a, const struct elf_symbol *b)
{
	int order = COMPARE(strspn(b->name, "_"), strspn(a->name, "_"));
	if (!order)
		order = COMPARE(b->local, a->local);
	if (!order)
		order = COMPARE(strlen(b->name), strlen(a->name));
	return order ? order : strcmp(b->name, a->name);
}

static int compare_symbols(const void *left, const void *right)
{
	const struct elf_symbol *a = left, *b = right;
	if (a->address != b->address)
		return COMPARE(a->address, b->address);
	return a->size != b->size ? COMPARE(b->size, a->size) : compare_aliases(a, b);
}

/* Sorts, and drops the second copy of what both .symtab and .dynsym list. Those are not local. */
static bool index_table(struct symbol_table *table)
{
	if (!table->symbols.count)
		return true;
	if (!(table->reach = calloc(table->symbols.count, sizeof(*table->reach))))
		return false;
	vec_sort(&table->symbols, compare_symbols);
	size_t kept = 0;
	uint64_t reach = 0;
	VEC_FOREACH(symbol, &table->symbols) {
		if (kept && !symbol->local &&
		    !compare_symbols(symbol, &table->symbols.items[kept - 1]))
			continue;
		reach = MAX(reach, symbol->address + symbol->size);
		table->reach[kept] = reach;
		table->symbols.items[kept++] = *symbol;
	}
	table->symbols.count = kept;
	return true;
}

static const struct symbol_table *table_of(struct elf_file *file, enum elf_symbol_kind kind)
{
	if (!file->symbols_loaded) {
		file->symbols_loaded = true;
		bool whole = add_sections(file) && elf_plt_add_stubs(file);
		for (int each = 0; whole && each < SYMBOL_KINDS; each++)
			whole = index_table(&file->tables[each]);
		if (!whole)
			shortage_note(ENOMEM);
		if (!whole || !elf_file_is_intact(file))
			elf_symbols_clear(file);
	}
	return &file->tables[kind];
}

/* How many symbols start at or before `address`. */
static size_t count_up_to(const struct symbol_table *table, uint64_t address)
{
	size_t low = 0, high = table->symbols.count;
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		if (table->symbols.items[middle].address <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

const struct elf_symbol *elf_file_symbol_at(struct elf_file *file, enum elf_symbol_kind kind,
					    uint64_t address)
{
	const struct symbol_table *table = table_of(file, kind);
	size_t count = count_up_to(table, address);
	for (size_t i = count; i-- > 0 && table->reach[i] > address;) {
		const struct elf_symbol *symbol = &table->symbols.items[i];
		if (address - symbol->address < symbol->size)
			return symbol;
	}

	/* Assembly often leaves out .size; its unwind entry then tells how far it goes. */
	const struct elf_symbol *last = count ? &table->symbols.items[count - 1] : NULL;
	if (kind != ELF_FUNCTION || !last || last->size)
		return NULL;
	const struct frame_range *frame = elf_frames_find(file, address);
	return last->address == (frame ? frame->start : address) ? last : NULL;
}

const struct elf_symbol *elf_file_aliases_at(struct elf_file *file, uint64_t address, size_t *count)
{
	const struct elf_symbol *best = elf_file_symbol_at(file, ELF_FUNCTION, address),
				*first = best;
	const struct elf_symbol *all = file->tables[ELF_FUNCTION].symbols.items;
	while (first && first > all && first[-1].address == best->address &&
	       first[-1].size == best->size)
		first--;
	*count = best ? (size_t)(best + 1 - first) : 0;
	return first;
}

const struct elf_symbol *elf_file_symbols(struct elf_file *file, enum elf_symbol_kind kind,
					  size_t *count)
{
	const struct symbol_table *table = table_of(file, kind);
	*count = table->symbols.count;
	return table->symbols.items;
}

const struct elf_symbol *elf_file_symbols_near(struct elf_file *file, enum elf_symbol_kind kind,
					       uint64_t address, size_t *count)
{
	const struct symbol_table *table = table_of(file, kind);
	const struct elf_symbol *all = table->symbols.items;
	size_t first = count_up_to(table, address), end = first;
	while (end < table->symbols.count && !all[end++].size)
		;
	while (first && !all[--first].size)
		;
	/* An earlier symbol may reach over that one's start. */
	for (size_t nearest = first; first && table->reach[first - 1] > all[nearest].address;)
		first--;
	*count = end - first;
	return *count ? all + first : NULL;
}

bool elf_file_function_range(struct elf_file *file, uint64_t address, uint64_t *start,
			     uint64_t *end)
{
	const struct elf_symbol *symbol = elf_file_symbol_at(file, ELF_FUNCTION, address);
	if (symbol && symbol->size) {
		*start = symbol->address;
		*end = symbol->address + symbol->size;
		return true;
	}
	const struct frame_range *frame = elf_frames_find(file, address);
	if (frame) {
		*start = frame->start;
		*end = frame->end;
	}
	return frame;
}
