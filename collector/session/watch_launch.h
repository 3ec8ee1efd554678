/*
 * A launched program's addresses are known only once it is loaded, so for --watch it is stopped
 * there under ptrace, and let go when the breakpoints are set.
 */
#pragma once

#include "collector/session/launch.h"
#include "collector/session/watch_symbol.h"

/*
 * Releases the held child and stops it after its exec or, if the symbol is a library's, at its
 * entry point. On failure it is killed before main has run.
 */
MUST_CHECK struct error *watch_launch_stop(struct launch *launch, const struct watch_spec *spec,
					   struct watch_target *target);
void watch_launch_resume(struct launch *launch);
void watch_launch_abandon(struct launch *launch);
