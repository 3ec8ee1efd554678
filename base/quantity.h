/*
 * Numbers as people type them: 4k, 1.5M, 1e6, 0x40, 8MiB, 500ms, 1m30s. Units are read in any case,
 * and may follow a blank. Each function reads all of `length` bytes, or returns false.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A whole number; k, M and G are powers of 1000. */
bool quantity_count(const char *text, size_t length, uint64_t *count);
/* K, M and G are powers of 1024, with or without B or iB. A fraction of a byte is rounded. */
bool quantity_bytes(const char *text, size_t length, uint64_t *bytes);
/* Seconds, unless a unit from ns to d follows. A time too long to count gives INT64_MAX. */
bool quantity_duration(const char *text, size_t length, int64_t *time_ns);
