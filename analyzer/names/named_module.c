#include "analyzer/names/named_module.h"

#include <sys/utsname.h>

#include "analyzer/names/callers.h"
#include "analyzer/names/class_home.h"
#include "analyzer/names/debug_worth.h"
#include "analyzer/names/find_binary.h"
#include "analyzer/names/fold.h"
#include "analyzer/names/named_module.sql.h"
#include "analyzer/names/wrapper.h"
#include "base/number.h"
#include "base/progress.h"
#include "base/text.h"
#include "base/vec.h"

/* A module with less than this share of the samples is not worth a note. */
static const double NOTEWORTHY_SHARE = 0.02;

struct module_key {
	const char *path;
};

static void open_debug_info(struct naming *naming, const struct named_module *module)
{
	struct binary *binary = module->binary;
	binary->debug_skipped = !debug_is_worth_reading(naming, module);
	if (naming->options->symbols_only)
		return;
	struct search search = { &naming->lasting,
				 module->root ?: naming->options->symfs,
				 module->path,
				 .may_download = !binary->debug_skipped || module_is_remote(module),
				 .find_class = class_home_find,
				 .context = naming,
				 .is_system = wrapper_is_system_module(module) };
	progress_detail("reading %s", text_basename(module->path));
	elf_file_close(TAKE(binary->debug_elf));
	map_clear(&binary->folds);
	binary->debug_elf = search_debug_file(&search, binary->elf);
	struct elf_file *file = binary->debug_elf ?: binary->elf;
	binary->debug_bytes = sections_measure(&naming->lasting, elf_file_fd(file));
	binary->debug_skipped = !debug_is_worth_reading(naming, module);
	if (!binary->debug_skipped)
		binary->debug = debug_info_open(&search, file);
}

struct error *modules_load(struct naming *naming)
{
	struct utsname host = { 0 };
	uname(&host);
	/* Those of an earlier analysis may have no part in this one. */
	MAP_FOREACH(struct named_module, module, &naming->modules) {
		module->samples = module->share = module->folded_share = 0;
		module->hottest_fold = NULL;
		module->is_present = module->is_binary = false;
	}
	AUTO_ROWS struct db_rows rows = { 0 };
	TRY(db_query(naming->db, &rows, sql_modules));
	while (db_next(&rows)) {
		struct named_module read = {
			.id = db_int(&rows, "id"),
			.path = arena_text(&naming->lasting, db_text(&rows, "path") ?: ""),
			.build_id = arena_text(&naming->lasting, db_text(&rows, "build_id")),
			.inode = db_int(&rows, "inode"),
			.size = db_int(&rows, "size"),
			.mtime_ns = db_int(&rows, "mtime_ns"),
			.sum = { db_is_null(&rows, "checksum") ? 0 : db_int(&rows, "summed_size"),
				 db_int(&rows, "checksum") },
			.image = arena_text(&naming->lasting, db_text(&rows, "image")),
			.is_binary = db_int(&rows, "is_binary"),
			.recorded_at = db_int(&rows, "started_at"),
			.recorded_here = text_equal(db_text(&rows, "host"), host.nodename),
			.share = db_real(&rows, "share"),
			.samples = db_real(&rows, "samples"),
		};
		struct named_module *module = map_insert(&naming->modules, &read.id, NULL);
		TRY_ALLOC(module);
		/* One that an earlier analysis has looked for keeps what that found. */
		if (!module->sought)
			*module = read;
		module->samples = read.samples;
		module->share = read.share;
		module->is_binary = read.is_binary;
		module->is_present = true;
		if (module->binary && module->binary->debug_skipped &&
		    debug_is_worth_reading(naming, module)) {
			open_debug_info(naming, module);
			map_clear(&naming->classes); /* it may define those that were not found */
		}
	}
	return db_rows_error(&rows);
}

const char *module_identity(struct naming *naming, const struct named_module *module)
{
	if (module->build_id)
		return module->build_id;
	if (module->sum.size)
		return arena_format(&naming->arena, "%s:%lld:crc%lld", module->path,
				    (long long)module->sum.size, (long long)module->sum.checksum);
	return arena_format(&naming->arena, "%s:%lld:%lld", module->path, (long long)module->size,
			    (long long)(module->mtime_ns ?: module->inode));
}

struct binary *module_binary(struct naming *naming, struct named_module *module)
{
	if (!module || module->sought)
		return module ? module->binary : NULL;
	module->sought = true;
	const char *identity = module_identity(naming, module);
	if (!identity || (module->binary = map_find(&naming->binaries, identity)))
		return module->binary;

	AUTO(elf_file_close) struct elf_file *elf = find_binary(naming, module);
	if (elf && (module->binary = naming_insert(naming, &naming->binaries, identity, NULL))) {
		module->binary->elf = TAKE(elf);
		module->binary->folds = MAP_OF(struct fold, address);
		module->binary->calls = (struct map){ sizeof(void *), sizeof(struct unit_calls) };
		open_debug_info(naming, module);
	}
	return module->binary;
}

struct type *modules_find_type(struct naming *naming, const char *name)
{
	struct cursor words = cursor_over(name, strlen(name));
	if (cursor_accept(&words, "struct ") || cursor_accept(&words, "class ") ||
	    cursor_accept(&words, "union "))
		name = (const char *)words.at;
	struct type *found = NULL;
	double share = 0;
	MAP_FOREACH(struct named_module, module, &naming->modules) {
		if (!module->binary || module->share <= share || wrapper_is_module(module))
			continue;
		struct type *type =
			type_of(debug_info_type_named(module->binary->debug, name, DEBUG_THOROUGH));
		if (type) {
			found = type;
			share = module->share;
		}
	}
	return found;
}

