/* Finds a live thread's thread-local blocks without stopping it. x86-64 with glibc only. */
#pragma once

#include "collector/process/space.h"

/* How every thread control block starts. */
struct control_block {
	uint64_t self, vector, self_again;
};

/* Where the block of the image that has this executable mapping lies for a thread, or 0. */
uint64_t tls_block(struct space *space, struct mapping *code, pid_t tid, uint64_t thread_pointer,
		   uint64_t *size);
