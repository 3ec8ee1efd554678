/* Whole small files, as /proc and sysfs have them. Errors carry the errno. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

/* "/sys", or what LOADSTONE_SYSFS names. */
const char *sysfs_root(void);

/*
 * Reads the file whose path the format gives, up to 64 MiB. *text is the caller's to free, and is
 * terminated, though it may hold NULs of its own. `size` may be NULL.
 */
MUST_CHECK PRINTF_LIKE(3, 4) struct error *file_read(char **text, size_t *size,
						     const char *path_format, ...);
/* A file that holds one number, perhaps negative. `base` is as for cursor_number. */
MUST_CHECK PRINTF_LIKE(3, 4) struct error *file_read_number(int64_t *value, unsigned base,
							    const char *path_format, ...);
/* Opens for reading; -1 and errno for anything but a regular file, so a FIFO cannot hang us. */
int file_open_regular(const char *path);
/* A second descriptor for the same file, closed on exec; or -1 with errno set. */
int file_duplicate(int fd);
