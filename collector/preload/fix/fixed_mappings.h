/* mmap, mremap and munmap under a fix. */
#pragma once

/* Puts its functions into `next`. */
void fixed_mappings_start(void);
/* The program's own mbind, as libnuma makes it. It must not undo a fix, if there is one. */
long fixed_mappings_bind(long start, long size, long mode, long nodes, long node_limit, long flags);
