/* crowd THREADS: prints "ready" once that many sleep, and the last-born faults until stdin ends. */
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static volatile char page[4096] __attribute__((aligned(4096)));

static void *sleep_on(void *unused)
{
	pause();
	return unused;
}

static void *fault_on(void *unused)
{
	puts("ready");
	fflush(stdout);
	for (struct pollfd input = { STDIN_FILENO, POLLIN }; !poll(&input, 1, 1);) {
		page[0] = 1;
		madvise((void *)page, sizeof(page), MADV_DONTNEED);
	}
	exit(unused != NULL);
}

int main(int argc, char **argv)
{
	pthread_t thread;
	for (int left = argc > 1 ? atoi(argv[1]) : 1; left--;)
		if (pthread_create(&thread, NULL, left ? sleep_on : fault_on, NULL))
			return 1;
	return pause();
}
