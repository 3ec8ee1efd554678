/*
 * Call frame information (CFI) as .eh_frame holds it: for each instruction, where its caller's
 * registers are. The format is DWARF's, with the LSB's changes. The heap tracker reads it inside
 * the profiled program, so this code does not allocate, and needs little stack.
 *
 * Call order: cfi_read_entry for a function, then cfi_find_row for an instruction in it.
 */
#pragma once

#include "base/cursor.h"

/* Memory that holds .eh_frame, and the address of its first byte. */
struct cfi_section {
	const uint8_t *bytes;
	size_t size;
	uint64_t address;
	bool is_32_bit;
};

/* One function's entry (FDE), with what it has in common with others (their CIE). */
struct cfi_entry {
	uint64_t start, end;
	bool is_signal_frame; /* its "caller" was interrupted, and made no call */
	uint64_t code_unit, return_column;
	int64_t data_unit;
	struct cursor common_program, program;
};

/* The CFA, or canonical frame address, is the stack pointer as it was before the call. */
enum __attribute__((packed)) cfi_rule_kind {
	CFI_UNCHANGED,
	CFI_UNDEFINED,	   /* for the return address: there is no caller */
	CFI_AT_CFA,	   /* stored at CFA + offset */
	CFI_CFA,	   /* CFA + offset */
	CFI_REGISTER,	   /* that of `column` + offset */
	CFI_AT_EXPRESSION, /* stored where cfi_expression says */
	CFI_EXPRESSION,	   /* what cfi_expression gives */
};

struct cfi_rule {
	enum cfi_rule_kind kind;
	uint8_t column;
	int32_t offset;
};

enum {
	CFI_COLUMNS = 17, /* x86-64's general registers, and the return address */
};

struct cfi_row {
	struct cfi_rule cfa, columns[CFI_COLUMNS];
	uint32_t ever_saved; /* a bit for each column that has been on the stack so far */
};

/* Reads a pointer or a length that is stored in one of the DW_EH_PE_* encodings. */
uint64_t cfi_read_pointer(const struct cfi_section *section, struct cursor *cursor,
			  uint8_t encoding);
/* Steps over the next CIE or FDE, and gives its body. That is empty at the end of the section. */
struct cursor cfi_next_body(struct cursor *rest);
/* False if the bytes at `offset` are damaged, or are a CIE. */
bool cfi_read_entry(const struct cfi_section *section, size_t offset, struct cfi_entry *entry);

/* cfi_row.c */

/* False if `address` is outside the entry, or the entry is damaged. */
bool cfi_find_row(const struct cfi_entry *entry, uint64_t address, struct cfi_row *row);
/* The DWARF expression of a rule that has one. */
struct cursor cfi_expression(const struct cfi_entry *entry, struct cfi_rule rule);
