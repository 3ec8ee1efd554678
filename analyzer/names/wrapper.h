/* Tells the functions that allocate for others from those that know what the memory is for. */
#pragma once

#include "analyzer/names/named_instruction.h"

bool wrapper_is_function(const struct analysis_options *options, const struct source_frame *frame);
/* With -g1 or -gline-tables-only, a function's entry has little but its name. */
bool wrapper_has_signature(const struct die *function);
/* Whether it returns void *. */
bool wrapper_returns_untyped(const struct die *function);
/* Whether it is a constructor, or returns a pointer or a struct: its caller gets what it makes. */
bool wrapper_is_maker(const struct source_frame *frame);
/* Whether it is C++ or Rust library code, which may keep the block rather than return it. */
bool wrapper_is_container(const struct source_frame *frame);
/* What its own signature says that it allocates, as with allocator<T> and RawVec<T>; or NULL. */
struct type *wrapper_promised_type(const struct source_frame *frame);
/* Whether a module is an allocator or a language's runtime, all of whose code is a wrapper. */
bool wrapper_is_module(const struct named_module *module);
/* Whether it is that, or another library that comes with the system or the compiler. */
bool wrapper_is_system_module(const struct named_module *module);
/* Whether a container's function stores the block, so that what its callers return is not that. */
bool wrapper_keeps_block(const struct source_frame *frame);
/* Whether it belongs to a hash table that keeps its control bytes in one block with its buckets. */
bool wrapper_is_flat_table(const struct source_frame *frame);
/* If it is a method of a C++ string, the name of the characters' type. Else NULL. */
const char *wrapper_string_character(const struct source_frame *frame);
