/* Finds the file that a module was, and never settles for another. */
#pragma once

#include "analyzer/names/named_module.h"

/* The caller's to close. Sets the module's `problem` and `differs`. */
struct elf_file *find_binary(struct naming *naming, struct named_module *module);
/* Whether the recorder has it open, but its path on this host leads to another file or to none. */
bool find_binary_is_only_held(struct naming *naming, const struct named_module *module);
/* Reads the whole file. False if it cannot. */
bool find_binary_sum(const struct elf_file *elf, struct file_sum *sum);
