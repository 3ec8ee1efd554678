/*
 * A .dwp file is many .dwo files laid end to end. They are cut apart again here, because libdwarf
 * 20210528 takes the strings of one unit for another's.
 */
#pragma once

#include "analyzer/names/dwarf/sections.h"

/* One unit's sections, which borrow the package's bytes. None if it is not there. */
void package_cut(struct debug_sections *package, uint64_t signature, struct debug_sections *unit);
