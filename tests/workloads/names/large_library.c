/* A library that the tests give very large debug information. Each cell is a page fault. */
#include <stdlib.h>
#include <sys/mman.h>

struct cell {
	long key;
	char rest[4096 - sizeof(long)];
};

static _Alignas(4096) struct cell cells[256];

void fill_cells(int count)
{
	for (int i = 0; i < count; i++)
		cells[i].key = i;
	madvise(cells, sizeof(cells), MADV_DONTNEED);
}

struct cell *make_cells(int count)
{
	struct cell *made = malloc(count * sizeof(*made));
	if (!made)
		abort();
	return made;
}
