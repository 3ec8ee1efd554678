/* The input is both an .eh_frame section and the stack that its rules are applied to. */
#include <stdlib.h>

#include "collector/resolve/frame_step.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct cfi_section section = { data, size };
	for (size_t offset = 0; offset < size; offset += 4) {
		struct cfi_entry entry;
		struct cfi_row row;
		if (!cfi_read_entry(&section, offset, &entry) ||
		    !cfi_find_row(&entry, entry.end - 1, &row))
			continue;
		if (cfi_find_row(&entry, entry.end, &(struct cfi_row){ 0 }))
			abort();
		struct stack_copy stack = { data, 0, size };
		struct frame_registers registers = { .known = (1U << CFI_COLUMNS) - 1 };
		frame_step_by_row(&entry, &row, &stack, &registers);
		frame_step_by_pointer(&stack, &registers);
	}
	return 0;
}
