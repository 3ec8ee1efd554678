/* Gives the resident bytes of origins to their large objects. See placement_rows in schema/. */
#pragma once

#include "analyzer/names/naming.h"

/* Once the origins are divided, and before spans and objects are stored: it can add to both. */
MUST_CHECK struct error *resident_objects_store(struct naming *naming);
