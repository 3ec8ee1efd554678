/* kernel_work ROUNDS: has the kernel fill one global, copy from another, and clear a third's pages.
 */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
	BYTES = 4 << 20,
	PAGE = 4096
};

char inbox[BYTES], outbox[BYTES];
volatile char fresh[BYTES] __attribute__((aligned(PAGE)));

int main(int argc, char **argv)
{
	int fd = memfd_create("letters", 0);
	for (long round = argc > 1 ? atol(argv[1]) : 0; round--;) {
		if (pwrite(fd, outbox, BYTES, 0) != BYTES || pread(fd, inbox, BYTES, 0) != BYTES)
			return 1;
		madvise((void *)fresh, BYTES, MADV_DONTNEED);
		for (long i = 0; i < BYTES; i += PAGE)
			fresh[i] = 1;
	}
	return 0;
}
