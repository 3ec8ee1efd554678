/*
 * Linked with --wrap=free, this keeps a program's memory until the recorder has caught up.
 *
 * Without physical addresses, the recorder can find a page's node only while the page exists.
 * Emulation slows the recorder far more than a program that waits for memory, so a short program
 * could be gone before its first page was looked up.
 */
#include <signal.h>
#include <unistd.h>

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's names */
void __real_free(void *block);
void __wrap_free(void *block);

/* The recorder passes the signal on to the program once it has finished the capture. */
void __wrap_free(void *block)
{
	sigset_t stop;
	sigemptyset(&stop);
	sigaddset(&stop, SIGTERM);
	sigprocmask(SIG_BLOCK, &stop, NULL);
	kill(getppid(), SIGTERM);
	sigwait(&stop, &(int){ 0 });
	__real_free(block);
}
/* NOLINTEND(bugprone-reserved-identifier) */
