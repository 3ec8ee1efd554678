/* The options that say what to sample. */
#pragma once

#include "cli/command.h"
#include "collector/session/session.h"

/* clang-format off */
#define OPTIONS_TARGET { "pid", 'p', "PID,...", "attach to running processes and their children" }
/* clang-format on */

/* A failure is a usage error. */
MUST_CHECK struct error *target_from_options(const struct arguments *arguments,
					     struct session_options *options);
