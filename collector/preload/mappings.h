#pragma once

/* Finds the allocator's code, whose mappings hold blocks and are no objects themselves. */
void mappings_start(void);
