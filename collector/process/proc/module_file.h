/* Opens the very file that a live process has mapped. See inspector.h for both functions. */
#pragma once

#include "collector/process/inspector.h"

struct elf_file *module_file_open(const struct mapped_file *file, pid_t tid);
bool module_file_name_is_path(const struct mapped_file *file, pid_t tid);
