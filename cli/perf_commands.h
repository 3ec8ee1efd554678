/* perf's commands that are not ours: which of ours each one is, or what to use instead. */
#pragma once

#include "cli/command.h"

/*
 * If the invocation starts with one of perf's commands, this sets *name to ours, or fails with the
 * answer. Otherwise it changes nothing.
 */
MUST_CHECK struct error *perf_command_translate(struct invocation *invocation, const char **name);
