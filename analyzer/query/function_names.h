/* Functions by the names that people type for them. */
#pragma once

#include "schema/db.h"

/* Without template arguments, parameters and the compiler's suffixes. The caller's to free. */
char *function_names_stem(const char *name);
/*
 * How closely `wanted` names a function: 1 if exactly, and more for each thing that it leaves out,
 * up to being just a part of the name. 0 if not at all, and -1 if memory ran out.
 */
int function_names_distance(const char *name, const char *wanted);

/*
 * Makes these, in place of earlier ones. `wanted` may be NULL, which matches nothing.
 *
 *   matched_functions   name: those that `wanted` names most closely
 *   function_frames     instruction_id, depth, function, file, line: each function that an
 *                       instruction is in, from the innermost at depth 0
 */
MUST_CHECK struct error *function_names_match(struct db *db, const char *wanted, bool *any);
/*
 * Makes own_callers (frame_id, instruction_id): in each recorded stack, the innermost call from
 * outside the libraries, if it is in one of matched_functions. A sample in a library has that as
 * its own code. Says whether there is such a sample, unless `any` is NULL.
 */
MUST_CHECK struct error *function_names_find_callers(struct db *db, bool *any);
