/* An index of .eh_frame, which `strip` leaves in place, by the functions that it describes. */
#include <errno.h>

#include "base/elf/internal.h"
#include "base/number.h"
#include "base/shortage.h"

static bool add_ranges(struct elf_file *file)
{
	const struct cfi_section *section = &file->frame_section;
	for (struct cursor rest = cursor_over(section->bytes, section->size);;) {
		size_t offset = section->size - cursor_left(&rest);
		struct cursor body = cfi_next_body(&rest);
		if (!cursor_left(&body))
			return true;
		struct cfi_entry entry;
		if (cfi_read_entry(section, offset, &entry) &&
		    !vec_push(&file->frames, (struct frame_range){ entry.start, entry.end, offset,
								   entry.is_signal_frame }))
			return false;
	}
}

/* By its section, or without section headers by the pointer that starts .eh_frame_hdr. */
static bool locate(const struct elf_file *file, struct cfi_section *frames)
{
	GElf_Shdr section;
	if (elf_file_section(file, ".eh_frame", &section)) {
		frames->address = section.sh_addr;
		frames->size = MIN(section.sh_size, elf_file_stored_size(file, section.sh_addr));
		return frames->size;
	}
	uint8_t bytes[12];
	struct cfi_section header = { bytes, 0, file->frame_header.address, frames->is_32_bit };
	if (file->frame_header.file_size)
		header.size = elf_file_read(file, header.address, bytes, sizeof(bytes));
	struct cursor cursor = cursor_over(bytes, header.size);
	uint8_t version = cursor_u8(&cursor), encoding = cursor_u8(&cursor);
	cursor_u16(&cursor); /* the encodings of the search table */
	frames->address = cfi_read_pointer(&header, &cursor, encoding);
	frames->size = elf_file_stored_size(file, frames->address);
	return version == 1 && !cursor.failed && frames->size;
}

static int compare_ranges(const void *left, const void *right)
{
	const struct frame_range *a = left, *b = right;
	return COMPARE(a->start, b->start);
}

static void load(struct elf_file *file)
{
	struct cfi_section *section = &file->frame_section;
	section->is_32_bit = file->header.e_ident[EI_CLASS] != ELFCLASS64;
	if (file->header.e_ident[EI_DATA] != ELFDATA2LSB || !locate(file, section))
		return;
	section->bytes = file->frame_bytes = malloc(section->size);
	if (section->bytes)
		section->size =
			elf_file_read(file, section->address, file->frame_bytes, section->size);
	if (!section->bytes || !add_ranges(file)) {
		shortage_note(ENOMEM);
		vec_free(&file->frames);
	}
	vec_sort(&file->frames, compare_ranges);
}

static int compare_with_range(const void *key, const void *item)
{
	uint64_t address = *(const uint64_t *)key;
	const struct frame_range *range = item;
	return address < range->start ? -1 : address >= range->end;
}

static const struct frame_range *find_range(struct elf_file *file, uint64_t address)
{
	if (!file->frames_loaded)
		load(file);
	file->frames_loaded = true;
	if (!file->frames.count)
		return NULL;
	return bsearch(&address, file->frames.items, file->frames.count,
		       sizeof(*file->frames.items), compare_with_range);
}

const struct frame_range *elf_frames_find(struct elf_file *file, uint64_t address)
{
	/* A signal trampoline's range starts a byte before its function. */
	const struct frame_range *range = find_range(file, address);
	return range && !range->is_signal_frame ? range : NULL;
}

bool elf_file_frame_entry(struct elf_file *file, uint64_t address, struct cfi_entry *entry)
{
	const struct frame_range *range = find_range(file, address);
	return range && cfi_read_entry(&file->frame_section, range->offset, entry);
}
