#include "analyzer/names/handover.h"

#include <errno.h>

#include "analyzer/names/find_binary.h"
#include "analyzer/names/handover.sql.h"
#include "base/number.h"
#include "base/text.h"

enum {
	MOST_PATHS = 40
};

static struct error *store_image(struct naming *naming, const struct named_module *module,
				 const struct elf_file *elf)
{
	/* A vdso has a few pages. elf_rawfile leaks if it has to read them from a file. */
	char copy[64 << 10];
	int fd = elf_file_fd(elf);
	ssize_t copied = fd < 0 ? 0 : pread(fd, copy, sizeof(copy), 0);
	if (copied < 0)
		return error_errno(errno, "cannot read the vdso");
	size_t size = (size_t)copied;
	const char *bytes = fd < 0 ? elf_rawfile(elf_file_handle(elf), &size) : copy;
	AUTO_FREE char *hex = malloc(2 * size + 1);
	TRY_ALLOC(bytes && hex);
	text_hex(hex, bytes, size);
	return db_run(naming->db, sql_add_contents, DB_INT(module->id), DB_INT(size), DB_NULL,
		      DB_TEXT(hex));
}

static struct error *store_contents(struct naming *naming, struct named_module *module)
{
	bool is_vdso = text_equal(module->path, "[vdso]");
	if (!module->is_binary || (module->build_id && !is_vdso))
		return NULL;
	AUTO(elf_file_close) struct elf_file *elf = find_binary(naming, module);
	if (!elf || module->problem)
		return NULL;
	if (is_vdso)
		return store_image(naming, module, elf);
	/* The recorder opens some files only after it has stored their rows. */
	if (elf_file_build_id(elf))
		return db_run(naming->db, sql_set_build_id, DB_INT(module->id),
			      DB_TEXT(elf_file_build_id(elf)));
	struct file_sum sum;
	return find_binary_sum(elf, &sum) ? db_run(naming->db, sql_add_contents, DB_INT(module->id),
						   DB_INT(sum.size), DB_INT(sum.checksum), DB_NULL)
					  : NULL;
}

struct error *handover_store(struct db *db, const struct analysis_options *options)
{
	for (size_t i = 0; i < options->wrapper_count; i++)
		TRY(db_run(db, sql_add_wrapper, DB_TEXT(options->wrappers[i])));
	CLEANUP(naming_clear) struct naming naming;
	naming_start(&naming, db, options);
	TRY(modules_load(&naming));
	MAP_FOREACH(struct named_module, module, &naming.modules)
		TRY(store_contents(&naming, module));
	TRY_ALLOC(!naming_ran_short(&naming));
	return NULL;
}

static bool lacks_build_id(struct naming *naming, const struct named_module *module)
{
	(void)naming;
	return !module->build_id;
}

struct error *handover_warn(struct db *db, const struct analysis_options *options,
			    struct notes *notes)
{
	static const struct {
		bool (*test)(struct naming *, const struct named_module *);
		const char *text;
	} warnings[] = {
		{ NULL, "naming will need these binaries" },
		{ find_binary_is_only_held,
		  "these were deleted or replaced, or are in a container, so keep a copy or an image that has them" },
		{ lacks_build_id, "these have no build id, so debuginfod cannot supply them" },
	};
	CLEANUP(naming_clear) struct naming naming;
	naming_start(&naming, db, options);
	TRY(modules_load(&naming));
	for (size_t i = 0; i < COUNT_OF(warnings); i++) {
		const char *list = modules_list(&naming, MOST_PATHS, warnings[i].test);
		if (list)
			TRY(notes_add(notes, "%s: %s", warnings[i].text, list));
	}
	TRY_ALLOC(!naming_ran_short(&naming));
	return NULL;
}
