/*
 * perf's options that are not ours. Each is the same as one of ours, or is refused with what to use
 * instead, or does nothing: because loadstone does that anyway, or no result depends on it.
 */
#pragma once

#include <stddef.h>

struct perf_option {
	/* Our commands, or dialects. In a dialect, the option takes the place of ours. */
	const char *scopes;
	/* "-k= --clockid=". A value follows "=", and may be attached to "?". */
	const char *spellings;
	const char *answer;  /* if it is refused */
	const char *values;  /* if the row is only for these */
	const char *same_as; /* our option's name */
};

/*
 * The first row for "-k" or "--clockid", or NULL. A NULL `value` suits every row.
 * *mark gets what follows the spelling: '=', '?' or another character.
 */
const struct perf_option *perf_option_find(const char *scope, const char *spelling,
					   const char *value, char *mark);
