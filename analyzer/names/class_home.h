/*
 * A C++ compiler describes a class in full only where its constructors or its virtual functions
 * are. So the symbols of its methods lead to the module and the unit that define it.
 */
#pragma once

#include "analyzer/names/named_module.h"

struct class_home {
	const char *name;
	struct die *definition; /* NULL if no module has it */
};

/* By its qualified name. `naming` is the analysis. */
struct die *class_home_find(void *naming, const char *name);
