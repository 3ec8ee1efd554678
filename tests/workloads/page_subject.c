/* Gives the HTML page something to draw. Every page fault is at a known offset, in order. */
#include <stdlib.h>
#include <sys/prctl.h>

enum {
	RECORDS = 4096
};

struct record {
	int key;
	long value;
	char rest[4080];
};

struct record forwards[RECORDS] __attribute__((aligned(4096)));

__attribute__((noinline)) static volatile char *buffer_create(size_t bytes)
{
	volatile char *buffer = malloc(bytes);
	if (!buffer)
		exit(1);
	return buffer;
}

int main(void)
{
	prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
	for (size_t i = 0; i < RECORDS; i++)
		((volatile struct record *)forwards)[i].value = 1;
	volatile char *backwards = buffer_create(RECORDS / 2 * 4096UL);
	for (size_t page = RECORDS / 2; page--;)
		backwards[page * 4096] = 1;
	free((void *)backwards);
	return 0;
}
