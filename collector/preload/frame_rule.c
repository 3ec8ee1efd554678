#include "collector/preload/frame_rule.h"

#include "base/arch/abi.h"
#include "base/elf/cfi.h"

/* DWARF's numbers for pointer encodings and expression operators. */
enum {
	POINTER_FORMAT = 0x0f,
	POINTER_UDATA4 = 0x03,
	POINTER_SDATA4 = 0x0b,
	POINTER_DATA_RELATIVE = 0x30,

	OP_DEREF = 0x06,
	OP_BREG_BP = 0x70 + DWARF_FRAME_POINTER,
};

enum {
	SUBSTANTIAL_REGISTERS = 3, /* besides a frame pointer */
};

/* The FDE of the last function that starts at or before `address`, by the linker's sorted table. */
static const uint8_t *find_fde(const uint8_t *header, uintptr_t address)
{
	const struct {
		uint8_t version, pointer_encoding, count_encoding, table_encoding;
		int32_t eh_frame;
		uint32_t count;
		struct {
			int32_t function, fde;
		} table[];
	} *index = (const void *)header;
	if (!index || index->version != 1 ||
	    (index->pointer_encoding & POINTER_FORMAT) != POINTER_SDATA4 ||
	    index->count_encoding != POINTER_UDATA4 ||
	    index->table_encoding != (POINTER_DATA_RELATIVE | POINTER_SDATA4))
		return NULL;
	uint32_t low = 0, high = index->count;
	while (low < high) {
		uint32_t middle = low + (high - low) / 2;
		if ((uintptr_t)header + index->table[middle].function <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? header + index->table[low - 1].fde : NULL;
}

static bool find_entry(const struct loaded_object *object, uintptr_t address,
		       struct cfi_entry *entry)
{
	uintptr_t fde = (uintptr_t)find_fde(object->eh_frame_hdr, address);
	struct loaded_object part = *object;
	if (!fde || !(loader_object_holds(&part, fde) || loader_find_object(fde, &part)))
		return false;
	const struct cfi_section section = { (const uint8_t *)part.start, part.end - part.start,
					     part.start };
	return cfi_read_entry(&section, fde - part.start, entry);
}

/* gcc's two expressions for a realigned stack: "rbp + offset", with or without a load. */
static bool read_bp_expression(struct cursor expression, bool loads, int64_t *offset)
{
	if (cursor_u8(&expression) != OP_BREG_BP)
		return false;
	*offset = cursor_sleb(&expression);
	return (!loads || cursor_u8(&expression) == OP_DEREF) && !cursor_left(&expression);
}

/* Also gives the rule's two offsets, in bytes. */
static enum frame_base base_of(const struct cfi_entry *entry, const struct cfi_row *row,
			       int64_t *offset, int64_t *bp_offset)
{
	struct cfi_rule cfa = row->cfa, bp = row->columns[DWARF_FRAME_POINTER];
	if (cfa.kind == CFI_EXPRESSION && bp.kind == CFI_AT_EXPRESSION &&
	    read_bp_expression(cfi_expression(entry, cfa), true, offset) &&
	    read_bp_expression(cfi_expression(entry, bp), false, bp_offset) && !*bp_offset) {
		*offset = -*offset;
		return FRAME_REALIGNED;
	}
	*offset = cfa.offset;
	*bp_offset = -(int64_t)bp.offset;
	if (cfa.kind != CFI_REGISTER ||
	    !(bp.kind == CFI_UNCHANGED || (bp.kind == CFI_AT_CFA && bp.offset < 0)))
		return FRAME_LAST;
	return cfa.column == DWARF_STACK_POINTER   ? FRAME_SP
	       : cfa.column == DWARF_FRAME_POINTER ? FRAME_BP
						   : FRAME_LAST;
}

static struct frame_rule rule_of(const struct cfi_entry *entry, const struct cfi_row *row)
{
	int64_t offset, bp_offset;
	enum frame_base base = base_of(entry, row, &offset, &bp_offset);
	int saved = 0;
	for (uint32_t bits = row->ever_saved & ~(1U << DWARF_RETURN_ADDRESS); bits;
	     bits &= bits - 1)
		saved++;
	struct frame_rule rule = { .base = base,
				   .is_substantial =
					   saved - (base != FRAME_SP) >= SUBSTANTIAL_REGISTERS,
				   .bp_words = (uint32_t)(bp_offset / 8),
				   .offset_words = (uint32_t)(offset / 8) };
	struct cfi_rule return_address = row->columns[DWARF_RETURN_ADDRESS];
	bool fits = (int64_t)rule.offset_words * 8 == offset &&
		    (int64_t)rule.bp_words * 8 == bp_offset && return_address.kind == CFI_AT_CFA &&
		    return_address.offset == -8;
	return fits ? rule : (struct frame_rule){ FRAME_LAST };
}

struct frame_rule frame_rule_find(const struct loaded_object *object, uintptr_t return_address)
{
	uintptr_t call = return_address - 1;
	struct cfi_entry entry;
	struct cfi_row row;
	if (!find_entry(object, call, &entry) || entry.is_signal_frame ||
	    !cfi_find_row(&entry, call, &row))
		return (struct frame_rule){ FRAME_LAST };
	return rule_of(&entry, &row);
}
