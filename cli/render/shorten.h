/* Making text fit, in place. */
#pragma once

#include <stddef.h>

/* Cuts the end off. */
void shorten_text(char *text, size_t width);
/*
 * Gives up the least telling parts of a name first: parameters, template arguments from the
 * innermost, folders, scopes from the outermost, a site's file, and at last the middle.
 */
void shorten_name(char *name, size_t width);
/* "function (file:line)", of which the place is kept. */
void shorten_site(char *site, size_t width);
