/* Tells the standard and system libraries' code, inlined or not, from the program's own. */
#pragma once

#include <stdbool.h>

/* By the path of its source. False for NULL. */
bool library_has_file(const char *path);
/* By a function's demangled name, for code without lines. False for NULL. */
bool library_has_function(const char *name);
/* By the qualified name of one of the library's types. False for NULL. */
bool library_is_iterator(const char *name);
/* By a Go name with its package, such as "sync/atomic.Int64". True also if it has no package. */
bool library_has_go_name(const char *name);
/* In Rust's "<Type as Trait>::method" the type decides, unless it is generic or built in. */
const char *library_owner(const char *function);
