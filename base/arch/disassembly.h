/* x86-64 instructions as people read them: in Intel's syntax, as `objdump -M intel` has it. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct x86_text {
	size_t length;	 /* of the instruction; 0 if the bytes are none */
	uint64_t target; /* of a direct jump or call, or of an operand relative to RIP; else 0 */
	char text[128];
};

/* `address` is where the bytes lie. */
struct x86_text x86_disassemble(const uint8_t *bytes, size_t size, uint64_t address);
