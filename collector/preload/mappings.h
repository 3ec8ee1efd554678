#pragma once

/* Finds the allocator's code, to tell its mappings from the program's. */
void mappings_start(void);
/* syscall() for SYS_mmap, SYS_mremap and SYS_munmap, while mappings are tracked. */
long mappings_system_call(long number, long a, long b, long c, long d, long e, long f);
