/* The .debug_* sections of one ELF file: mapped, and decompressed when first asked for. */
#pragma once

#include <libelf.h>

#include "base/arena.h"
#include "base/cursor.h"
#include "base/vec.h"

struct debug_section {
	char name[32]; /* ".debug_info", also where the file says ".zdebug_info" */
	uint64_t size; /* once decompressed */
	Elf_Scn *stored;
	int compression;
	bool loaded;
	uint8_t *bytes;
};

struct debug_sections {
	struct arena *arena;
	uint8_t *image;
	size_t image_size;
	Elf *elf;
	VEC(struct debug_section) list;
};

/* Does not keep `fd`. A file that cannot be read has no sections. Takes 64-bit little-endian. */
void sections_open(struct debug_sections *sections, struct arena *arena, int fd);
void sections_close(struct debug_sections *sections);
/* How many bytes a file's DWARF has once it is unpacked. This reads only headers. */
uint64_t sections_measure(struct arena *arena, int fd);

/* By its name without ".dwo", or NULL. */
struct debug_section *sections_find(const struct debug_sections *sections, const char *name);
/* NULL if it is damaged. */
uint8_t *sections_load(struct debug_sections *sections, struct debug_section *section);
/* From an offset to the section's end; failed if it is not there. */
struct cursor sections_read(struct debug_sections *sections, const char *name, uint64_t offset);
