/*
 * accounts GLOBAL SAVINGS LOANS [ROUNDS]
 *
 * Touches that many pages of a global and of two blocks that one function allocates, then updates
 * the touched accounts at random, ROUNDS times each. An account fills a page.
 */
#include <stdlib.h>
#include <sys/prctl.h>

enum {
	MOST_ACCOUNTS = 16384
};

struct account {
	char name[2048];
	volatile long balance;
	char history[2040];
};

struct account branch[MOST_ACCOUNTS] __attribute__((aligned(4096)));
struct account *savings, *loans;

__attribute__((noinline)) static void open_books(void)
{
	savings = aligned_alloc(4096, MOST_ACCOUNTS * sizeof(struct account));
	loans = aligned_alloc(4096, MOST_ACCOUNTS * sizeof(struct account));
}

__attribute__((noinline)) static void post(struct account *accounts, long count, long rounds)
{
	for (long i = 0; i < count; i++)
		accounts[i].balance = i;
	unsigned random = 1;
	for (long i = 0; i < count * rounds; i++) {
		random = random * 1664525 + 1013904223;
		accounts[(unsigned long)random * count >> 32].balance++;
	}
}

int main(int argc, char **argv)
{
	prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
	open_books();
	if (argc < 4 || !savings || !loans)
		return 2;
	long rounds = argc > 4 ? atol(argv[4]) : 0;
	post(branch, atol(argv[1]), rounds);
	post(savings, atol(argv[2]), rounds);
	post(loans, atol(argv[3]), rounds);
	return 0;
}
