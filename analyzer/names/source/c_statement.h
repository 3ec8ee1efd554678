/* Divides the body of a C or C++ struct into statements, and finds the members of each. */
#pragma once

#include "analyzer/names/source/quotation.h"

struct c_statement {
	const struct token *first, *last;
	/* Of the first member that it declares, or the brace of an anonymous one. NULL if none. */
	const struct token *name;
};

/* The statement that starts at `first`. `last` is NULL if it does not end before `close`. */
struct c_statement c_statement_at(const struct quotation *quotation, const struct token *first,
				  const struct token *close);
/* Gives each member of the statement a declaration of its own. False if that cannot be done. */
bool c_statement_quote(struct quotation *quotation, const struct c_statement *statement);
