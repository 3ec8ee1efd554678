/* The names through which sampled code reaches its memory. */
#pragma once

#include "analyzer/names/uses.h"
#include "analyzer/names/variables/trace.h"

/* The pointer that an instruction goes through. Its text is NULL if that has no name. */
const struct variable_name *reach_of(struct naming *naming, struct named_instruction *instruction);

/* What makes two such names the same: a plain pointer's is that in any function. "" for NULL. */
static inline const char *reach_key(const struct variable_name *name)
{
	return !name ? "" : name->is_plain ? name->text : name->key;
}

/* Counts the names of some uses. Start it as { naming }. */
struct name_tally {
	struct naming *naming;
	struct map votes;
	double samples;
};

void reach_count(struct name_tally *tally, const struct memory_use *use);
/* Ends the tally. The best name that has at least `share` of the samples, or NULL. */
const struct variable_name *reach_choose(struct name_tally *tally, double share);

/* Gives each heap site still without a variable one of these, or else its line of source. */
MUST_CHECK struct error *reach_name_objects(struct naming *naming);
