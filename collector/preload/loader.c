#include "collector/preload/loader.h"

#include "collector/preload/loaded_symbols.h"

/* glibc's struct dl_find_object, which older headers lack. */
struct found_object {
	uint64_t flags;
	uintptr_t start, end;
	const struct link_map *map;
	const uint8_t *eh_frame_hdr;
	uint64_t reserved[7];
};

struct loader_search {
	uintptr_t address;
	struct loaded_object *object;
};

struct loader loader = { .generation = 1 };
static int (*find_object)(uintptr_t address, struct found_object *found);

void loader_start(void)
{
	find_object = symbols_find_next("_dl_find_object");
	/* The loader's own: the program may hold a copy that is never updated. */
	loader.debug = symbols_find_next("_r_debug");
}

static int examine_object(struct dl_phdr_info *info, size_t size, void *context)
{
	(void)size;
	struct loader_search *search = context;
	struct loaded_object object = { .start = UINTPTR_MAX };
	for (int i = 0; i < info->dlpi_phnum; i++) {
		const Elf64_Phdr *header = &info->dlpi_phdr[i];
		uintptr_t start = info->dlpi_addr + header->p_vaddr;
		if (header->p_type == PT_GNU_EH_FRAME)
			object.eh_frame_hdr = (const uint8_t *)start;
		if (header->p_type != PT_LOAD)
			continue;
		if (start < object.start)
			object.start = start;
		object.end = start + header->p_memsz;
	}
	if (!object.end || !loader_object_holds(&object, search->address))
		return 0;
	*search->object = object;
	return 1;
}

bool loader_find_object(uintptr_t address, struct loaded_object *object)
{
	if (!find_object)
		return dl_iterate_phdr(examine_object, &(struct loader_search){ address, object });
	struct found_object found;
	if (find_object(address, &found) != 0)
		return false;
	*object = (struct loaded_object){ found.start, found.end, found.eh_frame_hdr };
	return true;
}
