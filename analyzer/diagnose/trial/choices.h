/* Which fixes `loadstone try` applies, and to which objects. */
#pragma once

#include "analyzer/diagnose/trial/fixable.h"

struct fix_choice {
	struct fix fix;
	fixables objects; /* fixed together; at least one */
};

typedef VEC(struct fix_choice) fix_choices;

/* What the user asked for. The findings supply whichever half is missing. */
struct choice_request {
	const struct fix *fixes;
	size_t fix_count;
	const char *const *objects; /* as for --object */
	size_t object_count;
};

/* Fails, saying why, unless there is at least one. `notes` tell what was assumed or left out. */
MUST_CHECK struct error *choices_make(struct report *report, const struct choice_request *request,
				      fix_choices *choices, struct notes *notes);
void choices_clear(fix_choices *choices);
