/*
 * The general registers of x86-64 and what the System V ABI says of them. Three numberings meet
 * here: ours (enum x86_register), DWARF's, and the one by which perf events sample registers.
 * This header needs no library, so the preloaded tracker can include it.
 */
#pragma once

#include <stdint.h>

/* In the order in which instructions encode them. */
enum x86_register {
	X86_NO_REGISTER = -1,
	X86_RAX,
	X86_RCX,
	X86_RDX,
	X86_RBX,
	X86_RSP,
	X86_RBP,
	X86_RSI,
	X86_RDI,
	X86_R8,
	X86_R9,
	X86_R10,
	X86_R11,
	X86_R12,
	X86_R13,
	X86_R14,
	X86_R15,
	X86_REGISTERS,
};

/* A set of registers has one bit for each. X86_NO_REGISTER gives the empty set. */
static inline uint16_t x86_bit(int reg)
{
	return reg < 0 ? 0 : (uint16_t)(1U << reg);
}

enum {
	ABI_STACK_POINTER = X86_RSP,
	ABI_FRAME_POINTER = X86_RBP, /* in functions that keep one */
	ABI_RESULT = X86_RAX,
	ABI_SECOND_RESULT = X86_RDX, /* the upper half of a result of 16 bytes */
};

/* Sets of registers. */
enum {
	/* They carry the first six integers and pointers: rdi, rsi, rdx, rcx, r8, r9 in turn. */
	ABI_ARGUMENTS = 1 << X86_RDI | 1 << X86_RSI | 1 << X86_RDX | 1 << X86_RCX | 1 << X86_R8 |
			1 << X86_R9,
	/* A call may change these. */
	ABI_CALLER_SAVED = ABI_ARGUMENTS | 1 << ABI_RESULT | 1 << X86_R10 | 1 << X86_R11,
	/* A function that uses one of these first pushes it, and pops it before it returns. */
	ABI_CALLEE_SAVED = 1 << X86_RBX | 1 << X86_RBP | 1 << X86_R12 | 1 << X86_R13 |
			   1 << X86_R14 | 1 << X86_R15,
};

enum {
	/* A function that calls nothing may keep its variables this far below the stack pointer. */
	ABI_RED_ZONE_BYTES = 128,
};

/* DWARF's numbers, in location expressions and in call frame information. */
enum {
	DWARF_FRAME_POINTER = 6,
	DWARF_STACK_POINTER = 7,
	DWARF_RETURN_ADDRESS = 16, /* a column of the unwind table, after the general registers */
};

/* X86_NO_REGISTER for any but a general register. */
static inline enum x86_register x86_register_from_dwarf(int number)
{
	static const int8_t first_eight[] = { X86_RAX, X86_RDX, X86_RCX, X86_RBX,
					      X86_RSI, X86_RDI, X86_RBP, X86_RSP };
	if (number < 0 || number >= X86_REGISTERS)
		return X86_NO_REGISTER;
	return number < X86_R8 ? first_eight[number] : number;
}

/*
 * Bit numbers in perf_event_attr.sample_regs_user. The kernel calls them PERF_REG_X86_*, but only
 * an x86 host has that header, and a recording can be imported on any host.
 */
enum {
	SAMPLED_STACK_POINTER = 7,
	SAMPLED_IP = 8,
	SAMPLED_FLAGS = 9,
	SAMPLED_R8 = 16, /* r9 to r15 follow; the segment registers lie before it */
};

static inline unsigned x86_sampled_number(enum x86_register reg)
{
	static const uint8_t first_eight[] = {
		[X86_RAX] = 0, [X86_RBX] = 1, [X86_RCX] = 2, [X86_RDX] = 3,
		[X86_RSI] = 4, [X86_RDI] = 5, [X86_RBP] = 6, [X86_RSP] = SAMPLED_STACK_POINTER,
	};
	return reg < X86_R8 ? first_eight[reg] : SAMPLED_R8 + reg - X86_R8;
}

/*
 * Values of sample_regs_user to ask of the kernel that we run on: the stack pointer alone, or the
 * general registers with the instruction pointer and the flags. Only x86-64 code is decoded, so
 * other hosts have no use for more than the stack pointer.
 */
#if defined(__x86_64__)
#define SAMPLE_STACK_POINTER_MASK (UINT64_C(1) << SAMPLED_STACK_POINTER)
#define SAMPLE_GENERAL_REGISTERS_MASK                                                              \
	(((UINT64_C(2) << SAMPLED_FLAGS) - 1) | UINT64_C(0xff) << SAMPLED_R8)
#elif defined(__aarch64__)
#define SAMPLE_STACK_POINTER_MASK (UINT64_C(1) << 31) /* PERF_REG_ARM64_SP */
#define SAMPLE_GENERAL_REGISTERS_MASK SAMPLE_STACK_POINTER_MASK
#else
#define SAMPLE_STACK_POINTER_MASK UINT64_C(0)
#define SAMPLE_GENERAL_REGISTERS_MASK UINT64_C(0)
#endif
