/*
 * A struct's declaration, taken apart so that advice can print it in another order or with padding.
 *
 * It comes from the source, as DWARF has no initialisers, macros, attributes or tags, and a
 * declaration without those would compile and change the program. DWARF says which members to
 * expect, and where. Unless the text has just those, there is no quotation.
 */
#pragma once

#include "analyzer/names/source/tokens.h"

struct quoted_member {
	const struct die *die;
	const char *name; /* NULL for an anonymous struct or union */
	int64_t line;	  /* 0 if the compiler does not say */
	const char *access, *comment, *text;
};

/* See declarations in schema/names.sql. */
struct quotation {
	struct arena *arena;
	const struct type *type;
	const char *name; /* without scope or arguments; NULL if it has none */
	struct quoted_member *members;
	size_t count, quoted;
	const char *head, *tail;
	int64_t name_at;
	bool keeps_order, has_branches;
};

/* False if the source is not at hand, or is not understood. */
bool quotation_make(struct naming *naming, const struct type *type, struct quotation *quotation);
/*
 * How many declarations in a file's first lines fit the model, whose type is of one of the five
 * languages. The first that does is kept in `found`.
 */
int quotation_search(const struct source_text *source, size_t lines, const struct quotation *model,
		     struct quotation *found);

/* For each language: whether the declaration is the one whose keyword or name is at the token. */
bool quote_c(struct quotation *quotation, const struct token *at);
bool quote_rust(struct quotation *quotation, const struct token *at);
bool quote_go(struct quotation *quotation, const struct token *at);
bool quote_fortran(struct quotation *quotation, const struct token *at);

/* The member that the text must declare next. NULL after the last. */
static inline struct quoted_member *quotation_next(const struct quotation *quotation)
{
	return quotation->quoted < quotation->count ? &quotation->members[quotation->quoted] : NULL;
}

/*
 * Gives that member its text, out of the statement from `first` to `last`. The statement's comments
 * go with the first and the last of the members that it declares.
 */
void quotation_add(struct quotation *quotation, const char *text, const struct token *first,
		   const struct token *last);
/* The tokens from `first` to `last` as they stand. */
const char *quotation_text(const struct quotation *quotation, const struct token *first,
			   const struct token *last);
