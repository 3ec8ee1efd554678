/*
 * One guess at what the blocks of a brood hold: a type, or an array of it, from some offset on.
 * Each sample is a ballot, "an instruction that accesses this field of this type was at this
 * offset", and a claim wins those that are true if it is.
 */
#pragma once

#include "analyzer/names/blame.h"

enum {
	FEW_ELEMENTS = 16, /* so few are as likely members of a larger type */
	REUSE_SAMPLES = 8, /* so many misfits are no stray addresses, however many others fit */
};

/* The samples of one instruction in one origin. */
struct ballot {
	struct brood *brood;
	struct named_instruction *instruction; /* NULL if it has no type */
	/* What its code shows, type or no type. NULL for the runtime's, or for a memory copy. */
	const struct deduction *code;
	const struct type *refuted; /* its pointer had this type, but its code cannot */
	double samples;
	struct offsets offsets;
	bool in_words;	   /* the program's own code accesses more than a byte, but not a vector */
	bool by_allocator; /* which keeps its own records in a block that is not in use */
	bool is_suspect;   /* its type may be that of a pointer before a cast */
	bool spent;	   /* an elected claim covers it */
};

struct election {
	struct brood *brood;
	struct ballot *ballots, *end; /* the most samples first */
	double samples;
};

struct claim {
	struct type *type; /* NULL if the claim cannot hold */
	int64_t start;	   /* of the first element */
	int64_t lo, hi;	   /* the offsets that it covers */
	double for_it, against, silent, confidence;
	double misfits; /* those against it whose code cannot be that of the type */
	bool repeats;
	bool is_whole;	/* it is what the block is for, not perhaps a member of something */
	bool is_placed; /* it is at those offsets in every block, so an address can name a field */
};

struct claim claim_single(const struct election *election, struct type *type, int64_t start);
struct claim claim_array(const struct election *election, struct type *type, int64_t start);

/* Whether the instruction has one offset in its type, rather than running along an array in it. */
bool ballot_is_exact(const struct ballot *ballot);
