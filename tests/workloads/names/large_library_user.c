/* fill|make|alone PAGES, or live: a few faults in the library until the file "busy" exists. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void fill_cells(int count);
void *make_cells(int count);

void *block;

int main(int argc, char **argv)
{
	int pages = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 1;
	if (!strcmp(argv[1], "fill")) {
		fill_cells(pages);
	} else if (!strcmp(argv[1], "live")) {
		for (;; usleep(20000))
			fill_cells(access("busy", F_OK) ? 1 : 256);
	} else {
		size_t bytes = (size_t)pages * 4096;
		block = strcmp(argv[1], "make") ? malloc(bytes) : make_cells(pages);
		memset(block, 1, bytes);
	}
	return 0;
}
