/* Binary search. */
#pragma once

#include <stddef.h>

/* For how many `index` in 0 to count - 1 the condition holds, given that those come first. */
#define SORTED_COUNT(index, count, condition)                                                      \
	({                                                                                         \
		size_t sorted_low = 0, sorted_high = (count);                                      \
		while (sorted_low < sorted_high) {                                                 \
			size_t index = sorted_low + (sorted_high - sorted_low) / 2;                \
			if (condition)                                                             \
				sorted_low = (index) + 1;                                          \
			else                                                                       \
				sorted_high = (index);                                             \
		}                                                                                  \
		sorted_low;                                                                        \
	})
