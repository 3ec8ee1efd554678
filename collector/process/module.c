#include "collector/process/module.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/number.h"
#include "base/text.h"
#include "collector/preload/protocol.h"
#include "collector/process/space.sql.h"

void modules_init(struct modules *modules, struct writer *writer, const struct inspector *inspector,
		  struct module_finder finder)
{
	*modules = (struct modules){
		.writer = writer,
		.inspector = inspector,
		.finder = finder,
		.paths = MAP_OF_STRINGS(struct module_path),
		.all = MAP_OF_STRINGS(struct module),
	};
}

void modules_clear(struct modules *modules)
{
	MAP_FOREACH(struct module, module, &modules->all) {
		elf_file_close(module->elf);
		page_history_clear(&module->history);
	}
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
	bool seen = module->is_original && fstat(elf_file_fd(module->elf), &status) == 0;
	int64_t mtime_ns = clock_ns_of(status.st_mtim);
	return writer_put(modules->writer, sql_store_module, DB_INT(module->id),
			  DB_INT(WRITER_RECORDING_ID), DB_TEXT(module->path->text),
			  DB_TEXT(known_build_id(module)), DB_ID(status.st_ino),
			  DB_INT_IF(seen, status.st_size), DB_INT_IF(seen, mtime_ns));
}

/* The kernel appends " (deleted)" to a name, but so can a user. */
static size_t path_length(const struct inspector *inspector, const struct mapped_file *file,
			  pid_t tid)
{
	static const char deleted[] = " (deleted)";
	size_t length = strlen(file->name);
	if (!text_ends_with(file->name, deleted) ||
	    (tid && inspector->name_is_path && inspector->name_is_path(file, tid)))
		return length;
	return length - strlen(deleted);
}

static struct error *add(struct modules *modules, const struct mapped_file *file, pid_t tid,
			 const char *key, struct module **module)
{
	AUTO_FREE char *text = strndup(file->name, path_length(modules->inspector, file, tid));
	TRY_ALLOC(text);
	struct module_path *path;
	TRY(modules_intern(modules, text, &path));
	TRY_ALLOC(*module = map_insert(&modules->all, key, NULL));
	(*module)->path = path;
	(*module)->is_tracker = module_is_tracker(text);
	(*module)->is_memfd = text_starts_with(text, "/memfd:");
	(*module)->inode = file->inode;
	snprintf((*module)->build_id, sizeof((*module)->build_id), "%s", file->build_id);
	return NULL;
}

/* False if there is no inspector to try it. */
static bool try_original(const struct modules *modules, struct module *module,
			 const struct mapped_file *file, pid_t tid)
{
	if (!modules->inspector->open_file)
		return false;
	module->elf = modules->inspector->open_file(file, tid);
	module->is_original = module->elf != NULL;
	module->open_tried = true;
	return true;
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
	const struct mapped_file file = { .name = map->name,
					  .build_id = build_id,
					  .inode = map->inode,
					  .start = map->start,
					  .size = map->size };
	struct module *module = map_find(&modules->all, key);
	if (!module)
		TRY(add(modules, &file, tid, key, &module));
	*out = module;
	module->mapped_ns = 0;
	if (module->elf || !(map->prot & PROT_EXEC) || modules->opened >= modules->most_opened)
		return NULL;
	try_original(modules, module, &file, tid);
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

struct error *modules_list_open(const struct modules *modules, open_modules *list)
{
	MAP_FOREACH(struct module, module, &modules->all)
		if (module->id && module->elf)
			TRY_ALLOC(vec_push(list, (struct open_module){ module->id,
								       elf_file_fd(module->elf) }));
	return NULL;
}

bool modules_close_idle(struct modules *modules, uint64_t since_ns, uint64_t now_ns)
{
	const size_t worth_closing = 16;
	size_t idle = 0;
	MAP_FOREACH(struct module, module, &modules->all) {
		if (module->elf && !module->mapped_ns)
			module->mapped_ns = now_ns;
		idle += module->elf && module->mapped_ns < since_ns;
	}
	if (idle < worth_closing)
		return false;
	MAP_FOREACH(struct module, module, &modules->all) {
		if (!module->elf || module->mapped_ns >= since_ns)
			continue;
		if (elf_file_build_id(module->elf))
			snprintf(module->build_id, sizeof(module->build_id), "%s",
				 elf_file_build_id(module->elf));
		elf_file_close(TAKE(module->elf));
		module->open_tried = module->is_original = module->last_text.is_known = false;
		module->mapped_ns = 0;
	}
	modules->opened -= MIN(idle, modules->opened);
	return true;
}

struct elf_file *module_open_elf(int fd, const char *build_id)
{
	AUTO(elf_file_close) struct elf_file *elf = NULL;
	if (fd >= 0)
		error_free(elf_file_open(fd, &elf));
	return elf && (!*build_id || text_equal(elf_file_build_id(elf), build_id)) ? TAKE(elf)
										   : NULL;
}

static void open_late(const struct modules *modules, struct module *module, pid_t pid)
{
	const struct module_finder *finder = &modules->finder;
	const struct mapped_file file = { .name = module->path->text,
					  .build_id = known_build_id(module),
					  .inode = module->inode };
	/* Only a build id can prove that a copy is the same. */
	if (!try_original(modules, module, &file, pid) && finder->find && *file.build_id)
		module->elf = module_open_elf(
			finder->find(finder->context, file.name, file.build_id), file.build_id);
	module->open_tried = true;
}

struct elf_file *module_elf(struct modules *modules, struct module *module, pid_t pid)
{
	if (!module->open_tried)
		open_late(modules, module, MAX(pid, 0));
	return module->elf;
}

bool module_is_tracker(const char *path)
{
	return text_starts_with(text_basename(path), TRACKER_LIBRARY);
}

bool module_is_loader(const struct module *module)
{
	return text_starts_with(text_basename(module->path->text), "ld-linux");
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
