#include "collector/process/image.h"

#include <sys/mman.h>

#include "base/number.h"

enum {
	MOST_PIECES = 16,      /* between an image's code and any of its data */
	LARGEST_GAP = 4 << 20, /* that linkers leave between segments */
};

struct elf_file *image_elf(struct space *space, const struct image *image, uint64_t *bias)
{
	struct module *module = image->module;
	struct elf_file *elf = module_elf(&space->all->modules, module, space->pid);
	if (!elf)
		return NULL;
	if (!module->last_text.is_known || module->last_text.offset != image->text_offset) {
		if (!elf_file_text_bias(elf, image->text_offset, &module->last_text.bias))
			return NULL;
		module->last_text.offset = image->text_offset;
		module->last_text.is_known = true;
	}
	*bias = image->base - module->last_text.bias;
	return elf;
}

static struct image image_of_code(const struct mapping *code)
{
	return (struct image){ code->module, code->base, code->start - code->base };
}

/* Variables can be executable too: by mprotect, or under READ_IMPLIES_EXEC. */
static bool is_text(struct space *space, const struct mapping *mapping)
{
	if (mapping->kind != MAPPING_FILE || !(mapping->prot & PROT_EXEC))
		return false;
	struct image image = image_of_code(mapping);
	uint64_t bias;
	return !(mapping->prot & PROT_WRITE) || image_elf(space, &image, &bias) ||
	       !module_elf(&space->all->modules, image.module, space->pid);
}

/* Whether the mapping lies where loading the image would put that part of the file. */
static bool fits(struct space *space, const struct image *image, const struct mapping *mapping)
{
	uint64_t bias;
	struct elf_file *elf = image_elf(space, image, &bias);
	/* Without the file, all we know is that linkers shift segments by little. */
	if (!elf)
		return mapping->base - image->base + LARGEST_GAP <= 3 * (uint64_t)LARGEST_GAP;
	size_t count;
	const struct elf_segment *segment = elf_file_segments(elf, &count);
	for (; count; segment++, count--)
		if (bias + segment->address - segment->offset == mapping->base)
			return true;
	return false;
}

/* Looks for the file's code among the neighbours on one side. */
static bool seek_code(struct space *space, struct mapping *mapping, int step)
{
	size_t index = mapping_set_index(&space->maps, mapping->start);
	for (int tried = 0; tried < MOST_PIECES && index < space->maps.current.count;
	     tried++, index += (size_t)step) {
		const struct mapping *other = space->maps.current.items[index];
		if (other->kind != MAPPING_FILE || other->module->path != mapping->module->path ||
		    !is_text(space, other))
			continue;
		struct image image = image_of_code(other);
		if (fits(space, &image, mapping)) {
			mapping->image = image;
			return true;
		}
	}
	return false;
}

void image_identify(struct space *space, struct mapping *mapping)
{
	if (mapping->image_sought)
		return;
	mapping->image_sought = true;
	if (is_text(space, mapping))
		mapping->image = image_of_code(mapping);
	else if (!mapping->shared && !seek_code(space, mapping, -1))
		seek_code(space, mapping, 1);
}

/* Where the zero-filled pages that begin at `start`, or that hold it, end; else `start`. */
static uint64_t bss_end(struct elf_file *elf, uint64_t bias, uint64_t start, bool anywhere)
{
	uint64_t page_size = (uint64_t)getpagesize();
	size_t count;
	const struct elf_segment *segment = elf_file_segments(elf, &count);
	for (; count; segment++, count--) {
		uint64_t address = bias + segment->address;
		uint64_t end = align_up(address + segment->memory_size, page_size);
		/* A segment with nothing stored is anonymous from its first page. */
		uint64_t first = segment->file_size
					 ? align_up(address + segment->file_size, page_size)
					 : align_down(address, page_size);
		if (start >= first && start < end &&
		    (anywhere || start <= align_up(address + segment->file_size, page_size)))
			return end;
	}
	return start;
}

/* The loader's first mapping spans the whole image, so this may reach past `address`. */
static struct mapping *starting_below(const struct mapping_set *set, uint64_t address)
{
	size_t index = mapping_set_index(set, address);
	if (index < set->current.count && set->current.items[index]->start < address)
		index++;
	return index ? set->current.items[index - 1] : NULL;
}

struct error *image_claim_bss(struct space *space, struct mapping *mapping)
{
	struct mapping *below = starting_below(&space->maps, mapping->start);
	if (!below || mapping->start >= mapping->end)
		return NULL;
	if (below->kind == MAPPING_FILE)
		image_identify(space, below);
	/* A library may have been closed unreported, and other memory mapped where its .bss was. */
	bool lasting = below->image.module == space->program;
	if (!below->image.module || (below->precedes_bss && !lasting))
		return NULL;
	/* madvise and mbind split a .bss into several mappings. */
	bool continues = below->kind == MAPPING_BSS && below->end == mapping->start;

	struct mapping bss = *mapping;
	uint64_t bias;
	struct elf_file *elf = image_elf(space, &below->image, &bias);
	if (elf)
		bss.end = MIN(bss.end, bss_end(elf, bias, bss.start, lasting || continues));
	else if (below->kind != MAPPING_FILE || below->end != bss.start ||
		 !(below->prot & PROT_WRITE) || mapping->kind != MAPPING_ANON)
		return NULL;
	if (bss.end == bss.start)
		return NULL;
	below->precedes_bss = true;
	bss.kind = MAPPING_BSS;
	bss.image = below->image;
	bss.size = bss.end - bss.start;
	mapping->base = mapping->start = bss.end;
	mapping->size = mapping->end - mapping->start;
	if (lasting)
		space->program_end = MAX(space->program_end, bss.end);
	return mapping_set_add(&space->maps, space->all->catalog, &bss);
}
