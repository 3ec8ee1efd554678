/* What a sample holds of its thread's state. */
#pragma once

#include "base/arch/machine.h"
#include "collector/recover/code_reader.h"

struct snapshot {
	const struct code_place *place;
	struct word_cache *words;
	uint64_t ip; /* as an address of code_reader.h */
	struct x86_state state;
	struct x86_bases bases;
	const uint8_t *stack; /* a copy of the bytes at rsp */
	size_t stack_size;
};

/* False unless the sample was taken in 64-bit user code and has its registers. */
bool snapshot_take(struct snapshot *snapshot, const struct code_place *place,
		   struct word_cache *words, const struct perf_event_attr *attr,
		   const struct sample *sample);
/* Up to eight bytes at a run-time address, if the copy of the stack has them. */
struct x86_value snapshot_read_stack(const struct snapshot *snapshot, struct x86_value address,
				     unsigned bytes);
/*
 * What a leaf function's variable at rbp + `displacement` holds by now. The copy of the stack
 * misses these, which lie below rsp. Unknown unless the frame is still that of a call from the same
 * place.
 */
struct x86_value snapshot_read_later(const struct snapshot *snapshot, int64_t displacement);
