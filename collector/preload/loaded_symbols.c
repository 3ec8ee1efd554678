#include "collector/preload/loaded_symbols.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/mman.h>

#include "collector/preload/system.h"

/* Weak, so that the library needs nothing but libc. */
#pragma weak _r_debug

enum {
	VERSION_HIDDEN = 0x8000
};

struct tables {
	const Elf64_Sym *symbols;
	const char *names;
	const Elf64_Half *versions;
	const uint32_t *gnu_hash, *sysv_hash;
};

struct link_map *symbols_first_object(void)
{
	return _r_debug.r_map;
}

struct link_map *symbols_own_object(void)
{
	struct link_map *object = symbols_first_object();
	while (object->l_ld != _DYNAMIC)
		object = object->l_next;
	return object;
}

static const void *find_table(const struct link_map *object, Elf64_Sxword tag)
{
	for (const Elf64_Dyn *entry = object->l_ld; entry && entry->d_tag != DT_NULL; entry++) {
		if (entry->d_tag != tag)
			continue;
		/* The loader relocates these entries, except where they are read-only. */
		Elf64_Addr address = entry->d_un.d_ptr;
		return (const void *)(address < object->l_addr ? address + object->l_addr
							       : address);
	}
	return NULL;
}

static bool defines(const struct tables *tables, uint32_t index, const char *name)
{
	const Elf64_Sym *symbol = &tables->symbols[index];
	if (symbol->st_shndx == SHN_UNDEF ||
	    (tables->versions && (tables->versions[index] & VERSION_HIDDEN)))
		return false;
	const char *other = tables->names + symbol->st_name;
	for (; *name && *name == *other; name++)
		other++;
	return *name == *other;
}

static uint32_t search_gnu(const struct tables *tables, const char *name)
{
	uint32_t hash = 5381;
	for (const char *letter = name; *letter; letter++)
		hash = hash * 33 + (uint8_t)*letter;
	const uint32_t *header = tables->gnu_hash;
	uint32_t bucket_count = header[0], first_hashed = header[1], filter_words = header[2];
	const uint32_t *buckets = header + 4 + 2 * filter_words, *chain = buckets + bucket_count;
	uint32_t index = bucket_count ? buckets[hash % bucket_count] : STN_UNDEF;
	while (index != STN_UNDEF && !defines(tables, index, name))
		index = chain[index - first_hashed] & 1 ? STN_UNDEF : index + 1;
	return index;
}

/* The old kind of table is rare enough to be read from end to end. */
static uint32_t search_sysv(const struct tables *tables, const char *name)
{
	for (uint32_t index = 1; index < tables->sysv_hash[1]; index++)
		if (defines(tables, index, name))
			return index;
	return STN_UNDEF;
}

static const Elf64_Sym *find_symbol(const struct link_map *object, const char *name)
{
	struct tables tables = {
		find_table(object, DT_SYMTAB), find_table(object, DT_STRTAB),
		find_table(object, DT_VERSYM), find_table(object, DT_GNU_HASH),
		find_table(object, DT_HASH),
	};
	if (!tables.symbols || !tables.names || !(tables.gnu_hash || tables.sysv_hash))
		return NULL;
	uint32_t index = tables.gnu_hash ? search_gnu(&tables, name) : search_sysv(&tables, name);
	return index == STN_UNDEF ? NULL : &tables.symbols[index];
}

void *symbols_find_in(const struct link_map *object, const char *name)
{
	const Elf64_Sym *symbol = find_symbol(object, name);
	if (!symbol)
		return NULL;
	Elf64_Addr address = object->l_addr + symbol->st_value;
	if (ELF64_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC)
		return ((void *(*)(void))address)();
	return (void *)address;
}

struct link_map *symbols_definer(struct link_map *object, const char *name)
{
	while (object && !symbols_find_in(object, name))
		object = object->l_next;
	return object;
}

void *symbols_find_from(struct link_map *object, const char *name)
{
	object = symbols_definer(object, name);
	return object ? symbols_find_in(object, name) : NULL;
}

void *symbols_find_next(const char *name)
{
	return symbols_find_from(symbols_own_object()->l_next, name);
}

/* The table is in the first segment, which -z separate-code keeps free of code. */
static bool table_is_apart_from_code(const struct link_map *object)
{
	const Elf64_Ehdr *file = (const Elf64_Ehdr *)object->l_addr;
	if (!file) /* prelinked: its header is elsewhere */
		return false;
	const Elf64_Phdr *segment = (const Elf64_Phdr *)(object->l_addr + file->e_phoff);
	while (segment->p_type != PT_LOAD)
		segment++;
	return segment->p_flags == PF_R;
}

/* Its page stays writable, as another thread may be doing the same. */
static void set_value(const struct link_map *object, const Elf64_Sym *symbol, Elf64_Addr value)
{
	Elf64_Addr *place = (Elf64_Addr *)&symbol->st_value;
	long page = (long)place & -PAGE_BYTES;
	if (table_is_apart_from_code(object) &&
	    system_call(SYS_mprotect, page, PAGE_BYTES, PROT_READ | PROT_WRITE, 0) == 0)
		*place = value;
}

void symbols_withdraw(const char *name)
{
	const struct link_map *own = symbols_own_object();
	set_value(own, find_symbol(own, name), 0);
}

void symbols_redirect(const struct link_map *object, const char *name, const void *expected)
{
	const Elf64_Sym *symbol = find_symbol(object, name);
	if (symbol && object->l_addr + symbol->st_value == (Elf64_Addr)expected)
		set_value(object, symbol,
			  (Elf64_Addr)symbols_find_in(symbols_own_object(), name) - object->l_addr);
}
