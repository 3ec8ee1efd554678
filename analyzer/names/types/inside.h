/* What lies at an offset inside a type. */
#pragma once

#include "analyzer/names/types/type.h"

/* The offset within a `part` of `whole` (or `whole` itself) that covers `offset`; else negative. */
int64_t inside_part(const struct type *whole, int64_t offset, const struct type *part);
/* What the pointer stored at `offset` points to. NULL if a union leaves that open. */
struct type *inside_pointee(const struct type *whole, int64_t offset);
/* Whether `offset` is in an array along which steps of `stride` stay in one field. */
bool inside_array(const struct type *whole, int64_t offset, uint64_t stride);
/* Whether a number or a pointer covers `offset`, and none there can be of the wanted kind. */
bool inside_other_number(const struct type *whole, int64_t offset, bool wants_float);
/* Whether `offset` is in the first element of an array whose elements take `stride` bytes. */
bool inside_first_element(const struct type *whole, int64_t offset, uint64_t stride);
