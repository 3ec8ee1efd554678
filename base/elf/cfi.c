/* Reads the entries of .eh_frame. */
#include "base/elf/cfi.h"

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

static uint64_t read_value(const struct cfi_section *section, struct cursor *cursor,
			   uint8_t encoding)
{
	switch (encoding & POINTER_FORMAT_MASK) {
	case POINTER_NATIVE:
		return section->is_32_bit ? cursor_u32(cursor) : cursor_u64(cursor);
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

uint64_t cfi_read_pointer(const struct cfi_section *section, struct cursor *cursor,
			  uint8_t encoding)
{
	uint64_t here = section->address + (uint64_t)(cursor->at - section->bytes);
	uint64_t value = read_value(section, cursor, encoding);
	if ((encoding & POINTER_BASE_MASK) == POINTER_PC_RELATIVE)
		return here + value;
	if (encoding & POINTER_BASE_MASK)
		cursor_fail(cursor);
	return value;
}

struct cursor cfi_next_body(struct cursor *rest)
{
	uint32_t length = cursor_u32(rest);
	return cursor_slice(rest, length == UINT32_MAX ? cursor_u64(rest) : length);
}

static struct cursor body_at(const struct cfi_section *section, size_t offset)
{
	struct cursor rest = cursor_over(section->bytes, section->size);
	cursor_take(&rest, offset);
	return cfi_next_body(&rest);
}

/* How a CIE's functions are laid out. */
struct fde_format {
	uint8_t encoding; /* of their addresses */
	bool has_extras;  /* a block of them precedes the program */
};

static bool read_common(const struct cfi_section *section, struct cursor cie,
			struct cfi_entry *entry, struct fde_format *format)
{
	if (cursor_u32(&cie) != 0)
		return false;
	uint8_t version = cursor_u8(&cie);
	const char *letter = cursor_string(&cie);
	*format = (struct fde_format){ POINTER_NATIVE, *letter == 'z' };
	if (*letter && !format->has_extras)
		return false;
	entry->code_unit = cursor_uleb(&cie);
	entry->data_unit = cursor_sleb(&cie);
	entry->return_column = version == 1 ? cursor_u8(&cie) : cursor_uleb(&cie);
	entry->is_signal_frame = false;
	/* Each letter after the z announces one of the extras. */
	struct cursor extras = cursor_slice(&cie, format->has_extras ? cursor_uleb(&cie) : 0);
	for (; *letter; letter++) {
		if (*letter == 'R')
			format->encoding = cursor_u8(&extras);
		else if (*letter == 'P')
			read_value(section, &extras, cursor_u8(&extras));
		else if (*letter == 'L')
			cursor_u8(&extras);
		else if (*letter == 'S')
			entry->is_signal_frame = true;
	}
	entry->common_program = cie;
	return !extras.failed;
}

bool cfi_read_entry(const struct cfi_section *section, size_t offset, struct cfi_entry *entry)
{
	struct cursor fde = body_at(section, offset);
	if (!cursor_left(&fde))
		return false;
	size_t here = (size_t)(fde.at - section->bytes);
	uint32_t back_to_cie = cursor_u32(&fde);
	struct fde_format format;
	if (!back_to_cie || back_to_cie > here ||
	    !read_common(section, body_at(section, here - back_to_cie), entry, &format))
		return false;
	entry->start = cfi_read_pointer(section, &fde, format.encoding);
	entry->end = entry->start + read_value(section, &fde, format.encoding);
	if (format.has_extras)
		cursor_take(&fde, cursor_uleb(&fde));
	entry->program = fde;
	return !fde.failed && entry->end > entry->start;
}
