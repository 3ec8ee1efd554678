/*
 * Reads from .eh_frame how to step from a return address to the one before it. It covers what
 * x86-64 compilers emit at call sites, and ends the stack at anything else. libunwind would
 * allocate, lock and open descriptors inside the program, and its answers cannot be kept in a word.
 */
#pragma once

#include "collector/preload/loader.h"

/* Where the canonical frame address (CFA) is. The next return address lies just below it. */
enum frame_base {
	FRAME_LAST,	 /* there is no caller, or no way to find it */
	FRAME_SP,	 /* rsp + offset */
	FRAME_BP,	 /* rbp + offset */
	FRAME_REALIGNED, /* stored at rbp - offset; the caller's rbp is stored at rbp */
};

struct frame_rule {
	uint32_t base : 2;
	uint32_t is_tracker : 1;     /* the code is our own */
	uint32_t is_substantial : 1; /* it saves several registers, as only optimised code does */
	uint32_t bp_words : 9; /* the caller's rbp is this far below the CFA; 0: still in rbp */
	uint32_t offset_words : 19;
};

struct frame_rule frame_rule_find(const struct loaded_object *object, uintptr_t return_address);
