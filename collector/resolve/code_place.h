/* Where a sampled IP lies, and so where the code around it can be read. */
#pragma once

#include "collector/process/inspector.h"

struct code_place {
	struct elf_file *elf; /* outlives the decoder; NULL for JIT code, the vdso or a lost file */
	uint64_t bias;	      /* with `elf`: run-time address minus ELF address */
	uint64_t start, end;  /* the executable mapping */
	const uint8_t *copy;  /* of all that, for a function of the kernel; else NULL */
	pid_t tid;	      /* whose memory may be read; 0 if it is gone or foreign */
	const struct inspector *inspector; /* reads it; needed only with `tid` */
	uint64_t thread_pointer;	   /* the thread's fs base; 0 if unknown */
};
