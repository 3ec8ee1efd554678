/* Divides the blocks of a brood among the claims that win its ballots. */
#pragma once

#include "analyzer/names/claim.h"

/* Why some of a brood's samples have no type, or only a member's. */
enum type_gap {
	GAP_NONE,
	GAP_BESIDE,  /* they lie outside what `type` covers */
	GAP_MIXED,   /* the blocks hold `type` and other things, in places that vary */
	GAP_REUSED,  /* some code uses the same bytes in a way that `type` cannot be used */
	GAP_MEMBERS, /* `type` is only a member of what the blocks hold */
};

struct outcome {
	struct typing typing; /* of the block as a whole; it may have no layout */
	bool has_member_types;
	enum type_gap gap;
	const struct layout *gap_layout;
	double gap_samples;
};

/* Sets the brood's parts. */
struct outcome partition_elect(struct naming *naming, const struct election *election);
