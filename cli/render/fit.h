/* Which columns of a table are printed, and how wide. */
#pragma once

#include "analyzer/query/table.h"

/* A column as it is printed. A share with a bar makes two. */
struct lane {
	const struct column *column;
	size_t index; /* of the column */
	bool is_bar;
	size_t width;
	size_t gap; /* before it */
	int spare;
	bool flexible; /* its text can be shortened */
};

struct lanes {
	VEC(struct lane) list;
};

/* Leaves out spare lanes and narrows flexible ones, as far as needed and possible. */
void lanes_fit(struct lanes *lanes, size_t width);
