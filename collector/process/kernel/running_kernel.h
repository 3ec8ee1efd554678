/* What this machine's kernel tells of itself. */
#pragma once

#include "collector/process/module.h"

#define RUNNING_KALLSYMS "/proc/kallsyms"

/* "" if it has none. */
void running_kernel_build_id(char hex[BUILD_ID_TEXT_BYTES]);
/* Why its symbols have no addresses, and the least change that shows them. */
const char *running_kernel_why_hidden(void);
/* Copies its memory from /proc/kcore, which takes CAP_SYS_RAWIO. False unless it got all. */
bool running_kernel_read(uint64_t address, void *buffer, size_t size);
