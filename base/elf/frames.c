/* Function extents from .eh_frame, which `strip` leaves in place. The format is the LSB's. */
#include <errno.h>

#include "base/cursor.h"
#include "base/elf/internal.h"
#include "base/number.h"
#include "base/shortage.h"

/* DW_EH_PE_*: how a pointer is stored. */
enum {
	POINTER_NATIVE = 0x00,
	POINTER_ULEB128 = 0x01,
	POINTER_U16 = 0x02,
	POINTER_U32 = 0x03,
	POINTER_U64 = 0x04,
	POINTER_S16 = 0x0a,
	POINTER_S32 = 0x0b,
	POINTER_S64 = 0x0c,
	POINTER_FORMAT_MASK = 0x0f,
	POINTER_PC_RELATIVE = 0x10,
	POINTER_BASE_MASK = 0x70,
};

struct frame_bytes {
	const uint8_t *bytes;
	size_t size;
	uint64_t address;
	bool is_64_bit;
};

static uint64_t read_value(const struct frame_bytes *frames, struct cursor *cursor,
			   uint8_t encoding)
{
	switch (encoding & POINTER_FORMAT_MASK) {
	case POINTER_NATIVE:
		return frames->is_64_bit ? cursor_u64(cursor) : cursor_u32(cursor);
	case POINTER_ULEB128:
		return cursor_uleb(cursor);
	case POINTER_U16:
		return cursor_u16(cursor);
	case POINTER_S16:
		return (uint64_t)(int16_t)cursor_u16(cursor);
	case POINTER_U32:
		return cursor_u32(cursor);
	case POINTER_S32:
		return (uint64_t)(int32_t)cursor_u32(cursor);
	case POINTER_U64:
	case POINTER_S64:
		return cursor_u64(cursor);
	default:
		cursor_fail(cursor);
		return 0;
	}
}

static uint64_t read_pointer(const struct frame_bytes *frames, struct cursor *cursor,
			     uint8_t encoding)
{
	uint64_t here = frames->address + (uint64_t)(cursor->at - frames->bytes);
	uint64_t value = read_value(frames, cursor, encoding);
	if ((encoding & POINTER_BASE_MASK) == POINTER_PC_RELATIVE)
		return here + value;
	if (encoding & POINTER_BASE_MASK)
		cursor_fail(cursor);
	return value;
}

static struct cursor next_entry(struct cursor *cursor)
{
	uint32_t length = cursor_u32(cursor);
	return cursor_slice(cursor, length == UINT32_MAX ? cursor_u64(cursor) : length);
}

/* How the entries that refer to the CIE at `offset` store their addresses. */
static bool read_encoding(const struct frame_bytes *frames, size_t offset, uint8_t *encoding)
{
	struct cursor rest = cursor_over(frames->bytes + offset, frames->size - offset);
	struct cursor cie = next_entry(&rest);
	if (cursor_u32(&cie) != 0)
		return false;
	uint8_t version = cursor_u8(&cie);
	const char *augmentation = cursor_string(&cie);
	*encoding = POINTER_NATIVE;
	if (*augmentation != 'z')
		return !*augmentation && !cie.failed;

	cursor_uleb(&cie); /* code alignment */
	cursor_uleb(&cie); /* data alignment */
	if (version == 1)  /* return address column */
		cursor_u8(&cie);
	else
		cursor_uleb(&cie);
	cursor_uleb(&cie); /* size of what the letters announce */
	for (const char *letter = augmentation + 1; *letter && !cie.failed; letter++) {
		if (*letter == 'R')
			*encoding = cursor_u8(&cie);
		else if (*letter == 'P')
			read_value(frames, &cie, cursor_u8(&cie));
		else if (*letter == 'L')
			cursor_u8(&cie);
		else if (*letter == 'S') /* a signal trampoline's range starts a byte early */
			return false;
	}
	return !cie.failed;
}

static bool add_ranges(struct elf_file *file, const struct frame_bytes *frames)
{
	struct cursor rest = cursor_over(frames->bytes, frames->size);
	for (struct cursor entry; entry = next_entry(&rest), cursor_left(&entry);) {
		size_t here = (size_t)(entry.at - frames->bytes);
		uint32_t back_to_cie = cursor_u32(&entry);
		uint8_t encoding;
		if (!back_to_cie || back_to_cie > here ||
		    !read_encoding(frames, here - back_to_cie, &encoding))
			continue;
		struct frame_range range = { .start = read_pointer(frames, &entry, encoding) };
		range.end = range.start + read_value(frames, &entry, encoding);
		if (!entry.failed && range.end > range.start && !vec_push(&file->frames, range))
			return false;
	}
	return true;
}

/* By its section, or without section headers by the pointer that starts .eh_frame_hdr. */
static bool locate(const struct elf_file *file, struct frame_bytes *frames)
{
	GElf_Shdr section;
	if (elf_file_section(file, ".eh_frame", &section)) {
		frames->address = section.sh_addr;
		frames->size = MIN(section.sh_size, elf_file_stored_size(file, section.sh_addr));
		return frames->size;
	}
	uint8_t bytes[12];
	struct frame_bytes header = { bytes, 0, file->frame_header.address, frames->is_64_bit };
	if (file->frame_header.file_size)
		header.size = elf_file_read(file, header.address, bytes, sizeof(bytes));
	struct cursor cursor = cursor_over(bytes, header.size);
	uint8_t version = cursor_u8(&cursor), encoding = cursor_u8(&cursor);
	cursor_u16(&cursor); /* the encodings of the search table */
	frames->address = read_pointer(&header, &cursor, encoding);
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
	struct frame_bytes frames = { .is_64_bit = file->header.e_ident[EI_CLASS] == ELFCLASS64 };
	if (file->header.e_ident[EI_DATA] != ELFDATA2LSB || !locate(file, &frames))
		return;
	AUTO_FREE uint8_t *bytes = malloc(frames.size);
	frames.bytes = bytes;
	if (bytes)
		frames.size = elf_file_read(file, frames.address, bytes, frames.size);
	if (!bytes || !add_ranges(file, &frames)) {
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

const struct frame_range *elf_frames_find(struct elf_file *file, uint64_t address)
{
	if (!file->frames_loaded)
		load(file);
	file->frames_loaded = true;
	if (!file->frames.count)
		return NULL;
	return bsearch(&address, file->frames.items, file->frames.count,
		       sizeof(*file->frames.items), compare_with_range);
}
