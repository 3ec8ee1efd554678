/* Globals under a fix. */
#pragma once

/* Fixes the globals of those of the plan's modules that are loaded. No thread may run yet. */
void fixed_globals_start(void);
