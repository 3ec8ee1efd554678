#include "collector/process/text_copy.h"

#include <sys/mman.h>

#include "base/number.h"
#include "collector/process/image.h"

enum {
	MOST_NEIGHBOURS = 4,   /* on each side, up to another part of the binary */
	MOST_PREDECESSORS = 4, /* a copy is mapped, filled and protected in turn */
	PROBES = 8,
	PROBE_BYTES = 256,
	MOST_CHANGED_PERCENT = 10, /* by breakpoints and patches */
};

/* Where a binary's code would lie, if it is still loaded. */
struct original_text {
	struct module *module;
	uint64_t start, end, base;
	bool is_still_mapped; /* /proc showed a part of it beside the copy */
};

enum likeness {
	LIKENESS_UNKNOWN,
	LIKENESS_SAME,
	LIKENESS_OTHER,
};

/* Compares the process's memory with the file, at places spread over the range. */
static enum likeness compare(struct space *space, const struct original_text *text,
			     uint64_t time_ns)
{
	const struct spaces *all = space->all;
	if (!all->inspector->read_memory || space->ended ||
	    upcoming_change(&all->upcoming, space->pid, time_ns, text->start, text->end) >=
		    UPCOMING_REPLACEMENT)
		return LIKENESS_UNKNOWN;
	struct image image = { text->module, text->base, text->start - text->base };
	uint64_t bias, stride = align_down((text->end - text->start) / PROBES, PROBE_BYTES);
	struct elf_file *elf = image_elf(space, &image, &bias);
	size_t compared = 0, changed = 0;
	for (uint64_t probe = 0; elf && probe < PROBES; probe++) {
		uint8_t stored[PROBE_BYTES], now[PROBE_BYTES];
		uint64_t address = text->start + probe * stride;
		size_t size = elf_file_read(elf, address - bias, stored, sizeof(stored));
		size = all->inspector->read_memory(space->pid, address, now, size);
		/* Padding would match any empty page. */
		for (size_t i = 0; i < size; i++) {
			compared += stored[i] || now[i];
			changed += stored[i] != now[i];
		}
	}
	return !compared					  ? LIKENESS_UNKNOWN
	       : 100 * changed <= MOST_CHANGED_PERCENT * compared ? LIKENESS_SAME
								  : LIKENESS_OTHER;
}

/* Narrows `text` to the part that `copy` covers. */
static bool is_copied(struct space *space, const struct mapping *copy, struct original_text *text)
{
	text->start = MAX(text->start, copy->start);
	text->end = MIN(text->end, copy->end);
	if (text->start >= text->end)
		return false;
	bool is_program = space->program && text->module->path == space->program->path;
	/* A library that follows another may well have the same code, under other names. */
	if (copy->kind == MAPPING_FILE &&
	    (copy->module->path == text->module->path ||
	     (!is_program && module_elf(&space->all->modules, copy->module, space->pid))))
		return false;
	enum likeness likeness = compare(space, text, copy->born_ns);
	/* The program itself is never unloaded. */
	return likeness == LIKENESS_UNKNOWN ? is_program || text->is_still_mapped
					    : likeness == LIKENESS_SAME;
}

static struct original_text text_of(const struct mapping *code)
{
	return (struct original_text){ code->module, code->start, code->end, code->base };
}

static bool is_code_of_file(const struct mapping *mapping)
{
	return mapping->kind == MAPPING_FILE && (mapping->prot & PROT_EXEC);
}

bool text_copy_stands_for(struct space *space, const struct mapping *seen,
			  const struct mapping *known)
{
	struct original_text text = text_of(known);
	return is_code_of_file(known) && (seen->prot & PROT_EXEC) && is_copied(space, seen, &text);
}

/* By what lay at the address before. */
static bool find_replaced(struct space *space, const struct mapping *copy, uint64_t address,
			  struct original_text *text)
{
	const struct mapping *old = copy;
	for (int tried = 0; tried < MOST_PREDECESSORS && old->born_ns; tried++) {
		if (!(old = mapping_set_find(&space->maps, address, old->born_ns - 1)))
			return false;
		if (old->kind == MAPPING_FILE) {
			*text = text_of(old);
			return is_code_of_file(old);
		}
	}
	return false;
}

