/* A type, flattened into the fields that its bytes belong to. See types in schema/names.sql. */
#pragma once

#include <stdint.h>

#include "base/arena.h"

struct field {
	int64_t id; /* 0 until it is stored */
	const char *name, *type_name;
	int64_t offset, size;
};

/* Offset x is in the field if lo <= x < hi and (x - lo) % stride < width. */
struct field_range {
	int64_t lo, hi, stride, width;
	struct field *field;
};

struct layout {
	const char *identity;
	int64_t id; /* 0 until it is stored */
	const char *name;
	int64_t size;
	struct field_range *ranges; /* by lo */
	size_t range_count;
};

/* NULL in a hole. */
const struct field_range *layout_range_at(const struct layout *layout, int64_t offset);
