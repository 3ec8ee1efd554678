/*
 * The input is three small numbers and then a function's code. Its blocks and loops are checked,
 * with the jump tables that it holds. Then it is disassembled, and its accesses are followed.
 */
#include <elf.h>
#include <stdio.h>

#include "analyzer/names/loops/motion.h"
#include "base/arch/disassembly.h"
#include "base/arch/function_file.h"
#include "base/number.h"
#include "tests/unit/support/flow_checks.h"

enum {
	NUMBERS = 3,
	MOST_CODE_BYTES = 256,
	CODE_ADDRESS = 0x1000,
};

/* The least ELF file that maps the code. */
struct code_image {
	Elf64_Ehdr header;
	Elf64_Phdr segment;
	uint8_t code[MOST_CODE_BYTES];
};

static struct error *open_image(const void *code, size_t size, struct elf_file **elf)
{
	struct code_image image = {
		.header = { .e_ident = { ELFMAG0, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB,
					 EV_CURRENT },
			    .e_type = ET_EXEC,
			    .e_machine = EM_X86_64,
			    .e_version = EV_CURRENT,
			    .e_phoff = offsetof(struct code_image, segment),
			    .e_phentsize = sizeof(image.segment),
			    .e_phnum = 1 },
		.segment = { .p_type = PT_LOAD,
			     .p_flags = PF_R | PF_X,
			     .p_offset = offsetof(struct code_image, code),
			     .p_vaddr = CODE_ADDRESS,
			     .p_filesz = size,
			     .p_memsz = size },
	};
	memcpy(image.code, code, size);
	return elf_file_from_bytes(&image, sizeof(image), elf);
}

/* `cold` is where a second piece starts. It may overlap the first, as a damaged file's can. */
static void check_control_flow(const void *code, size_t size, uint8_t hot_size, uint8_t cold)
{
	AUTO(elf_file_close) struct elf_file *elf = NULL;
	CLEANUP(x86_function_clear) struct x86_function function = { .entry = CODE_ADDRESS };
	CLEANUP(x86_control_flow_clear) struct x86_control_flow flow = { 0 };
	CLEANUP(x86_loops_clear) struct x86_loops loops = { 0 };
	if (open_image(code, size, &elf) ||
	    x86_function_read(&function, elf, CODE_ADDRESS, hot_size ?: size) ||
	    x86_function_read(&function, elf, CODE_ADDRESS + cold, size))
		abort();
	x86_function_index(&function);
	if (x86_control_flow_build(&flow, &function, elf) || x86_loops_find(&loops, &flow))
		abort();
	const char *fault = fault_in_flow(&loops);
	if (fault) {
		fprintf(stderr, "%s\n", fault);
		abort();
	}
}

static void read_loops(const uint8_t *code, size_t size, uint8_t element_bytes)
{
	AUTO(elf_file_close) struct elf_file *elf = NULL;
	CLEANUP(reading_clear) struct reading reading = { 0 };
	if (open_image(code, size, &elf) ||
	    reading_make(&reading, elf, CODE_ADDRESS, CODE_ADDRESS + size))
		abort();
	SCOPE_FOREACH(step, &reading, NULL) {
		size_t at = step->code->address - CODE_ADDRESS;
		if (x86_disassemble(code + at, size - at, step->code->address).length > size - at)
			abort();
		if (!step->address)
			continue;
		struct motion motion;
		motion_find(&reading, step, element_bytes, &motion);
		if (motion.pace.kind == PACE_CONSTANT)
			motion_stride(&motion, element_bytes);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (size <= NUMBERS)
		return 0;
	size_t code_size = MIN(size - NUMBERS, MOST_CODE_BYTES);
	check_control_flow(data + NUMBERS, code_size, data[0], data[1]);
	read_loops(data + NUMBERS, code_size, data[2]);
	return 0;
}
