/*
 * mix [wait] [orphan | children N] ARITHMETIC_MS LOADS_MS KERNEL_MS: uses that much CPU time on
 * each. With `wait`, it first spends some in the kernel, prints a line and waits for one.
 */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile int finished;
static volatile double result = 3;
static struct link {
	struct link *volatile next;
} links[2] = { { &links[1] }, { &links[0] } };
static char buffer[1 << 16];

static void finish(int number)
{
	(void)number;
	finished = 1;
}

static void divide(void)
{
	double x = result;
	for (int i = 0; i < 10000; i++)
		x = 7 / x + 1;
	result = x;
}

static void load(void)
{
	struct link *at = links;
	for (int i = 0; i < 10000; i++)
		at = at->next->next->next->next;
}

static void call_kernel(void)
{
	int fd = open("/dev/urandom", O_RDONLY);
	if (fd < 0 || read(fd, buffer, sizeof(buffer)) < 0)
		exit(1);
	close(fd);
}

static void spend(void (*volatile work)(void), const char *milliseconds)
{
	long microseconds = 1000 * strtol(milliseconds, NULL, 10);
	struct timeval length = { microseconds / 1000000, microseconds % 1000000 };
	finished = !microseconds;
	setitimer(ITIMER_PROF, &(struct itimerval){ .it_value = length }, NULL);
	while (!finished)
		work();
}

static int spend_all(char **milliseconds)
{
	spend(divide, milliseconds[0]);
	spend(load, milliseconds[1]);
	spend(call_kernel, milliseconds[2]);
	return 0;
}

/* The work is a grandchild's, whose parent leaves at once. A pipe tells when it has ended. */
static int spend_in_orphan(char **milliseconds)
{
	int ends[2];
	if (pipe(ends))
		return 1;
	if (!fork())
		exit(fork() ? 0 : spend_all(milliseconds));
	close(ends[1]);
	wait(NULL);
	return (int)read(ends[0], buffer, 1);
}

int main(int argc, char **argv)
{
	if (argc < 4)
		return 2;
	signal(SIGPROF, finish);
	char **milliseconds = argv + argc - 3;
	if (strcmp(argv[1], "wait") == 0) {
		spend(call_kernel, "300");
		puts("ready");
		fflush(stdout);
		getchar();
	}
	if (strcmp(argv[1], "orphan") == 0)
		return spend_in_orphan(milliseconds);
	if (strcmp(argv[1], "children") != 0)
		return spend_all(milliseconds);
	for (long left = strtol(argv[2], NULL, 10); left; left--) {
		if (!fork())
			return spend_all(milliseconds);
		wait(NULL);
	}
}
