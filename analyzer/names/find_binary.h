/* Finds the file that a module was, and never settles for another. */
#pragma once

#include "analyzer/names/named_module.h"

/* The caller's to close. Sets the module's `problem` and `differs`. */
struct elf_file *find_binary(struct naming *naming, struct named_module *module);
