/* What the files of this folder share. */
#pragma once

#include <gelf.h>
#include <sys/stat.h>

#include "base/elf/cfi.h"
#include "base/elf/elf_file.h"
#include "base/vec.h"

enum {
	SYMBOL_KINDS = ELF_THREAD_LOCAL + 1
};

struct symbol_table {
	VEC(struct elf_symbol) symbols; /* by address; among equals, the best choice last */
	uint64_t *reach;		/* reach[i]: the highest end among symbols 0..i */
};

struct frame_range {
	uint64_t start, end;
	size_t offset; /* of its entry in .eh_frame */
	bool is_signal_frame;
};

struct elf_file {
	Elf *elf;
	int fd;
	struct stat opened; /* the file as it was when its headers were read */
	char *image;	    /* instead of `fd` */
	size_t image_size;

	GElf_Ehdr header;
	char *build_id;
	VEC(struct elf_segment) segments;
	struct elf_segment tls, frame_header;
	bool has_tls;

	bool symbols_loaded, frames_loaded;
	struct symbol_table tables[SYMBOL_KINDS];
	VEC(char *) made_names;		/* the symbol names that are not in a string table */
	VEC(struct frame_range) frames; /* by address */
	struct cfi_section frame_section;
	uint8_t *frame_bytes; /* that it points to */
};

/* Whether the bytes on disk are still those that the headers describe. */
bool elf_file_is_intact(const struct elf_file *file);
/* How many bytes the file holds from `address` to the end of its segment. */
size_t elf_file_stored_size(const struct elf_file *file, uint64_t address);
/* The first section of that name that has bytes in the file, or NULL. */
Elf_Scn *elf_file_section(const struct elf_file *file, const char *name, GElf_Shdr *header);

/* The range that .eh_frame describes around `address`, or NULL. */
const struct frame_range *elf_frames_find(struct elf_file *file, uint64_t address);

/* Takes `name`, which may be NULL, and returns it for use while the file lives; else NULL. */
const char *elf_symbols_keep_name(struct elf_file *file, char *name);
void elf_symbols_clear(struct elf_file *file);
/* Appends a function symbol for each PLT stub. False when memory ran out. */
bool elf_plt_add_stubs(struct elf_file *file);
