/* The files that a capture names, and the binaries on this machine that are proven to be them. */
#pragma once

#include "analyzer/names/dwarf/debug_info.h"
#include "analyzer/names/naming.h"
#include "base/elf/elf_file.h"

/* One build of one ELF file. The recordings of a merged capture share it. */
struct binary {
	const char *identity;
	struct elf_file *elf;
	struct elf_file *debug_elf; /* its separate debug file, or NULL */
	struct debug_info *debug;   /* or NULL */
	uint64_t debug_bytes;	    /* unpacked; 0 until it has been found */
	bool debug_skipped;	    /* see debug_worth.h */
	struct map folds, calls;    /* what fold.c and callers.c have worked out */
};

/* What recognises a copy of a file that has no build id. */
struct file_sum {
	int64_t size, checksum;
};

struct named_module {
	int64_t id;
	const char *path, *build_id;
	int64_t inode, size, mtime_ns; /* 0 if unknown */
	struct file_sum sum;	       /* its size is 0 if unknown */
	const char *image;	       /* in hex, if the capture holds the whole of it */
	bool is_present;	       /* in this capture, and not only in an earlier one */
	bool is_binary;		       /* its code or variables were seen: it is no mapped data */
	int64_t recorded_at;	       /* seconds since 1970; 0 if unknown */
	bool recorded_here;	       /* on a host of this name */
	double samples, share;	       /* in its code or in its data, and that of its recording's */

	bool sought;
	struct binary *binary;
	const char *problem; /* why there is no binary, or what is unsure about it */
	bool differs;	     /* another build stands at its path */
	bool was_downloaded;
	const char *root; /* the folder inside --symfs that had it, if that holds several roots */
	double folded_share; /* the part of `share` that is in folded code */
	const char *hottest_fold;
};

MUST_CHECK struct error *modules_load(struct naming *naming);
/* Writes name_notes: what stood between the modules that matter and their names. */
MUST_CHECK struct error *modules_store_notes(struct naming *naming);

/* The paths of the binaries that pass `test`, if given, the most sampled first; or NULL. */
const char *modules_list(struct naming *naming, size_t most,
			 bool (*test)(struct naming *, const struct named_module *));

/* Whether downloads must make up for all that the recording host had, not just what is hot. */
static inline bool module_is_remote(const struct named_module *module)
{
	return !module->recorded_here || module->was_downloaded;
}

/* Looks for it on first use. NULL if there is none that can be trusted, or no module. */
struct binary *module_binary(struct naming *naming, struct named_module *module);
/* A type by its name, with or without "struct", from the most sampled module that has one. */
struct type *modules_find_type(struct naming *naming, const char *name);
/* Equal for one build of one file, in any capture. */
const char *module_identity(struct naming *naming, const struct named_module *module);

const struct elf_symbol *binary_symbol_at(struct binary *binary, enum elf_symbol_kind kind,
					  uint64_t address);
void binary_close(struct binary *binary);
