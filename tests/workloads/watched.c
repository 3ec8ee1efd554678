/* watched K [wait]: two threads make K writes in all to each of several variables, and K reads. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

volatile long counter;
volatile struct {
	long first, second, third, fourth, beyond;
} tally;
volatile long pair __attribute__((vector_size(16)));
static long writes;

static void *work(void *share)
{
	for (long i = 0; i < writes / 2; i++) {
		counter = i;
		tally.first = i;
		tally.second = i;
		tally.beyond = i;
		pair = (__typeof__(pair)){ i, i };
		(void)counter;
		__asm__ volatile("" ::: "memory"); /* or clang 14 drops every other store to pair */
	}
	return share;
}

int main(int argc, char **argv)
{
	if (argc < 2)
		return 2;
	writes = atol(argv[1]);
	if (argc > 2) {
		puts("ready");
		fflush(stdout);
		getchar();
	}
	pthread_t thread;
	pthread_create(&thread, NULL, work, NULL);
	work(NULL);
	pthread_join(thread, NULL);
	/* Writes to a variable that only libc names. */
	for (long i = 0; i < writes; i++)
		sbrk(i % 2 ? -4096 : 4096);
	return 0;
}
