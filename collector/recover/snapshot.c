#include "collector/recover/snapshot.h"

#include "base/cursor.h"

enum {
	MOST_FRAME_BYTES = 256,
};

static struct x86_value sampled(const struct perf_event_attr *attr, const struct sample *sample,
				unsigned number)
{
	uint64_t bits;
	return sample_user_register(attr, sample, number, &bits) ? x86_known(bits) : X86_UNKNOWN;
}

bool snapshot_take(struct snapshot *snapshot, const struct code_place *place,
		   struct word_cache *words, const struct perf_event_attr *attr,
		   const struct sample *sample)
{
	if (sample->user_abi != PERF_SAMPLE_REGS_ABI_64 ||
	    (place->elf && !elf_file_is_x86_64(place->elf)))
		return false;
	/* A sample in the kernel comes with the registers of the last user instruction. */
	struct x86_value ip = sampled(attr, sample, SAMPLED_IP);
	if (x86_is_known(ip) && ip.bits != sample->ip)
		return false;

	*snapshot = (struct snapshot){
		.place = place,
		.words = words,
		.ip = sample->ip - code_bias(place),
		.state.flags = sampled(attr, sample, SAMPLED_FLAGS),
		.bases.image = code_bias(place),
		.stack = sample->user_stack,
		.stack_size = sample->user_stack_size,
		.bases.thread =
			place->thread_pointer ? x86_known(place->thread_pointer) : X86_UNKNOWN,
	};
	for (int reg = 0; reg < X86_REGISTERS; reg++)
		snapshot->state.registers[reg] = sampled(attr, sample, x86_sampled_number(reg));
	return true;
}

struct x86_value snapshot_read_stack(const struct snapshot *snapshot, struct x86_value address,
				     unsigned bytes)
{
	struct x86_value offset =
		x86_subtract(address, snapshot->state.registers[ABI_STACK_POINTER]);
	uint64_t bits = 0;
	if (!x86_is_known(offset) || bytes > sizeof(bits))
		return X86_UNKNOWN;
	struct cursor stack = cursor_over(snapshot->stack, snapshot->stack_size);
	cursor_take(&stack, offset.bits);
	cursor_copy(&stack, &bits, bytes);
	return stack.failed ? X86_UNKNOWN : x86_known(bits);
}

struct x86_value snapshot_read_later(const struct snapshot *snapshot, int64_t displacement)
{
	struct x86_value frame = snapshot->state.registers[ABI_FRAME_POINTER];
	struct x86_value depth = x86_subtract(frame, snapshot->state.registers[ABI_STACK_POINTER]);
	uint64_t below = -(uint64_t)displacement;
	if (!x86_is_known(depth) || depth.bits > MOST_FRAME_BYTES || below <= depth.bits ||
	    below < sizeof(uint64_t) || below > depth.bits + ABI_RED_ZONE_BYTES)
		return X86_UNKNOWN;

	/* In one read, so that the variable and the return address are of the same moment. */
	uint8_t bytes[ABI_RED_ZONE_BYTES + MOST_FRAME_BYTES + 2 * sizeof(uint64_t)];
	struct cursor now =
		cursor_over(bytes, code_read_process(snapshot->place, frame.bits - below, bytes,
						     below + 2 * sizeof(uint64_t)));
	uint64_t variable = cursor_u64(&now);
	cursor_take(&now, below); /* to just after the saved rbp */
	uint64_t returns_to = cursor_u64(&now);
	struct x86_value then = snapshot_read_stack(snapshot, x86_add(frame, x86_known(8)), 8);
	return !now.failed && x86_is_known(then) && then.bits == returns_to ? x86_known(variable)
									    : X86_UNKNOWN;
}
