/*
 * touch MODE TASKS PAGES: each task writes once to each of its own pages of one global, so that it
 * has exactly PAGES faults there. Modes that wait print "ready" and read a line first.
 *
 *   threads   at once, in threads
 *   forks     at once, in child processes
 *   idle      threads that exist already wait for the line; as many more are born after it
 *   orphans   the same, but the main thread has exited
 *   children  child processes that exist already wait for the line
 *   chain     threads create each other without pause; after the line, TASKS of them touch
 */
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	PAGE = 4096,
	MOST_PAGES = 1 << 16,
	MOST_TASKS = 2000
};

volatile char pages[MOST_PAGES][PAGE] __attribute__((aligned(PAGE)));
static long tasks, pages_each;
static atomic_long next_task;
static atomic_bool go;
static int gate[2];
static pthread_attr_t small_stack;

static void *touch(void *unused)
{
	long first = atomic_fetch_add(&next_task, 1) * pages_each;
	for (long i = 0; i < pages_each; i++)
		pages[first + i][8] = 1;
	return unused;
}

static void *touch_after_gate(void *unused)
{
	char byte;
	return read(gate[0], &byte, 1) ? unused : touch(unused);
}

static void open_gate_on_line(void)
{
	puts("ready");
	fflush(stdout);
	getchar();
	go = true;
	close(gate[1]);
}

static void start_all(pthread_t *threads, void *(*work)(void *))
{
	for (long i = 0; i < tasks; i++)
		if (pthread_create(&threads[i], &small_stack, work, NULL))
			abort();
}

static void join_all(const pthread_t *threads)
{
	for (long i = 0; i < tasks; i++)
		pthread_join(threads[i], NULL);
}

static void *before_and_after(void *unused)
{
	static pthread_t early[MOST_TASKS], late[MOST_TASKS];
	start_all(early, touch_after_gate);
	open_gate_on_line();
	start_all(late, touch);
	join_all(early);
	join_all(late);
	exit(unused != NULL);
}

static void *link_of_chain(void *unused)
{
	pthread_t next;
	if (go)
		touch(NULL);
	if (next_task == tasks)
		exit(0);
	pthread_detach(pthread_self());
	if (pthread_create(&next, &small_stack, link_of_chain, NULL))
		abort();
	return unused;
}

static void fork_all(bool gated)
{
	for (long i = 0; i < tasks; i++) {
		if (fork())
			continue;
		next_task = i;
		close(gate[1]);
		(gated ? touch_after_gate : touch)(NULL);
		_exit(0);
	}
	if (gated)
		open_gate_on_line();
	while (wait(NULL) > 0)
		;
}

int main(int argc, char **argv)
{
	static pthread_t threads[MOST_TASKS];
	if (argc != 4 || pipe(gate))
		return 2;
	tasks = atol(argv[2]);
	pages_each = atol(argv[3]);
	madvise((void *)pages, sizeof(pages), MADV_NOHUGEPAGE);
	pthread_attr_init(&small_stack);
	pthread_attr_setstacksize(&small_stack, 256 << 10);
	if (strcmp(argv[1], "threads") == 0) {
		start_all(threads, touch);
		join_all(threads);
	} else if (strcmp(argv[1], "forks") == 0 || strcmp(argv[1], "children") == 0) {
		fork_all(strcmp(argv[1], "children") == 0);
	} else if (strcmp(argv[1], "idle") == 0) {
		before_and_after(NULL);
	} else if (strcmp(argv[1], "orphans") == 0) {
		pthread_create(threads, NULL, before_and_after, NULL);
		pthread_exit(NULL);
	} else {
		pthread_create(threads, &small_stack, link_of_chain, NULL);
		open_gate_on_line();
		pause();
	}
	return 0;
}
