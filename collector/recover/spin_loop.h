/*
 * Finds the spin loop around a sampled instruction, from the code alone. Such a loop reads one
 * place again and again until its value changes, and either pauses or does nothing else.
 */
#pragma once

#include "collector/recover/paths.h"

/* Starts zeroed. The masks have a bit for each step of the lap. */
struct spin_loop {
	instruction_list lap; /* once round, from the sampled instruction; empty if it is in none */
	uint64_t polls;	      /* the accesses whose values it waits for; 0 if it shows none */
	uint64_t exits;	      /* the branches that end the wait if they leave the lap */
	bool is_doubtful;     /* it counts and does not pause, like an ordinary loop's short cut */
};

/* `paths` are those that lead to `address`. */
MUST_CHECK struct error *spin_loop_find(const struct x86_function *function, uint64_t address,
					const path_list *paths, struct spin_loop *loop);
void spin_loop_clear(struct spin_loop *loop);
/* Whether the path stays in the lap from its access on. */
bool spin_loop_holds(const struct spin_loop *loop, const struct path *path);
