/* Two functions in turn allocate a block at one address, fault in PAGES pages of it, and free it.
 */
#include <malloc.h>
#include <stdlib.h>

enum {
	PAGE = 4096,
	PAGES = 40,
	TURNS = 25,
};

#define TAKE_TURN(name, value)                                                                     \
	static __attribute__((noinline)) void name(void)                                           \
	{                                                                                          \
		volatile char *block = malloc((PAGES + 1) * PAGE);                                 \
		for (int page = 1; block && page <= PAGES; page++)                                 \
			block[page * PAGE] = (value);                                              \
		free((void *)block);                                                               \
	}
TAKE_TURN(first_site, 1)
TAKE_TURN(second_site, 2)

int main(void)
{
	/* Each block is then a new mapping. */
	mallopt(M_MMAP_THRESHOLD, PAGES * PAGE);
	for (int turn = 0; turn < TURNS; turn++) {
		first_site();
		second_site();
	}
	return 0;
}
