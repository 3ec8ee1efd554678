/*
 * Runs from a copy of its code, as programs do that want huge pages for it.
 * Usage: remapped WAY [wait]. Built with -DLIBRARY, it is also the library that two ways load.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define HOT __attribute__((noinline, section("hot_text"), aligned(4096)))

enum {
	ROWS = 1 << 16,
	PRIVATE = MAP_PRIVATE | MAP_ANONYMOUS,
	WRITABLE = PROT_READ | PROT_WRITE,
	CODE = PROT_READ | PROT_EXEC,
};

struct row {
	long key;
	char pad[120];
	long hits;
};

HOT struct row *make_rows(void)
{
	struct row *rows = calloc(ROWS, sizeof(*rows));
	rows->key = 1;
	return rows;
}

HOT unsigned long walk(struct row *rows)
{
	unsigned long x = 1;
	for (long i = 0; i < 4000000; i++)
		x = (x + rows[x >> 48].hits++) * 0x9e3779b97f4a7c15 + i;
	return x;
}

#ifndef LIBRARY
static int remap(const char *way, char *start, size_t size)
{
	char *copy = mmap(NULL, size, WRITABLE, PRIVATE, -1, 0);
	memcpy(copy, start, size);
	if (!strcmp(way, "mremap"))
		return mprotect(copy, size, CODE) ||
		       mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, start) != start;
	if (!strcmp(way, "memfd")) {
		int fd = memfd_create("text", 0);
		return write(fd, copy, size) < 0 ||
		       mmap(start, size, CODE, MAP_PRIVATE | MAP_FIXED, fd, 0) != start;
	}
	if (mmap(start, size, WRITABLE, PRIVATE | MAP_FIXED, -1, 0) != start)
		return 1;
	memcpy(start, copy, size);
	return mprotect(start, size, CODE);
}

static int generate_loop(char *start)
{
	static const char loop[] = "\xb9\0\0\0\x08" /* mov $0x8000000,%ecx */
				   "\x48\x03\x07\xff\xc9\x75\xf9\xc3";
	if (mmap(start, 4096, WRITABLE | CODE, PRIVATE | MAP_FIXED, -1, 0) != start)
		return 1;
	memcpy(start, loop, sizeof(loop));
	return 0;
}

/* Maps a page of the program's code a second time, and runs a loop in the page after it. */
static int run_beside(char *page)
{
	/* NOLINTNEXTLINE(bugprone-reserved-identifier): the linker's name */
	extern char __executable_start[];
	char *room = mmap(NULL, 2 * 4096, PROT_NONE, PRIVATE, -1, 0);
	if (mmap(room, 4096, CODE, MAP_PRIVATE | MAP_FIXED, open("/proc/self/exe", O_RDONLY),
		 page - __executable_start) != room ||
	    generate_loop(room + 4096))
		return 1;
	((void (*)(char *))(room + 4096))(page);
	return 0;
}

int main(int count, char **words)
{
	const char *way = words[1];
	struct row *(*make)(void) = make_rows;
	unsigned long (*run)(struct row *) = walk;
	void *library = strstr(way, "library") ? dlopen("./library.so", RTLD_NOW) : NULL;
	if (library) {
		run = dlsym(library, "walk");
		if (!strcmp(way, "library"))
			make = dlsym(library, "make_rows");
	}
	char *start = (char *)make < (char *)run ? (char *)make : (char *)run;
	if (!strcmp(way, "beside"))
		return run_beside(start);
	if (!strcmp(way, "unloaded_library")
		    ? !library || dlclose(library) || generate_loop((char *)run)
		    : remap(way, start, 2 * 4096))
		return 1;
	if (count > 2 && (puts("ready") < 0 || fflush(stdout) || getchar() < 0))
		return 1;
	run(make());
	return 0;
}
#endif
