/* Finds the file that a module was, and never settles for another. */
#pragma once

#include "analyzer/names/module.h"

/* The caller's to close. Sets the module's `problem` and `differs`. */
struct elf_file *locate_binary(struct naming *naming, struct module *module);
