/* heap_churn PAIRS [LIVE]: malloc/free pairs from eight frames down, with LIVE blocks in use. */
#include "heap/touch.h"

SITE void *level_8(size_t size)
{
	return keep(malloc(size));
}

/* NOLINTBEGIN(bugprone-macro-parentheses): it defines a function */
#define DEFINE_LEVEL(name, inner)                                                                  \
	SITE void *name(size_t size)                                                               \
	{                                                                                          \
		return keep(inner(size));                                                          \
	}
/* NOLINTEND(bugprone-macro-parentheses) */
DEFINE_LEVEL(level_7, level_8)
DEFINE_LEVEL(level_6, level_7)
DEFINE_LEVEL(level_5, level_6)
DEFINE_LEVEL(level_4, level_5)
DEFINE_LEVEL(level_3, level_4)
DEFINE_LEVEL(level_2, level_3)

int main(int count, char **arguments)
{
	EXPECT(count > 1);
	size_t pairs = strtoul(arguments[1], NULL, 10);
	size_t live = count > 2 ? strtoul(arguments[2], NULL, 10) : 1024;
	void **blocks = calloc(live, sizeof(*blocks));
	EXPECT(blocks);
	for (size_t i = 0, at = 0; i < pairs; i++, at = at + 1 == live ? 0 : at + 1) {
		free(blocks[at]);
		blocks[at] = level_2(16 + i * 40 % 488);
	}
	return 0;
}
