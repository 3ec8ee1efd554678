/* What an instruction is about to access, from Zydis alone: it shares no code with recovery. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/user.h>

struct truth {
	uint64_t ip;
	bool repeats;
	int count;
	struct true_access {
		uint64_t address;
		bool reads, writes;
	} accesses[4];
};

void truth_find(const uint8_t code[16], const struct user_regs_struct *registers,
		struct truth *truth);
