/*
 * Programs that are hard on a recorder. Each task touches pages of its own in one global.
 *
 *   unruly metronome   a page a millisecond until stdin ends, printing each time after the touch
 *   unruly bomb N      a tree of processes, N levels deep, that all fork at once
 *   unruly twins       two children with one pid, in turn; exits 77 without the right to choose it
 *   unruly worker-exec PROGRAM...   a worker thread execs while the main thread sleeps
 */
#include <linux/sched.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
	PAGE = 4096,
	PAGES = 1 << 14,
	SKIPPED = 77
};

volatile char beats[PAGES][PAGE] __attribute__((aligned(PAGE)));

static void metronome(void)
{
	struct pollfd input = { STDIN_FILENO, POLLIN };
	for (int i = 0; i < PAGES && !poll(&input, 1, 1); i++) {
		free(memset(malloc(100), 1, 100));
		beats[i][0] = 1;
		struct timespec now;
		clock_gettime(CLOCK_MONOTONIC, &now);
		printf("%ld.%09ld\n", now.tv_sec, now.tv_nsec);
	}
	puts("survived");
}

static void bomb(int levels)
{
	while (levels--)
		if (fork() < 0)
			abort();
	beats[0][0] = 1;
	while (wait(NULL) > 0)
		;
}

static int twins(void)
{
	pid_t pid = 0;
	for (int twin = 1; twin <= 2; twin++) {
		struct clone_args same_pid = { .exit_signal = SIGCHLD,
					       .set_tid = (uintptr_t)&pid,
					       .set_tid_size = 1 };
		pid_t child =
			pid ? (pid_t)syscall(SYS_clone3, &same_pid, sizeof(same_pid)) : fork();
		if (child < 0)
			return SKIPPED;
		if (!child) {
			prctl(PR_SET_NAME, twin == 1 ? "first" : "second");
			for (int i = 0; i < 10 * twin; i++)
				beats[i][0] = 1;
			_exit(0);
		}
		pid = wait(NULL);
	}
	return 0;
}

static void *exec_program(void *command)
{
	execv(*(char **)command, command);
	abort();
}

int main(int argc, char **argv)
{
	madvise((void *)beats, sizeof(beats), MADV_NOHUGEPAGE);
	pthread_t worker;
	if (argc == 2 && strcmp(argv[1], "metronome") == 0)
		metronome();
	else if (argc == 3 && strcmp(argv[1], "bomb") == 0)
		bomb(atoi(argv[2]));
	else if (argc == 2 && strcmp(argv[1], "twins") == 0)
		return twins();
	else if (argc > 2 && !pthread_create(&worker, NULL, exec_program, argv + 2))
		pause();
	return 0;
}
