/* What /proc/self/status says, read with only such calls as the dynamic loader makes. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct own_status {
	uint64_t seccomp_filters; /* before Linux 5.9, 1 stands for any number */
	uint64_t threads;
	uint64_t mapped_bytes;
};

/* False if it cannot be read. */
bool own_status_read(struct own_status *status);
