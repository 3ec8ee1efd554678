/* The files that processes map. Those with code are kept open, so deleting them loses nothing. */
#pragma once

#include <limits.h>

#include "collector/pages/page_history.h"
#include "collector/process/inspector.h"
#include "collector/store/writer.h"

enum {
	BUILD_ID_TEXT_BYTES = 2 * 64 + 1
};

/* Modules of one name share this, so its address compares paths. */
struct module_path {
	const char *text;
	char build_id[BUILD_ID_TEXT_BYTES]; /* from a perf.data header; may be empty */
};

/* How a library's code finds its thread-local block; see tls.c. */
struct tls_slots {
	bool searched;
	uint64_t offset_slot, offset_addend, id_slot; /* ELF addresses; 0 if there is none */
};

struct module {
	const char *key;
	struct module_path *path;
	char build_id[BUILD_ID_TEXT_BYTES]; /* may be empty */
	uint64_t inode;			    /* 0 if unknown */
	uint32_t id;			    /* 0 until something refers to it */
	struct elf_file *elf;		    /* only ever the build that was mapped */
	bool open_tried, is_tracker, is_memfd;
	bool is_original; /* `elf` is no copy, so its size and time are those of the mapped file */
	uint64_t mapped_ns; /* when a live process was last seen to map it; 0 for just now */
	struct {
		bool is_known;
		uint64_t offset, bias;
	} last_text; /* what elf_file_text_bias last said, since each sample asks */
	struct tls_slots tls;
	struct page_history history; /* by offset, of the pages that processes have in common */
};

struct kallsyms_source {
	char path[PATH_MAX]; /* which need not exist */
	bool is_same_build;
};

/* Where an import looks for a local copy of a module, so that its code can be decoded. */
struct module_finder {
	/* An open file that may have this build id, or -1. May be NULL. */
	int (*find)(void *context, const char *path, const char *build_id);
	/* The places where the kernel's symbols may be, best first; false after the last. May be
	 * NULL. */
	bool (*find_kallsyms)(void *context, const char *build_id, unsigned index,
			      struct kallsyms_source *source);
	void *context;
};

struct modules {
	struct writer *writer;
	const struct inspector *inspector;
	struct module_finder finder;
	struct map paths, all;
	uint32_t stored;
	/* Each costs a descriptor. Beyond the most, a file is opened when a sample needs it. */
	size_t opened, most_opened;
};

struct open_module {
	uint32_t id;
	int fd; /* stays the module's */
};

typedef VEC(struct open_module) open_modules;

void modules_init(struct modules *modules, struct writer *writer, const struct inspector *inspector,
		  struct module_finder finder);
void modules_clear(struct modules *modules);

/* The module that a mapping of a file, or of the vdso, refers to. `tid` is a thread that has it. */
MUST_CHECK struct error *modules_find(struct modules *modules, const struct mmap_record *map,
				      pid_t tid, struct module **module);
/* A copy of `text` that lives as long as the modules. */
MUST_CHECK struct error *modules_intern(struct modules *modules, const char *text,
					struct module_path **path);
MUST_CHECK struct error *modules_set_build_id(struct modules *modules, const char *path,
					      const char *build_id);
/* Appends the stored modules whose files are open. */
MUST_CHECK struct error *modules_list_open(const struct modules *modules, open_modules *list);
/*
 * Closes the files whose `mapped_ns` is before `since_ns`, once there are many. True if it did, and
 * then whatever remembers an elf_file by its address must forget it.
 */
bool modules_close_idle(struct modules *modules, uint64_t since_ns, uint64_t now_ns);

/* Whether the path is that of the heap tracker. */
bool module_is_tracker(const char *path);
/* Whether it is the dynamic loader. */
bool module_is_loader(const struct module *module);

/* Takes `fd`, which may be -1. NULL unless it is ELF and has the build id, if that is not "". */
struct elf_file *module_open_elf(int fd, const char *build_id);
/* NULL if the file cannot be had, or is not ELF. `pid` maps it, and may have a root of its own. */
struct elf_file *module_elf(struct modules *modules, struct module *module, pid_t pid);
/* Stores the module if this is its first use. NULL gives 0. */
MUST_CHECK struct error *module_id(struct modules *modules, struct module *module, uint32_t *id);
