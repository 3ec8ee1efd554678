#include "collector/preload/fix/plan_modules.h"

#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/cursor.h"
#include "base/number.h"
#include "collector/preload/fix/fixer.h"
#include "collector/preload/loaded_symbols.h"
#include "collector/preload/loader.h"

#define SEGMENTS_FOREACH(segment, module, type)                                                    \
	for (const Elf64_Phdr *(segment) = (module)->headers;                                      \
	     (segment) < (module)->headers + (module)->header_count; (segment)++)                  \
		if ((segment)->p_type == (type))

static const Elf64_Phdr *segment_at(const struct plan_module *module, uintptr_t address)
{
	SEGMENTS_FOREACH(segment, module, PT_LOAD)
		if (address - module->bias - segment->p_vaddr < segment->p_memsz)
			return segment;
	return NULL;
}

/* The loader's bounds of a library start with its header. Those of the program need not. */
static bool find_headers(uintptr_t address, struct plan_module *module)
{
	*module = (struct plan_module){ .bias = symbols_first_object()->l_addr,
					.headers = (const Elf64_Phdr *)getauxval(AT_PHDR),
					.header_count = getauxval(AT_PHNUM) };
	if (segment_at(module, address))
		return true;
	struct loaded_object object;
	if (!loader_find_object(address, &object) ||
	    memcmp((const void *)object.start, ELFMAG, SELFMAG) != 0)
		return false;
	const Elf64_Ehdr *file = (const Elf64_Ehdr *)object.start;
	module->headers = (const Elf64_Phdr *)(object.start + file->e_phoff);
	module->header_count = file->e_phnum;
	SEGMENTS_FOREACH(first, module, PT_LOAD) {
		module->bias = object.start - align_down(first->p_vaddr, PAGE_BYTES);
		return segment_at(module, address);
	}
	return false;
}

static void read_build_id(struct cursor notes, size_t alignment, struct fix_build *build)
{
	while (cursor_left(&notes) && !notes.failed) {
		uint32_t name_size = cursor_u32(&notes), size = cursor_u32(&notes);
		uint32_t type = cursor_u32(&notes);
		const char *name =
			cursor_take(&notes, align_up(sizeof(Elf64_Nhdr) + name_size, alignment) -
						    sizeof(Elf64_Nhdr));
		const uint8_t *id = cursor_take(&notes, align_up(size, alignment));
		if (!name || !id || type != NT_GNU_BUILD_ID || name_size != sizeof(ELF_NOTE_GNU) ||
		    memcmp(name, ELF_NOTE_GNU, name_size) != 0)
			continue;
		for (size_t i = 0; i < MIN(2 * (size_t)size, FIX_BUILD_ID_DIGITS); i++)
			build->id[i] = "0123456789abcdef"[id[i / 2] >> (i % 2 ? 0 : 4) & 15];
	}
}

static void read_file_stamp(const struct plan_module *module, struct fix_build *build)
{
	const struct link_map *object = symbols_first_object();
	while (object && !segment_at(module, (uintptr_t)object->l_ld))
		object = object->l_next;
	struct stat status = { 0 };
	if (object)
		system_call(SYS_stat, (long)(*object->l_name ? object->l_name : "/proc/self/exe"),
			    (long)&status, 0, 0);
	build->size = status.st_size;
	build->mtime_ns = clock_ns_of(status.st_mtim);
}

bool plan_module_at(uintptr_t address, struct plan_module *module)
{
	if (!find_headers(address, module))
		return false;
	struct fix_build build = { 0 };
	SEGMENTS_FOREACH(notes, module, PT_NOTE)
		read_build_id(
			cursor_over((const void *)(module->bias + notes->p_vaddr), notes->p_memsz),
			notes->p_align == 8 ? 8 : 4, &build);
	if (!*build.id)
		read_file_stamp(module, &build);
	for (uint32_t i = 0; i < fixer.plan->module_count; i++) {
		if (!fix_build_equal(&fixer.plan->modules[i], &build))
			continue;
		fixer.plan->outcome.saw_module[i] = true;
		module->number = i + 1;
		return true;
	}
	return false;
}

bool plan_module_holds(const struct plan_module *module, uintptr_t start, size_t size,
		       bool from_file)
{
	SEGMENTS_FOREACH(segment, module, PT_LOAD) {
		uintptr_t low = module->bias + segment->p_vaddr;
		uintptr_t high = align_up(low + segment->p_memsz, PAGE_BYTES);
		if (start >= align_down(low, PAGE_BYTES) && start < high && size <= high - start)
			return !from_file || start + size <= low + segment->p_filesz;
	}
	return false;
}

uint64_t plan_module_offset(const struct plan_module *module, uintptr_t address)
{
	const Elf64_Phdr *segment = segment_at(module, address);
	return address - module->bias - segment->p_vaddr + segment->p_offset;
}

uintptr_t plan_module_image(const struct plan_module *module, uint64_t text_offset)
{
	SEGMENTS_FOREACH(segment, module, PT_LOAD)
		if (segment->p_flags & PF_X && text_offset < segment->p_offset + segment->p_filesz)
			return module->bias + segment->p_vaddr - segment->p_offset;
	return 0;
}
