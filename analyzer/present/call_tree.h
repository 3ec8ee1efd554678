/*
 * Who reaches each object. A root is an object, its children are the functions that access it, and
 * theirs are their callers, inlined or not. Calls that lead back to a function are left out of a
 * stack, so recursion makes a path no longer, and each edge is still a call that happened.
 */
#pragma once

#include "analyzer/present/stacks.h"
#include "base/arena.h"

/* A line of a function. What is unknown is NULL or 0. */
struct call_place {
	const char *key;
	struct called_function *function;
	const char *name, *module, *file; /* `name` is "[module]" for code without one */
	int64_t line;
	bool is_inlined, in_kernel;
};

struct call_node {
	struct call_node_key {
		struct call_node *parent;
		const struct called_function *function; /* NULL for a root */
		int64_t object_id;			/* 0 for samples in no known object */
	} key;
	struct call_node *first_child, *next; /* the heaviest first */
	size_t depth, serial;
	int64_t samples;
	double cost, variance, store_cost;
	double weight; /* its share, and that of the stores if those have no cost */
	const struct call_place *place; /* where most of it passes; NULL for a root */
	double place_weight;
	bool recurses;

	/* For whoever shows the tree. */
	int64_t row_id;
	size_t indent, run, wanted_children;
	bool is_wanted, is_skipped;
};

struct call_step {
	const struct call_place *place;
	bool recurses;
};

/* Starts zeroed. */
struct call_tree {
	struct call_node *first_root;
	VEC(struct call_node *) by_weight; /* a parent comes before its children */

	const struct report *report;
	struct arena texts;
	struct map nodes, edges, functions, places, code_lines;
	VEC(struct call_step) path; /* the stack that is being added */
};

MUST_CHECK struct error *call_tree_build(struct report *report, struct call_tree *tree);
/* Each node before its children; NULL after the last. */
struct call_node *call_tree_next(const struct call_node *node);
void call_tree_clear(struct call_tree *tree);
