/* A contended `x++` stalls on its load, so a load needs to know whether it is half of an update. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
	WRITE_BACK_REACH_BYTES = 256
};

/* Whether `code` starts with a plain load, and stores to the same address before any branch. */
bool write_back_follows(const uint8_t *code, size_t size);
