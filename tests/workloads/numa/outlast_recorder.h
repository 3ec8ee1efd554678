/*
 * Without physical addresses, the recorder can find a page's node only while the page exists.
 * Emulation slows the recorder far more than a program that waits for memory, so a program could
 * be gone before its last pages, or even its first, were looked up.
 */
#pragma once

#include <signal.h>
#include <unistd.h>

/* Ends the recording. The recorder passes the signal back once it has finished the capture. */
static inline void outlast_recorder(void)
{
	sigset_t stop;
	sigemptyset(&stop);
	sigaddset(&stop, SIGTERM);
	sigprocmask(SIG_BLOCK, &stop, NULL);
	kill(getppid(), SIGTERM);
	sigwait(&stop, &(int){ 0 });
}
