#pragma once

/* Finds the allocator's code, to tell its mappings from the program's. */
void mappings_start(void);
