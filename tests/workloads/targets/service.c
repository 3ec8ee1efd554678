/*
 * service [TITLE]: walks the global that -DHOT names, until it is killed. It prints a line once its
 * pages are placed. With a title, it forks first and its child takes that title, as a database's
 * workers do.
 */
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#ifndef HOT
#define HOT hot
#endif

enum {
	WORDS = 1 << 17
};

volatile long HOT[WORDS];

int main(int argc, char **argv)
{
	char title[64];
	if (argc > 1 && !fork()) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		size_t room = (size_t)(argv[1] - argv[0]) + strlen(argv[1]);
		snprintf(title, sizeof(title), "%s", argv[1]);
		strncpy(argv[0], title, room);
	}
	for (long i = 0; i < WORDS; i++)
		HOT[i] = i;
	puts("ready");
	fflush(stdout);
	for (;;)
		for (long i = 0; i < WORDS; i++)
			HOT[i] += i;
}
