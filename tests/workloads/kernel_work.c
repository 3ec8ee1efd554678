/*
 * kernel_work ROUNDS: has the kernel fill one global, copy from another, clear the pages of a
 * third, and lock and read a global of its own, which holds the system's names.
 */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/utsname.h>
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
		for (int i = 0; i < 8000; i++)
			uname(&(struct utsname){ 0 });
	}
	return 0;
}
