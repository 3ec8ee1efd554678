/* Many threads that each keep starting short ones, until standard input ends. */
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

enum {
	STARTERS = 16
};

static void *nap(void *unused)
{
	usleep(200);
	return unused;
}

static void *keep_starting(void *unused)
{
	for (pthread_t thread; !pthread_create(&thread, NULL, nap, NULL); usleep(1000))
		pthread_join(thread, NULL);
	return unused;
}

int main(void)
{
	for (int i = 0; i < STARTERS; i++) {
		pthread_t thread;
		if (pthread_create(&thread, NULL, keep_starting, NULL))
			return 1;
	}
	puts("ready");
	fflush(stdout);
	getchar();
	return 0;
}
