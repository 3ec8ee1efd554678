/* Things the user should hear that stop nothing. Libraries collect them; cli/ prints them. */
#pragma once

#include "base/error.h"
#include "base/vec.h"

struct notes {
	VEC(char *) lines;
};

/* Adds one sentence, unless the same one is there already. */
MUST_CHECK PRINTF_LIKE(2, 3) struct error *notes_add(struct notes *notes, const char *format, ...);
void notes_clear(struct notes *notes);
