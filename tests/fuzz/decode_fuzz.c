/* The input is a sample's registers and then generated code, which is sampled at every byte. */
#include <linux/hw_breakpoint.h>

#include "base/arch/abi.h"
#include "base/cursor.h"
#include "base/number.h"
#include "collector/process/proc/proc.h"
#include "collector/recover/decoder.h"

enum {
	REGISTERS = 18,
	MOST_CODE_BYTES = 256,
};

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
