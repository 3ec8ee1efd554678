/*
 * places WHAT [ARGUMENT...]: uses one kind of memory.
 *
 *   globals             touches each page of four globals once
 *   hot FILE LIBRARY    a worker spins on its stack, its TLS, a library's TLS and a mapped file
 *   reuse FILE FILE     one address holds a file, anonymous memory, another file, then memory
 *                       that mremap moved there; each has 16 pages touched
 *   plugins LIB LIB     opens, uses and closes each in turn, then maps memory where they were
 *   moved FILE          mremap moves memory to where a read-only file was, just before the exit
 *   lend                a worker that only waits has a helper spin on its stack
 *   neighbours          touches 2,000 adjacent mappings, which the kernel merges
 *   short N             N threads, each far shorter than a millisecond
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum {
	PAGE = 4096,
	SPAN = 16 * PAGE,
	SLOTS = 512
};

char big[8 << 20];
char left[4 * PAGE] __attribute__((aligned(PAGE)));
char right[4 * PAGE] __attribute__((aligned(PAGE)));
char patched[4 * PAGE] __attribute__((aligned(PAGE))) = { 1 };
__thread long own_counts[SLOTS];

static void touch(volatile char *bytes, size_t size)
{
	for (size_t at = 24; at < size; at += PAGE)
		bytes[at] = 1;
}

static char *map(void *where, const char *path)
{
	int fd = path ? open(path, O_RDWR | O_CREAT, 0600) : -1;
	/* Written, so that its faults are minor ones. */
	if (path && write(fd, big, SPAN) != SPAN)
		abort();
	int flags = (path ? MAP_SHARED : MAP_PRIVATE | MAP_ANONYMOUS) | (where ? MAP_FIXED : 0);
	return mmap(where, SPAN, PROT_READ | PROT_WRITE, flags, fd, 0);
}

static long cpu_us(void)
{
	struct timespec now;
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

__attribute__((noinline)) static void spin(long *slots, long us)
{
	for (long end = cpu_us() + us; cpu_us() < end;)
		for (int i = 0; i < 20 * SLOTS; i++)
			__atomic_fetch_add(&slots[i % SLOTS], 1, __ATOMIC_SEQ_CST);
}

static void *use_each_kind(void *arguments)
{
	char **argv = arguments;
	long local[SLOTS] = { 0 };
	long *(*library_counts)(void) = dlsym(dlopen(argv[3], RTLD_NOW), "thread_counts");
	long *kinds[] = { local, own_counts, library_counts(), (long *)map(NULL, argv[2]) };
	if (argv[4]) {
		puts("ready");
		fflush(stdout);
		getchar();
	}
	for (int round = 0; round < 40; round++)
		spin(kinds[round % 4], 10000);
	return NULL;
}

static void reuse(char **argv)
{
	char *where = map(NULL, argv[2]), *elsewhere = map(NULL, NULL);
	touch(where, SPAN);
	touch(map(where, NULL), SPAN);
	touch(map(where, argv[3]), SPAN);
	usleep(200000);
	munmap(where, SPAN);
	touch(mremap(elsewhere, SPAN, SPAN, MREMAP_MAYMOVE | MREMAP_FIXED, where), SPAN);
	usleep(200000);
	printf("%lu\n", (uintptr_t)where);
}

static void plugins(char **argv)
{
	char *table = NULL;
	for (int i = 2; i < 4; i++) {
		void *library = dlopen(argv[i], RTLD_NOW);
		table = ((char *(*)(void))dlsym(library, "table"))();
		touch(table, SPAN);
		dlclose(library);
	}
	/* Reserved first, as arenas and stacks are. */
	char *inside = table + SPAN / 2;
	if (mmap(inside, PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) !=
		    inside ||
	    mprotect(inside, PAGE, PROT_READ | PROT_WRITE))
		abort();
	touch(inside, PAGE);
	touch(map(table, NULL), SPAN);
}

static void move_over_file(const char *path)
{
	char *where = mmap(NULL, SPAN, PROT_READ, MAP_PRIVATE, open(path, O_RDONLY), 0);
	char *elsewhere = map(NULL, NULL);
	munmap(where, SPAN);
	touch(mremap(elsewhere, SPAN, SPAN, MREMAP_MAYMOVE | MREMAP_FIXED, where), SPAN);
	printf("%lu\n", (uintptr_t)where);
}

static void *borrow(void *slots)
{
	puts("ready");
	fflush(stdout);
	getchar();
	spin(slots, 200000);
	return NULL;
}

static void *lend(void *unused)
{
	long local[SLOTS] = { 0 };
	pthread_t helper;
	pthread_create(&helper, NULL, borrow, local);
	pthread_join(helper, NULL);
	return unused;
}

static void *be_short(void *unused)
{
	spin(own_counts, 100);
	return unused;
}

int main(int argc, char **argv)
{
	pthread_t thread;
	if (argc == 2 && strcmp(argv[1], "globals") == 0) {
		madvise(big - (uintptr_t)big % PAGE, sizeof(big), MADV_NOHUGEPAGE);
		touch(big, sizeof(big));
		touch(left, sizeof(left));
		touch(right, sizeof(right));
		mprotect(patched + PAGE, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC);
		touch(patched, sizeof(patched));
	} else if (argc >= 4 && strcmp(argv[1], "hot") == 0) {
		pthread_create(&thread, NULL, use_each_kind, argv);
		pthread_join(thread, NULL);
	} else if (argc == 3 && strcmp(argv[1], "moved") == 0) {
		move_over_file(argv[2]);
	} else if (argc == 2 && strcmp(argv[1], "lend") == 0) {
		pthread_create(&thread, NULL, lend, NULL);
		pthread_join(thread, NULL);
	} else if (argc == 2 && strcmp(argv[1], "neighbours") == 0) {
		for (int i = 0; i < 2000; i++)
			touch(map(NULL, NULL), PAGE);
	} else if (argc == 4) {
		(strcmp(argv[1], "reuse") == 0 ? reuse : plugins)(argv);
	} else if (argc == 3) {
		for (int i = 0; i < atoi(argv[2]); i++) {
			pthread_create(&thread, NULL, be_short, NULL);
			pthread_join(thread, NULL);
		}
	}
	return 0;
}
