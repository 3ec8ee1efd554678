/*
 * Finds functions in the loaded objects. dlsym will not do: it allocates, and overwrites the
 * program's dlerror. This calls nothing outside itself. The caller keeps the list of objects from
 * changing.
 */
#pragma once

#include <link.h>

struct link_map *symbols_first_object(void);
/* The tracker's. */
struct link_map *symbols_own_object(void);

/* NULL unless `object` defines the name. */
void *symbols_find_in(const struct link_map *object, const char *name);
/* The first object, from `object` on in load order, that defines the name; else NULL. */
struct link_map *symbols_definer(struct link_map *object, const char *name);
void *symbols_find_from(struct link_map *object, const char *name);
/* The definition that the tracker hides. */
void *symbols_find_next(const char *name);

/* Makes the loader pass over one of the tracker's own symbols from now on, if it can. */
void symbols_withdraw(const char *name);
/* If `object` defines the name as `expected`, makes later lookups there find the tracker's. */
void symbols_redirect(const struct link_map *object, const char *name, const void *expected);
