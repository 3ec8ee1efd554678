/* The bounds of a Fortran array that is allocated, which DWARF leaves to run time. */
#pragma once

#include "analyzer/names/object.h"

/* From the text of its allocate statement, as in object_rows: "1:3,1:threads". Else NULL. */
const char *allocated_bounds(struct naming *naming, const struct object *object);
/* The same for the array of that name, in one line of source. */
const char *allocated_bounds_in(struct arena *arena, const char *line, const char *name);
