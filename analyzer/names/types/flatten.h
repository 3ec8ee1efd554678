/* Lists a type's leaf members under their dotted names, with the offsets that belong to each. */
#pragma once

#include "analyzer/names/types/layout.h"

/* Fills in the layout's fields and ranges. */
void flatten(struct arena *arena, const struct type *type, struct layout *layout);
