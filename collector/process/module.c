#include "collector/process/module.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "collector/process/proc/module_file.h"
#include "collector/process/space.sql.h"

/* Beyond this many, a file is opened only when a sample needs it. */
enum {
	MOST_OPENED_AHEAD = 512
};

void modules_init(struct modules *modules)
{
	modules->paths = MAP_OF_STRINGS(struct module_path);
	modules->all = MAP_OF_STRINGS(struct module);
}

void modules_clear(struct modules *modules)
{
	MAP_FOREACH(struct module, module, &modules->all)
		elf_file_close(module->elf);
	map_clear(&modules->all);
	map_clear(&modules->paths);
}

struct error *modules_intern(struct modules *modules, const char *text, struct module_path **path)
{
	TRY_ALLOC(*path = map_insert(&modules->paths, text, NULL));
	return NULL;
}

static const char *known_build_id(const struct module *module)
{
	if (module->elf && elf_file_build_id(module->elf))
		return elf_file_build_id(module->elf);
	return *module->build_id ? module->build_id : module->path->build_id;
}

static struct error *store(struct modules *modules, const struct module *module)
{
	struct stat status = { .st_ino = module->inode };
	bool seen = modules->live && module->elf && fstat(elf_file_fd(module->elf), &status) == 0;
	uint64_t mtime_ns =
		(uint64_t)status.st_mtim.tv_sec * NS_PER_SECOND + (uint64_t)status.st_mtim.tv_nsec;
	return writer_put(modules->writer, sql_store_module, DB_INT(module->id),
			  DB_INT(WRITER_RECORDING_ID), DB_TEXT(module->path->text),
			  DB_TEXT(known_build_id(module)), DB_ID(status.st_ino),
			  DB_INT_IF(seen, status.st_size), DB_INT_IF(seen, mtime_ns));
}

static struct error *add(struct modules *modules, const struct mmap_record *map, pid_t tid,
			 const char *key, struct module **module)
{
	AUTO_FREE char *text =
		strndup(map->name, module_file_path_length(map, modules->live ? tid : 0));
	TRY_ALLOC(text);
	struct module_path *path;
	TRY(modules_intern(modules, text, &path));
	TRY_ALLOC(*module = map_insert(&modules->all, key, NULL));
	(*module)->path = path;
	(*module)->inode = map->inode;
	text_hex((*module)->build_id, map->build_id, map->build_id_size);
	return NULL;
}

struct error *modules_find(struct modules *modules, const struct mmap_record *map, pid_t tid,
			   struct module **out)
{
	char build_id[BUILD_ID_TEXT_BYTES];
	text_hex(build_id, map->build_id, map->build_id_size);
	/* A 32-bit process has another vdso under the same name. */
	bool narrow_vdso = map->start <= UINT32_MAX && text_equal(map->name, "[vdso]");
	AUTO_FREE char *key = text_format("%s %" PRIx64 " %" PRIx64 " %d %s", build_id, map->device,
					  map->inode, narrow_vdso, map->name);
	TRY_ALLOC(key);
	struct module *module = map_find(&modules->all, key);
	if (!module)
		TRY(add(modules, map, tid, key, &module));
	*out = module;
	if (!modules->live || module->elf || !(map->prot & PROT_EXEC) ||
	    modules->opened >= MOST_OPENED_AHEAD)
		return NULL;
	module->open_tried = true;
	module->elf = module_file_open(map, tid);
	modules->opened += module->elf != NULL;
	return module->elf && module->id ? store(modules, module) : NULL;
}

struct error *modules_set_build_id(struct modules *modules, const char *text, const char *build_id)
{
	struct module_path *path;
	TRY(modules_intern(modules, text, &path));
	snprintf(path->build_id, sizeof(path->build_id), "%s", build_id);
	if (modules->stored)
		MAP_FOREACH(struct module, module, &modules->all)
			if (module->path == path && module->id)
				TRY(store(modules, module));
	return NULL;
}

static struct elf_file *open_late(struct modules *modules, const struct module *module)
{
	const char *path = module->path->text, *build_id = known_build_id(module);
	struct mmap_record by_inode = { .name = path, .inode = module->inode };
	if (modules->live)
		return *build_id ? module_file_with_build_id(file_open_regular(path), build_id)
				 : module_file_open(&by_inode, 0);
	if (!modules->find || !*build_id)
		return NULL;
	return module_file_with_build_id(modules->find(modules->context, path, build_id), build_id);
}

struct elf_file *module_elf(struct modules *modules, struct module *module)
{
	if (!module->open_tried)
		module->elf = open_late(modules, module);
	module->open_tried = true;
	return module->elf;
}

struct error *module_id(struct modules *modules, struct module *module, uint32_t *id)
{
	if (module && !module->id) {
		module->id = ++modules->stored;
		TRY(store(modules, module));
	}
	*id = module ? module->id : 0;
	return NULL;
}