const struct elf_symbol *binary_symbol_at(struct binary *binary, enum elf_symbol_kind kind,
					  uint64_t address)
{
	const struct elf_symbol *symbol = elf_file_symbol_at(binary->elf, kind, address);
	return symbol || !binary->debug_elf ? symbol
					    : elf_file_symbol_at(binary->debug_elf, kind, address);
}

void binary_close(struct binary *binary)
{
	map_clear(&binary->folds);
	map_clear(&binary->calls);
	debug_info_close(binary->debug);
	elf_file_close(binary->debug_elf);
	elf_file_close(binary->elf);
}

static int compare_shares(const void *left, const void *right)
{
	const struct named_module *const *a = left, *const *b = right;
	return COMPARE((*b)->share, (*a)->share) ?: COMPARE((*a)->id, (*b)->id);
}

const char *modules_list(struct naming *naming, size_t most,
			 bool (*test)(struct naming *, const struct named_module *))
{
	AUTO_VEC VEC(struct named_module *) modules = { 0 };
	MAP_FOREACH(struct named_module, module, &naming->modules)
		if (module->is_binary && module->path[0] == '/' && (!test || test(naming, module)))
			arena_check(&naming->arena, vec_push(&modules, module));
	vec_sort(&modules, compare_shares);
	/* The recordings of a merged capture repeat their paths, and containers have other builds
	 * there. */
	CLEANUP(map_clear) struct map paths = MAP_OF_STRINGS(struct module_key), builds = paths;
	const char *list = NULL;
	VEC_FOREACH(module, &modules) {
		const char *path = (*module)->path, *id = (*module)->build_id;
		const char *build = arena_format(&naming->arena, "%s (another build, %.12s)", path,
						 id ?: "no id");
		bool is_new = false, is_first = false;
		naming_insert(naming, &builds, build ?: path, &is_new);
		naming_insert(naming, &paths, path, &is_first);
		const char *item = is_first || !build ? path : build;
		if (is_new && map_count(&builds) <= most)
			list = list ? arena_format(&naming->arena, "%s, %s", list, item) : item;
	}
	return list && map_count(&builds) > most ? arena_format(&naming->arena, "%s and %zu more",
								list, map_count(&builds) - most)
						 : list;
}

static const char *debug_problem(struct arena *arena, const struct named_module *module)
{
	const struct binary *binary = module->binary;
	if (!binary || binary->debug_skipped || module->path[0] != '/' ||
	    text_ends_with(module->path, "/libloadstone-heap.so"))
		return NULL;
	if (!binary->debug)
		return arena_format(
			arena,
			"%s has no debug information, so no lines, types or fields: build it "
			"with -g and record again, or install its debug package (or set "
			"DEBUGINFOD_URLS) and run `loadstone analyze`",
			module->path);
	const char *missing = debug_info_missing(binary->debug);
	return missing ? arena_format(
				 arena,
				 "part of the debug information of %s is in %s, which is missing or of "
				 "another build: put it in DIR and run `loadstone analyze --symfs DIR`",
				 module->path, missing)
		       : NULL;
}

static const char *fold_problem(struct arena *arena, const struct named_module *module)
{
	if (module->folded_share < NOTEWORTHY_SHARE)
		return NULL;
	return arena_format(
		arena,
		"%.0f%% of the samples are in code of %s that identical functions were folded into "
		"(%s), so only their objects can give them a type: to keep functions apart, build "
		"with -Wl,--icf=none, gcc's -fno-ipa-icf or rustc's -Z merge-functions=disabled",
		100 * MIN(module->folded_share, 1), module->path, module->hottest_fold);
}

static bool has_own_notes(const struct named_module *module)
{
	return (module->differs && module->is_present) || module->share >= NOTEWORTHY_SHARE ||
	       debug_was_too_large(module);
}

static bool is_missing_unnoted(struct naming *naming, const struct named_module *module)
{
	(void)naming;
	return module->sought && !module->binary && !has_own_notes(module);
}

/* A binary with few samples may still name callers and allocation sites. */
static struct error *note_other_missing(struct naming *naming)
{
	enum {
		MOST_NOTED = 12
	};
	/* What the recorder could not open, as of a brief process, is hardly worth a search. */
	const char *list = naming->options->file_count
				   ? NULL
				   : modules_list(naming, MOST_NOTED, is_missing_unnoted);
	const char *note =
		list ? arena_format(&naming->arena,
				    "binaries with few samples were not found as recorded, so "
				    "callers and allocation sites may lack names: put %s under DIR "
				    "and run `loadstone analyze --symfs DIR`",
				    list)
		     : NULL;
	return note ? db_run(naming->db, sql_add_note, DB_NULL, DB_TEXT(note)) : NULL;
}

struct error *modules_store_notes(struct naming *naming)
{
	AUTO_VEC VEC(struct named_module *) modules = { 0 };
	MAP_FOREACH(struct named_module, module, &naming->modules)
		if (has_own_notes(module))
			TRY_ALLOC(vec_push(&modules, module));
	vec_sort(&modules, compare_shares);
	VEC_FOREACH(module, &modules) {
		const char *notes[] = { (*module)->problem, debug_problem(&naming->arena, *module),
					debug_worth_note(naming, *module),
					fold_problem(&naming->arena, *module) };
		for (size_t i = 0; i < COUNT_OF(notes); i++)
			if (notes[i])
				TRY(db_run(naming->db, sql_add_note, DB_INT((*module)->id),
					   DB_TEXT(notes[i])));
	}
	return note_other_missing(naming);
}
