/*
 * loops MILLISECONDS: runs each of these loops for that much CPU time. A signal ends them, so that
 * one thread is enough and the machine's load changes nothing. Those named spin_* only wait.
 */
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/time.h>

#define LOOP __attribute__((noinline)) static void
#define pause() __builtin_ia32_pause()

static volatile int finished, never;
static atomic_int busy, free_lock;
static atomic_long counter;
static volatile long neighbour;
static struct gate {
	long passes;
	volatile int open;
} gate, *volatile gate_pointer = &gate;
static struct node {
	struct node *volatile next;
} ring = { &ring };

static void finish(int number)
{
	(void)number;
	finished = gate.open = 1;
	busy = 0;
	ring.next = NULL;
}

LOOP spin_pausing(void)
{
	while (!finished)
		pause();
}

LOOP spin_bare(void)
{
	while (!finished)
		;
}

LOOP spin_backing_off(void)
{
	for (int delay = 1; !finished; delay += delay < 32)
		for (int i = 0; i < delay; i++)
			pause();
}

LOOP spin_counting_in_memory(void)
{
	while (!finished) {
		pause();
		__asm__ volatile("addq $1, %0" : "+m"(neighbour));
	}
}

LOOP spin_on_two(void)
{
	while (!never && !finished)
		pause();
}

LOOP spin_through_pointer(void)
{
	while (!gate_pointer->open)
		pause();
}

LOOP spin_exchanging(void)
{
	while (atomic_exchange(&busy, 1))
		;
}

LOOP spin_swapping(void)
{
	while (!__sync_bool_compare_and_swap((int *)&busy, 0, 1))
		;
}

LOOP relax(void)
{
	pause();
}

LOOP wait_in_callee(void)
{
	while (!finished)
		relax();
}

LOOP work_dividing(void)
{
	double x = 3;
	while (!finished)
		x = 7 / (7 / (7 / (7 / (7 / (7 / x + 1) + 1) + 1) + 1) + 1) + 1;
	neighbour = (long)x;
}

LOOP work_hashing(void)
{
	unsigned long x = 1;
	while (!finished)
		x = x * 6364136223846793005UL + 1;
	neighbour = (long)x;
}

LOOP work_summing(void)
{
	long sum = 0;
	while (!finished)
		sum += neighbour;
	neighbour = sum;
}

LOOP work_counting_atomically(void)
{
	while (!finished)
		atomic_fetch_add(&counter, 1);
}

LOOP work_swapping(void)
{
	while (!finished)
		for (long old = counter; !atomic_compare_exchange_weak(&counter, &old, old * 3);)
			;
}

LOOP work_taking_a_free_lock(void)
{
	while (!finished) {
		while (atomic_exchange(&free_lock, 1))
			pause();
		atomic_store(&free_lock, 0);
	}
}

LOOP work_chasing(void)
{
	for (struct node *at = &ring; at;)
		at = at->next;
}

/* Its tests form a cycle that does nothing, but the second one never lets that repeat. */
LOOP work_behind_two_tests(void)
{
	static volatile int is_wanted = 1;
	while (!finished)
		if (is_wanted)
			neighbour = 1;
}

LOOP work_searching(void)
{
	static volatile char text[4096] = { [4095] = 1 };
	while (!finished)
		for (volatile char *at = text; !*at;)
			at++;
}

int main(int argc, char **argv)
{
	static void (*const loops[])(void) = {
		spin_pausing,
		spin_bare,
		spin_backing_off,
		spin_counting_in_memory,
		spin_on_two,
		spin_through_pointer,
		spin_exchanging,
		spin_swapping,
		wait_in_callee,
		work_dividing,
		work_hashing,
		work_summing,
		work_counting_atomically,
		work_swapping,
		work_taking_a_free_lock,
		work_chasing,
		work_searching,
		work_behind_two_tests,
	};
	long microseconds = 1000 * (argc > 1 ? strtol(argv[1], NULL, 10) : 50);
	signal(SIGPROF, finish);
	for (size_t i = 0; i < sizeof(loops) / sizeof(*loops); i++) {
		finished = gate.open = 0;
		busy = 1;
		ring.next = &ring;
		struct timeval length = { microseconds / 1000000, microseconds % 1000000 };
		setitimer(ITIMER_PROF, &(struct itimerval){ .it_value = length }, NULL);
		loops[i]();
	}
}
