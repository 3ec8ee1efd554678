/*
 * One ELF file, through libelf. Addresses are the file's own (link-time) addresses. Tables load on
 * first use; a damaged one reads as empty, and so does whatever had not been read by the time the
 * file was rewritten. Nothing is mapped. Whatever is returned lives as long as the file.
 */
#pragma once

#include <libelf.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/cleanup.h"
#include "base/error.h"

struct cfi_entry;
struct elf_file;

struct elf_segment {
	uint64_t address, memory_size, offset, file_size, alignment;
	bool executable, writable;
};

enum elf_symbol_kind {
	ELF_FUNCTION,
	ELF_VARIABLE,
	ELF_THREAD_LOCAL, /* its address is an offset into the file's TLS block */
};

struct elf_symbol {
	const char *name; /* not demangled, without its version; a PLT stub is "name@plt" */
	uint64_t address, size;
	enum elf_symbol_kind kind;
	bool local;
};

/* Takes `fd`, also on failure. A file that is not ELF fails with the code ENOEXEC. */
MUST_CHECK struct error *elf_file_open(int fd, struct elf_file **file);
/* From a copy of an image in memory, such as the vdso. */
MUST_CHECK struct error *elf_file_from_bytes(const void *bytes, size_t size,
					     struct elf_file **file);
void elf_file_close(struct elf_file *file);
DEFINE_AUTO(struct elf_file, elf_file_close);

int elf_file_fd(const struct elf_file *file); /* -1 for an image in memory */
Elf *elf_file_handle(const struct elf_file *file);
bool elf_file_is_x86_64(const struct elf_file *file);
bool elf_file_is_linked_by_gold(const struct elf_file *file);
/* Lower-case hex, or NULL. */
const char *elf_file_build_id(const struct elf_file *file);

/* The PT_LOAD segments, by address. */
const struct elf_segment *elf_file_segments(const struct elf_file *file, size_t *count);
/* PT_TLS, or NULL. */
const struct elf_segment *elf_file_tls(const struct elf_file *file);
/*
 * What to add to a file offset to get its address, for the executable segment that a mapping
 * starting at `offset`, or an instruction at `offset`, belongs to. False if there is none.
 */
bool elf_file_text_bias(const struct elf_file *file, uint64_t offset, uint64_t *bias);
/* Copies the stored bytes at `address`, at most to the end of its segment. Returns how many. */
size_t elf_file_read(const struct elf_file *file, uint64_t address, void *buffer, size_t size);
/* Eight bytes of an x86-64 file; if they are a pointer into the file, as its address there. */
bool elf_file_read_word(struct elf_file *file, uint64_t address, uint64_t *word);

/*
 * From .symtab, .dynsym and the PLT. The innermost symbol whose extent holds `address`, or NULL.
 * Of aliases, the one that a programmer would have written: malloc, not __libc_malloc.
 */
const struct elf_symbol *elf_file_symbol_at(struct elf_file *file, enum elf_symbol_kind kind,
					    uint64_t address);
/* The function around `address` under all of its names, the best one last. */
const struct elf_symbol *elf_file_aliases_at(struct elf_file *file, uint64_t address,
					     size_t *count);
/* All defined symbols of a kind, by address, aliases included. */
const struct elf_symbol *elf_file_symbols(struct elf_file *file, enum elf_symbol_kind kind,
					  size_t *count);
/* A run of those that includes the nearest start or end of any on each side of `address`. */
const struct elf_symbol *elf_file_symbols_near(struct elf_file *file, enum elf_symbol_kind kind,
					       uint64_t address, size_t *count);
/* The function around `address`, by symbols or .eh_frame, so stripped files work too. */
bool elf_file_function_range(struct elf_file *file, uint64_t address, uint64_t *start,
			     uint64_t *end);
/* The call frame information of the function around `address`; see cfi.h. */
bool elf_file_frame_entry(struct elf_file *file, uint64_t address, struct cfi_entry *entry);
