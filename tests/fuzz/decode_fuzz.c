/*
 * The input is a sample's registers and then generated code. The code is sampled at every byte, and
 * its blocks and loops are checked, with the jump tables that it holds.
 */
#include <linux/hw_breakpoint.h>
#include <stdio.h>

#include "base/arch/function_file.h"
#include "base/cursor.h"
#include "base/number.h"
#include "collector/process/proc/proc.h"
#include "collector/recover/decoder.h"
#include "tests/unit/support/flow_checks.h"

enum {
	REGISTERS = 18,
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

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct cursor input = cursor_over(data, size);
	uint64_t registers[REGISTERS];
	cursor_copy(&input, registers, sizeof(registers));
	struct decoder *decoder;
	if (input.failed || decoder_create(&decoder))
		return 0;

	struct code_place place = { .start = (uintptr_t)input.at,
				    .tid = getpid(),
				    .inspector = &proc_inspector };
	place.end = place.start + MIN(cursor_left(&input), MOST_CODE_BYTES);
	check_control_flow(input.at, place.end - place.start, data[0], data[1]);
	bool watches = size % 2;
	const struct perf_event_attr attr = { .sample_regs_user = 0xff03ff,
					      .bp_len = 8,
					      .bp_type = HW_BREAKPOINT_RW };
	struct sample sample = {
		.addr = registers[0],
		.user_abi = PERF_SAMPLE_REGS_ABI_64,
		.user_regs = registers,
		.user_stack = data,
		.user_stack_size = size,
	};
	for (sample.ip = place.start; sample.ip < place.end; sample.ip++) {
		struct decoded_access access;
		registers[SAMPLED_IP] = sample.ip;
		error_free((watches ? decoder_recover_watched
				    : decoder_recover)(decoder, &place, &attr, &sample, &access));
		if (watches && !access.quality)
			abort();
	}
	decoder_free(decoder);
	return 0;
}
