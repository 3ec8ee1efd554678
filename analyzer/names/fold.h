/*
 * Linkers and compilers fold functions whose code is identical into one copy. Debug information
 * then describes one of them, though any may be running, so what it says of the data is not used.
 */
#pragma once

#include "analyzer/names/named_module.h"

struct fold {
	uint64_t address;
	const char *name; /* "audit or poll" */
	bool one_source;  /* all are instances of one template, so they share their lines */
};

/* The folded code around an address; NULL if it is one function's alone. */
const struct fold *fold_at(struct naming *naming, struct binary *binary, uint64_t address);
/* Takes the function around an address to be folded, though its binary shows no trace of that. */
void fold_add(struct naming *naming, struct binary *binary, uint64_t address);
