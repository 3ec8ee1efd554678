/* Globals under a fix. */
#pragma once

/* Looks for the plan's modules among those loaded, and fixes their globals. No thread may run yet.
 */
void fixed_globals_start(void);
