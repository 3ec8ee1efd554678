#include "collector/process/kernel/kernel_names.h"

#include <stdio.h>

#include "base/file.h"
#include "base/number.h"
#include "base/text.h"
#include "collector/process/kernel/kallsyms.h"
#include "collector/process/kernel/running_kernel.h"
#include "collector/process/place.h"
#include "collector/process/space.sql.h"

enum {
	LARGEST_FUNCTION_BYTES = 64 << 10
};

/* A symbol that was sampled. */
struct used_symbol {
	const struct kernel_symbol *symbol;
	uint32_t module_id;
	bool code_tried;
	uint8_t *code;
	struct placement placement;
};

struct kernel_names {
	struct spaces *all;
	struct notes *notes;
	bool is_loaded;
	struct kallsyms table;
	struct kernel_memory memory;
	struct map used;
	uint32_t last_instruction_id;

	/* A kernel lies elsewhere at each boot. perf records where one of its symbols was. */
	char anchor[32];
	uint64_t anchor_address;
	struct module *kernel;
	uint64_t shift; /* from the table's addresses to the recording's */
};

struct error *kernel_names_create(struct spaces *all, struct notes *notes,
				  struct kernel_names **names)
{
	TRY_ALLOC(*names = malloc(sizeof(**names)));
	**names = (struct kernel_names){ all, notes,
					 .used = { sizeof(void *), sizeof(struct used_symbol) } };
	return NULL;
}

void kernel_names_free(struct kernel_names *names)
{
	if (!names)
		return;
	MAP_FOREACH(struct used_symbol, used, &names->used)
		free(used->code);
	map_clear(&names->used);
	kallsyms_clear(&names->table);
	kernel_memory_close(&names->memory);
	free(names);
}

/* A file that cannot be read leaves the table empty. */
static struct error *read_table(struct kernel_names *names, const char *path)
{
	char *text;
	size_t size;
	kallsyms_clear(&names->table);
	struct error *error = file_read(&text, &size, "%s", path);
	if (!error || error == &error_no_memory)
		return error ?: kallsyms_parse(text, size, &names->table);
	error_free(error);
	return NULL;
}

struct error *kernel_names_load(struct kernel_names *names)
{
	names->is_loaded = true;
	TRY(read_table(names, RUNNING_KALLSYMS));
	kernel_memory_open(&names->memory);
	char build_id[BUILD_ID_TEXT_BYTES];
	running_kernel_build_id(build_id);
	TRY(modules_set_build_id(&names->all->modules, KERNEL_MODULE, build_id));
	if (names->table.symbols.count)
		return NULL;
	return notes_add(names->notes, "the kernel's functions and globals have no names, since %s",
			 running_kernel_why_hidden());
}

struct error *kernel_names_map(struct kernel_names *names, struct mmap_record map)
{
	bool is_kernel = text_starts_with(map.name, KERNEL_MODULE);
	if (is_kernel) {
		snprintf(names->anchor, sizeof(names->anchor), "%s",
			 map.name + strlen(KERNEL_MODULE));
		names->anchor_address = map.offset;
		map.name = KERNEL_MODULE;
		TRY(modules_find(&names->all->modules, &map, 0, &names->kernel));
	}
	return space_map(names->all->kernel_space, &map, 0, 0, NULL);
}

/* Without a build id to prove it, a table is believed only if the kernel lay where it says. */
static struct error *try_table(struct kernel_names *names, const struct kallsyms_source *source)
{
	TRY(read_table(names, source->path));
	uint64_t address = kallsyms_address_of(&names->table, names->anchor);
	names->shift = names->anchor_address - address;
	if (!address || (names->shift && !source->is_same_build))
		kallsyms_clear(&names->table);
	return NULL;
}

static struct error *load_imported(struct kernel_names *names)
{
	const struct module_finder *finder = &names->all->modules.finder;
	if (TAKE_OR(names->is_loaded, true) || !finder->find_kallsyms || !names->anchor_address)
		return NULL;
	const char *build_id =
		*names->kernel->build_id ? names->kernel->build_id : names->kernel->path->build_id;
	struct kallsyms_source source;
	for (unsigned i = 0; !names->table.symbols.count &&
			     finder->find_kallsyms(finder->context, build_id, i, &source);
	     i++)
		TRY(try_table(names, &source));
	return NULL;
}

