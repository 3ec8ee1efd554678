/* What this machine's kernel tells of itself. */
#pragma once

#include "collector/process/module.h"

#define RUNNING_KALLSYMS "/proc/kallsyms"

/* "" if it has none. */
void running_kernel_build_id(char hex[BUILD_ID_TEXT_BYTES]);
/* Why its symbols have no addresses, and the least change that shows them. */
const char *running_kernel_why_hidden(void);

/* Its memory, through /proc/kcore. Starts zeroed. */
struct kernel_memory {
	int fd;
	struct Elf *core; /* NULL if it cannot be read, which takes CAP_SYS_RAWIO */
};

void kernel_memory_open(struct kernel_memory *memory);
void kernel_memory_close(struct kernel_memory *memory);
/* False unless it got all. */
bool kernel_memory_read(const struct kernel_memory *memory, uint64_t address, void *buffer,
			size_t size);
