#include "collector/process/code_site.h"

#include <sys/mman.h>

#include "collector/process/jit/jit_names.h"
#include "collector/process/kernel/kernel_names.h"
#include "collector/process/text_copy.h"

struct error *code_site_mapping(struct space *space, uint64_t address, uint64_t time_ns,
				struct mapping **mapping)
{
	*mapping = mapping_set_find(&space->maps, address, time_ns);
	if (*mapping && !((*mapping)->prot & PROT_EXEC))
		*mapping = NULL;
	if (!*mapping || (*mapping)->original_sought)
		return NULL;
	(*mapping)->original_sought = true;
	TRY(text_copy_restore(space, *mapping, address));
	*mapping = mapping_set_find(&space->maps, address, time_ns);
	return NULL;
}

bool code_site_is_generated(struct space *space, const struct mapping *mapping)
{
	if (mapping->kind != MAPPING_FILE)
		return true;
	/* Some JIT compilers map their code twice, to write it here and run it there. */
	struct module *module = mapping->module;
	return module->is_memfd && !*module->build_id && !*module->path->build_id &&
	       !module_elf(&space->all->modules, module, space->pid);
}

struct error *code_site_identify(struct space *space, const struct mapping *mapping,
				 uint64_t time_ns, struct instruction *instruction)
{
	if (!mapping)
		return NULL;
	if (code_site_is_generated(space, mapping))
		return jit_names_identify(space->all->jit, space, time_ns, instruction);
	instruction->offset = instruction->ip - mapping->base;
	/* Before it is stored, so that it has its build id. */
	if (space->all->inspector->open_file && space->pid >= 0)
		module_elf(&space->all->modules, mapping->module, space->pid);
	return module_id(&space->all->modules, mapping->module, &instruction->module_id);
}

struct error *code_site_store(struct spaces *all, const struct instruction *instruction,
			      uint32_t *id)
{
	TRY(catalog_instruction(all->catalog, instruction, id));
	TRY(kernel_names_add_row(all->kernel_names, instruction, *id));
	return jit_names_add_row(all->jit, instruction, *id);
}