/* Where a module is loaded changes at any time, so perf's record of it has to agree. */
static bool is_mapped_there(const struct kernel_names *names, const struct kernel_symbol *symbol)
{
	const struct mapping *mapping =
		mapping_set_find(&names->all->kernel_space->maps, symbol->start, 0);
	if (names->shift || !mapping || !mapping->module)
		return false;
	const char *file = text_basename(mapping->module->path->text), *name = symbol->module + 1;
	for (file += *file == '['; *name && (*file == *name || (*file == '-' && *name == '_'));
	     name++)
		file++;
	return !*name || (*name == ']' && *file == '.');
}

/* *used is NULL if no symbol of that kind is there. */
static struct error *find(struct kernel_names *names, uint64_t address, bool is_code,
			  struct used_symbol **used)
{
	*used = NULL;
	TRY(load_imported(names));
	const struct kernel_symbol *symbol = kallsyms_at(&names->table, address - names->shift);
	if (!symbol || symbol->is_code != is_code ||
	    (symbol->module && names->anchor_address && !is_mapped_there(names, symbol)))
		return NULL;
	TRY_ALLOC(*used = map_insert(&names->used, &symbol, NULL));
	return NULL;
}

static struct error *read_code(const struct kernel_names *names, struct used_symbol *used)
{
	size_t size = used->symbol->end - used->symbol->start;
	if (TAKE_OR(used->code_tried, true) || !names->memory.core || size > LARGEST_FUNCTION_BYTES)
		return NULL;
	TRY_ALLOC(used->code = malloc(size));
	if (!kernel_memory_read(&names->memory, used->symbol->start, used->code, size))
		free(TAKE(used->code));
	return NULL;
}

static struct error *find_module(struct kernel_names *names, struct used_symbol *used)
{
	struct modules *modules = &names->all->modules;
	const struct mmap_record map = { .name = used->symbol->module ?: KERNEL_MODULE };
	struct module *module;
	TRY(modules_find(modules, &map, 0, &module));
	return module_id(modules, module, &used->module_id);
}

struct error *kernel_names_identify(struct kernel_names *names, struct instruction *instruction,
				    struct kernel_function *function)
{
	struct used_symbol *used;
	TRY(find(names, instruction->ip, true, &used));
	if (!used)
		return NULL;
	if (!instruction->module_id) {
		if (!used->module_id)
			TRY(find_module(names, used));
		instruction->module_id = used->module_id;
		instruction->offset = instruction->ip;
	}
	if (!function)
		return NULL;
	TRY(read_code(names, used));
	const struct kernel_symbol *symbol = used->symbol;
	*function = (struct kernel_function){ symbol->name, symbol->start + names->shift,
					      symbol->end + names->shift, used->code };
	return NULL;
}

struct error *kernel_names_add_row(struct kernel_names *names,
				   const struct instruction *instruction, uint32_t id)
{
	/* Ids rise, so a lower one has been here before. */
	if ((int64_t)instruction->ip >= 0 || !instruction->module_id ||
	    id <= names->last_instruction_id)
		return NULL;
	names->last_instruction_id = id;
	struct used_symbol *used;
	/* A call that does not return can be its function's last instruction. */
	TRY(find(names, instruction->ip - (instruction->role == ROLE_RETURN), true, &used));
	return used ? writer_put(catalog_writer(names->all->catalog), sql_add_jit_name, DB_INT(id),
				 DB_TEXT(used->symbol->name))
		    : NULL;
}

struct error *kernel_names_place(struct kernel_names *names, uint64_t address,
				 struct placement *placement)
{
	struct used_symbol *used;
	TRY(find(names, address, false, &used));
	if (!used)
		return place_kernel(names->all, placement);
	const struct kernel_symbol *symbol = used->symbol;
	const struct region region = { .base = symbol->start + names->shift,
				       .size = symbol->end - symbol->start };
	return place_everywhere(names->all,
				&(struct origin){ "kernel", .name = symbol->name, .shared = true },
				region, &used->placement, placement);
}
