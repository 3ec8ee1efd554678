#include "collector/resolve/sampled_code.h"

#include <sys/mman.h>

#include "base/text.h"
#include "collector/process/code_site.h"
#include "collector/process/image.h"
#include "collector/process/jit/jit_names.h"
#include "collector/process/kernel/kernel_names.h"

static struct error *locate_in_kernel(struct spaces *all, struct instruction *instruction,
				      struct kernel_function *function)
{
	struct space *space = all->kernel_space;
	TRY(code_site_identify(space, mapping_set_find(&space->maps, instruction->ip, 0), 0,
			       instruction));
	return kernel_names_identify(all->kernel_names, instruction, function);
}

struct error *sampled_code_locate_caller(const struct sighting *seen, bool in_kernel,
					 struct instruction *caller, bool *is_code)
{
	*is_code = true;
	if (in_kernel)
		return locate_in_kernel(seen->space->all, caller, NULL);
	struct mapping *mapping;
	TRY(code_site_mapping(seen->space, caller->ip, seen->time_ns, &mapping));
	*is_code = mapping;
	return code_site_identify(seen->space, mapping, seen->time_ns, caller);
}

static struct error *locate_sample_in_kernel(struct spaces *all, struct sampled_code *code)
{
	struct kernel_function function = { 0 };
	TRY(locate_in_kernel(all, &code->instruction, &function));
	code->kernel_function = function.name;
	if (function.code)
		code->place = (struct code_place){ .start = function.start,
						   .end = function.end,
						   .copy = function.code };
	return NULL;
}

struct error *sampled_code_locate(const struct sighting *seen, const struct decoded_sample *sample,
				  struct sampled_code *code)
{
	/* In parts, or gcc would clear the whole with a slow `rep stos`. */
	code->instruction = (struct instruction){ sample->ip };
	code->place = (struct code_place){ 0 };
	code->kernel_function = NULL;
	code->is_tracker = code->is_generated = false;
	if (!sample->ip)
		return NULL;
	if (sample->mode == MODE_KERNEL)
		return locate_sample_in_kernel(seen->space->all, code);
	struct mapping *mapping = NULL;
	if (sample->mode == MODE_USER)
		TRY(sighting_mapping(seen, sample->ip, USE_CODE, &mapping));
	if (mapping && (mapping->prot & PROT_EXEC) && !mapping->original_sought)
		TRY(code_site_mapping(seen->space, sample->ip, seen->time_ns, &mapping));
	if (!mapping)
		return NULL;
	code->is_generated = code_site_is_generated(seen->space, mapping);
	if (!code->is_generated)
		TRY(code_site_identify(seen->space, mapping, seen->time_ns, &code->instruction));
	code->is_tracker = mapping->module && mapping->module->is_tracker;

	struct code_place *place = &code->place;
	place->start = mapping->start;
	place->end = mapping->end;
	place->inspector = seen->space->all->inspector;
	place->thread_pointer = seen->task->memory.thread_pointer;
	if (!code->is_generated) {
		struct image image = { mapping->module, mapping->base, code->instruction.offset };
		place->elf = image_elf(seen->space, &image, &place->bias);
	}
	/* Without a file the code itself is read from the process, so it must still be the same. */
	place->tid = sighting_askable_tid(seen);
	if (place->tid && !place->elf && sighting_was_replaced(seen, place->start, place->end))
		place->tid = 0;
	return NULL;
}

/* memset and memcpy touch most pages first, and the user wants to know who called them. */
static struct error *blame_caller_of_libc(const struct sighting *seen, uint64_t return_address,
					  struct instruction *instruction)
{
	struct mapping_set *maps = &seen->space->maps;
	const struct mapping *code = mapping_set_find(maps, instruction->ip, seen->time_ns);
	if (!code || !code->module ||
	    !text_starts_with(text_basename(code->module->path->text), "libc.so"))
		return NULL;
	struct instruction caller = { return_address, .role = ROLE_RETURN };
	bool is_code;
	TRY(sampled_code_locate_caller(seen, false, &caller, &is_code));
	if (is_code && caller.module_id != instruction->module_id)
		*instruction = caller;
	return NULL;
}

struct error *sampled_code_store(const struct sighting *seen, const struct decoded_sample *sample,
				 const struct sampled_code *code, bool is_counted,
				 uint32_t *instruction_id)
{
	/* Recovery may have moved the IP, but only within its module. */
	const struct instruction *sampled = &code->instruction;
	struct instruction instruction = {
		.ip = sample->ip,
		.offset = sampled->module_id ? sampled->offset + (sample->ip - sampled->ip) : 0,
		.module_id = sampled->module_id,
		.width = sample->width,
		.role = sample->ip_is_access ? ROLE_ACCESS : ROLE_SAMPLED,
		.writes_back = sample->writes_back,
		.index_lost = sample->index_lost,
	};
	struct spaces *all = seen->space->all;
	if (code->is_generated)
		TRY(jit_names_identify(all->jit, seen->space, seen->time_ns, &instruction));
	if (sample->leaf_caller)
		TRY(blame_caller_of_libc(seen, sample->leaf_caller, &instruction));
	if (is_counted)
		jit_names_count_sample(all->jit, &instruction);
	return code_site_store(all, &instruction, instruction_id);
}