/* What was added to the file's addresses, if `part` is one of its loaded segments. */
static bool find_bias(struct elf_file *elf, const struct mapping *part, uint64_t *bias)
{
	uint64_t offset = part->start - part->base, page_size = (uint64_t)getpagesize();
	size_t count, found = 0;
	const struct elf_segment *segment = elf_file_segments(elf, &count);
	/* Two segments can share a page of the file. The first page is the first segment's. */
	for (; count && (offset || !found); segment++, count--) {
		if (offset < align_down(segment->offset, page_size) ||
		    offset >= segment->offset + segment->file_size ||
		    (offset && segment->executable != is_code_of_file(part)))
			continue;
		/* V8 maps code from the middle of its binary again, next to the code that it
		 * generates. */
		if (segment->executable && offset > segment->offset &&
		    part->end - part->base < segment->offset + segment->file_size)
			continue;
		uint64_t own = part->base + segment->offset - segment->address;
		if (found++ && own != *bias)
			return false;
		*bias = own;
	}
	return found;
}

/* By another part of the binary. */
static bool find_beside(struct space *space, const struct mapping *copy, const struct mapping *part,
			uint64_t address, struct original_text *text)
{
	if (part->kind != MAPPING_FILE || part->shared || part->module == copy->module)
		return false;
	struct elf_file *elf = module_elf(&space->all->modules, part->module, space->pid);
	uint64_t bias = 0, page_size = (uint64_t)getpagesize();
	if (!elf || !find_bias(elf, part, &bias))
		return false;
	size_t count;
	const struct elf_segment *segment = elf_file_segments(elf, &count);
	for (; count; segment++, count--) {
		uint64_t start = bias + segment->address;
		*text = (struct original_text){
			.module = part->module,
			.start = align_down(start, page_size),
			.end = align_up(start + segment->file_size, page_size),
			.base = start - segment->offset,
			.is_still_mapped = space->refreshed_ns >= copy->born_ns &&
					   !space->refresh_failed && part->died_ns == STILL_ALIVE,
		};
		if (segment->executable && address >= text->start && address < text->end)
			return true;
	}
	return false;
}

/* Without the file, as in many imports: by the pieces of code that are left on both sides. */
static bool find_around(const struct mapping_set *maps, size_t index, struct original_text *text)
{
	if (!index || index + 1 >= maps->current.count)
		return false;
	const struct mapping *below = maps->current.items[index - 1],
			     *above = maps->current.items[index + 1];
	*text = (struct original_text){ below->module, below->end, above->start, below->base };
	return is_code_of_file(below) && is_code_of_file(above) && below->module == above->module &&
	       below->base == above->base;
}

static bool find_original(struct space *space, const struct mapping *copy, uint64_t address,
			  struct original_text *text)
{
	if (find_replaced(space, copy, address, text) && is_copied(space, copy, text))
		return true;
	size_t middle = mapping_set_index(&space->maps, address);
	size_t end = MIN(middle + 1 + MOST_NEIGHBOURS, space->maps.current.count);
	for (size_t i = middle - MIN(middle, MOST_NEIGHBOURS); i < end; i++)
		if (find_beside(space, copy, space->maps.current.items[i], address, text) &&
		    is_copied(space, copy, text))
			return true;
	return find_around(&space->maps, middle, text) && is_copied(space, copy, text);
}

struct error *text_copy_restore(struct space *space, const struct mapping *mapping,
				uint64_t address)
{
	struct original_text text;
	if (!find_original(space, mapping, address, &text))
		return NULL;
	const struct mapping restored = {
		.start = text.start,
		.end = text.end,
		.born_ns = mapping->born_ns,
		.died_ns = mapping->died_ns,
		.base = text.base,
		.size = text.end - text.start,
		.kind = MAPPING_FILE,
		.prot = mapping->prot,
		.serial = mapping->serial,
		.original_sought = true,
		.module = text.module,
	};
	return mapping_set_add(&space->maps, space->all->catalog, &restored);
}
