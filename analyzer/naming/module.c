#include "analyzer/naming/module.h"

#include <sys/utsname.h>

#include "analyzer/naming/locate.h"
#include "analyzer/naming/module.sql.h"
#include "base/number.h"
#include "base/text.h"
#include "base/vec.h"

/* A module with less than this share of the samples is not worth a note. */
static const double NOTEWORTHY_SHARE = 0.02;

struct error *modules_load(struct naming *naming)
{
	struct utsname host = { 0 };
	uname(&host);
	AUTO_ROWS struct db_rows rows = { 0 };
	TRY(db_query(naming->db, &rows, sql_modules));
	while (db_next(&rows)) {
		struct module read = {
			.id = db_int(&rows, 0),
			.path = arena_text(&naming->arena, db_text(&rows, 1) ?: ""),
			.build_id = arena_text(&naming->arena, db_text(&rows, 2)),
			.inode = db_int(&rows, 3),
			.size = db_int(&rows, 4),
			.mtime_ns = db_int(&rows, 5),
			.recorded_at = db_int(&rows, 6),
			.recorded_here = text_equal(db_text(&rows, 7), host.nodename),
			.share = db_real(&rows, 8),
		};
		struct module *module = map_insert(&naming->modules, &read.id, NULL);
		TRY_ALLOC(module);
		*module = read;
	}
	return db_rows_error(&rows);
}

const char *module_identity(struct naming *naming, const struct module *module)
{
	if (module->build_id)
		return module->build_id;
	return arena_format(&naming->arena, "%s:%lld:%lld", module->path, (long long)module->size,
			    (long long)(module->mtime_ns ?: module->inode));
}

struct binary *module_binary(struct naming *naming, struct module *module)
{
	if (!module || module->sought)
		return module ? module->binary : NULL;
	module->sought = true;
	const char *identity = module_identity(naming, module);
	if (!identity || (module->binary = map_find(&naming->binaries, identity)))
		return module->binary;

	AUTO(elf_file_close) struct elf_file *elf = locate_binary(naming, module);
	if (elf && (module->binary = naming_insert(naming, &naming->binaries, identity, NULL)))
		module->binary->elf = TAKE(elf);
	return module->binary;
}

const struct elf_symbol *binary_symbol_at(struct binary *binary, enum elf_symbol_kind kind,
					  uint64_t address)
{
	return elf_file_symbol_at(binary->elf, kind, address);
}

void binary_close(struct binary *binary)
{
	elf_file_close(binary->elf);
}

static int compare_shares(const void *left, const void *right)
{
	const struct module *const *a = left, *const *b = right;
	return COMPARE((*b)->share, (*a)->share) ?: COMPARE((*a)->id, (*b)->id);
}

struct error *modules_store_notes(struct naming *naming)
{
	AUTO_VEC VEC(struct module *) modules = { 0 };
	MAP_FOREACH(struct module, module, &naming->modules)
		if (module->differs || module->share >= NOTEWORTHY_SHARE)
			TRY_ALLOC(vec_push(&modules, module));
	vec_sort(&modules, compare_shares);
	VEC_FOREACH(module, &modules)
		if ((*module)->problem)
			TRY(db_run(naming->db, sql_add_note, DB_INT((*module)->id),
				   DB_TEXT((*module)->problem)));
	return NULL;
}
