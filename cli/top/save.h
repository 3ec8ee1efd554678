/* Writes the stretch that is on the screen as a capture. */
#pragma once

#include "cli/top/live_feed.h"

/* `typed` may start with ~/, and expands as -o does. *outcome is a line for the user to read. */
MUST_CHECK struct error *save_scene(const struct scene *scene, struct analysis_options options,
				    const char *typed, char **outcome);
