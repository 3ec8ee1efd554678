/* Arrays that the kernel has merged with a thread's stack by the time a recorder attaches. */
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
	ARRAY_BYTES = (4 << 20) + 4096, /* the kernel would align whole huge pages, leaving gaps */
	STACK_BYTES = 1 << 20,
};

static char *below, *above;

static void *work(void *unused)
{
	for (unsigned long x = 1;;) {
		x = x * 6364136223846793005UL + 1;
		x += (unsigned long)((volatile char *)below)[x >> 42];
		x += (unsigned long)((volatile char *)above)[x >> 42];
	}
	return unused;
}

static char *map(size_t size)
{
	return mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

/* From the top: the main thread's control block, an array, a stack, and a guard or an array. */
int main(int count, char **arguments)
{
	below = above = map(ARRAY_BYTES);
	char *stack = map(STACK_BYTES);
	if (count > 1 && strcmp(arguments[1], "guarded") == 0)
		mprotect(stack, 4096, PROT_NONE);
	else
		below = map(ARRAY_BYTES);
	pthread_attr_t attributes;
	pthread_attr_init(&attributes);
	pthread_attr_setstack(&attributes, stack + 4096, STACK_BYTES - 4096);
	pthread_create(&(pthread_t){ 0 }, &attributes, work, NULL);
	puts("ready");
	fflush(stdout);
	work(NULL);
}
