/* mmap, mremap and munmap under a fix. */
#pragma once

/* Puts its functions into `next`. */
void fixed_mappings_start(void);
