/* A site that makes many types: an interpreter's allocator of objects, an arena or a pool. */
#pragma once

#include "analyzer/names/parts/pool.h"

/*
 * False if the site is no such thing. Else gives each stack whose blocks are single objects of one
 * type to that type's part, and marks its uses as placed.
 */
bool mixed_site_place(const struct mixed_memory *pool);
