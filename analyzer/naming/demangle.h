#pragma once

/* A C++ or Rust symbol as its author wrote it, else a copy. NULL when memory ran out. */
char *demangle(const char *symbol);
