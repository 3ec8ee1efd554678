/*
 * two_phases [chatty]: scans one field of a global array until SIGUSR1, and then one of an array on
 * the heap. SIGUSR2 ends it with status 7. It prints its pid, and if chatty 3 MB before that.
 */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
	COUNT = 1 << 17,
	CHATTY_LINES = 3 << 14,
	STATUS = 7,
};

struct account {
	long balance;
	char owner[120];
};

struct parcel {
	char address[56];
	long weight;
};

struct account accounts[COUNT];
struct parcel *parcels;
static volatile sig_atomic_t phase;
static volatile long sink;

static void advance(int number)
{
	phase = number;
}

__attribute__((noinline)) static long sum_balances(void)
{
	long sum = 0;
	for (long i = 0; i < COUNT; i++)
		sum += accounts[i].balance;
	return sum;
}

__attribute__((noinline)) static long sum_weights(void)
{
	long sum = 0;
	for (long i = 0; i < COUNT; i++)
		sum += parcels[i].weight;
	return sum;
}

int main(int argc, char **argv)
{
	(void)argv;
	signal(SIGUSR1, advance);
	signal(SIGUSR2, advance);
	if (!(parcels = malloc(COUNT * sizeof(*parcels))))
		return 1;
	for (long i = 0; i < COUNT; i++)
		accounts[i].balance = parcels[i].weight = i;
	for (int line = 0; argc > 1 && line < CHATTY_LINES; line++)
		printf("%063d\n", line);
	printf("\033[31mI am %d\033[0m\n", getpid());
	fprintf(stderr, "and this is stderr\n");
	while (!phase) {
		sink = sum_balances();
		accounts[0].balance++;
	}
	while (phase == SIGUSR1) {
		sink = sum_weights();
		parcels[0].weight++;
	}
	return STATUS;
}
