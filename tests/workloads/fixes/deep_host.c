/* Hands its blocks to a deeply bound library, which frees them and allocates others. */
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
	void *library = dlopen(argv[argc - 1], RTLD_NOW | RTLD_DEEPBIND);
	void *(*exchange)(void *, size_t) = library ? dlsym(library, "exchange") : NULL;
	int aligned = 0;
	for (int i = 0; exchange && i < 3000; i++) {
		void *given = malloc(500);
		void *got = exchange(given, 520);
		aligned += (uintptr_t)got % 64 == 0;
		free(got);
	}
	printf("plugin aligned=%d\n", aligned);
	return !exchange;
}
