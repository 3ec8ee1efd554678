/* Ways to spend time in the kernel. The argument chooses one. */
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
	MIB = 1 << 20,
	ROUNDS = 5
};

static __attribute__((noinline)) void touch(char *bytes, size_t size)
{
	for (size_t i = 0; i < size; i += 16)
		bytes[i] = 1;
}

/* malloc hands the same memory back each time. */
static __attribute__((noinline)) void recycle(int times)
{
	for (int i = 0; i < times; i++) {
		char *recycled = malloc(MIB);
		touch(recycled, MIB);
		free(recycled);
	}
}

static __attribute__((noinline)) void *large(void *unused)
{
	for (int i = 0; i < ROUNDS; i++) {
		char *scratch = malloc(70 * MIB);
		touch(scratch, 70 * MIB);
		free(scratch);
		recycle(50);
	}
	return unused;
}

/* Together they pass the size at which malloc trims the heap. */
static __attribute__((noinline)) void trimmed(void)
{
	for (int i = 0; i < 25 * ROUNDS; i++) {
		char *first = malloc(MIB), *second = malloc(MIB), *third = malloc(MIB);
		touch(first, MIB);
		touch(second, MIB);
		touch(third, MIB);
		free(first);
		free(second);
		free(third);
	}
}

/* A page that is read before it is written faults twice. */
static __attribute__((noinline)) void mapped(int reads_first)
{
	for (int i = 0; i < 50 * ROUNDS; i++) {
		char *window =
			mmap(NULL, MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		for (size_t at = 0; reads_first && at < MIB; at += 4096)
			(void)*(volatile char *)&window[at];
		touch(window, MIB);
		munmap(window, MIB);
		recycle(1);
	}
}

int main(int argc, char **argv)
{
	const char *way = argc > 1 ? argv[1] : "";
	pthread_t worker;
	if (strcmp(way, "large") == 0)
		large(NULL);
	if (strcmp(way, "worker") == 0 && !pthread_create(&worker, NULL, large, NULL))
		pthread_join(worker, NULL);
	if (strcmp(way, "trimmed") == 0)
		trimmed();
	if (strcmp(way, "mapped") == 0 || strcmp(way, "read") == 0)
		mapped(*way == 'r');
	if (strcmp(way, "once") == 0) {
		static char table[150 * MIB];
		touch(table, sizeof(table));
		recycle(150);
	}
	if (strcmp(way, "calls") == 0) {
		static char zeros[MIB];
		int fd = open("/dev/zero", O_RDONLY);
		for (int i = 0; i < 5000 && read(fd, zeros, sizeof(zeros)) > 0; i++)
			recycle(i % 10 == 0);
	}
	return 0;
}
