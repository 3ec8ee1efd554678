/* The lock that a recorder holds on its capture, beside SQLite's own. */
#pragma once

#include <stdbool.h>

/*
 * False if another recorder holds it. It lasts until `fd` is closed, which must come after closing
 * SQLite's connection: closing any descriptor of a file drops the process's POSIX locks on it.
 */
bool lock_take(int fd);
bool lock_is_held(int fd);
