/*
 * Failures on request, for loadstone-faulty:
 *
 *   FAULT_AT=N      fails the first call from the Nth distinct call stack
 *   FAULT_LOG=FILE  gets the number of distinct call stacks, at exit
 *   FAULT_OLD=1     refuses PERF_FORMAT_LOST, as Linux did before 6.0
 */
#include <dirent.h>
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <jansson.h>
#include <pthread.h>
#include <signal.h>
#include <sqlite3.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "collector/source/kernel.h"

enum {
	SLOTS = 1 << 18,
	DEPTH = 6,
	FORMAT_LOST = 1 << 4
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static uint64_t stacks[SLOTS];
static long stack_count, fail_at;
static pid_t owner; /* a forked child is left alone */
static sqlite3_mem_methods sqlite_memory;
static struct kernel kernel;

static bool fails(int code)
{
	if (getpid() != owner)
		return false;
	void *frames[DEPTH];
	uint64_t digest = 1;
	for (int i = backtrace(frames, DEPTH); i--;)
		digest = (digest ^ (uintptr_t)frames[i]) * 0x9e3779b97f4a7c15U;
	pthread_mutex_lock(&mutex);
	size_t slot = digest >> 46;
	while (stacks[slot] && stacks[slot] != digest)
		slot = (slot + 1) % SLOTS;
	bool now = !stacks[slot] && stack_count < SLOTS / 2;
	if (now) {
		stacks[slot] = digest;
		now = ++stack_count == fail_at;
	}
	pthread_mutex_unlock(&mutex);
	if (now)
		errno = code;
	return now;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,bugprone-macro-parentheses): the linker's names */
#define WRAP(type, name, parameters, arguments, code, failure)                                     \
	type __real_##name parameters;                                                             \
	type __wrap_##name parameters;                                                             \
	type __wrap_##name parameters                                                              \
	{                                                                                          \
		return fails(code) ? (failure) : __real_##name arguments;                          \
	}

/* clang-format off */
WRAP(void *, malloc, (size_t a), (a), ENOMEM, NULL)
WRAP(void *, calloc, (size_t a, size_t b), (a, b), ENOMEM, NULL)
WRAP(void *, realloc, (void *a, size_t b), (a, b), ENOMEM, NULL)
WRAP(void *, reallocarray, (void *a, size_t b, size_t c), (a, b, c), ENOMEM, NULL)
WRAP(char *, strdup, (const char *a), (a), ENOMEM, NULL)
WRAP(char *, strndup, (const char *a, size_t b), (a, b), ENOMEM, NULL)
WRAP(int, vasprintf, (char **a, const char *b, va_list c), (a, b, c), ENOMEM, -1)
WRAP(int, open, (const char *a, int b, mode_t c), (a, b, c), EMFILE, -1)
WRAP(ssize_t, read, (int a, void *b, size_t c), (a, b, c), EIO, -1)
WRAP(ssize_t, pread, (int a, void *b, size_t c, off_t d), (a, b, c, d), EIO, -1)
WRAP(ssize_t, write, (int a, const void *b, size_t c), (a, b, c), ENOSPC, -1)
WRAP(void *, mmap, (void *a, size_t b, int c, int d, int e, off_t f), (a, b, c, d, e, f), ENOMEM,
     (void *)-1)
WRAP(int, ioctl, (int a, unsigned long b, void *c), (a, b, c), EINVAL, -1)
WRAP(int, rename, (const char *a, const char *b), (a, b), EIO, -1)
WRAP(int, mkostemp, (char *a, int b), (a, b), EDQUOT, -1)
WRAP(pid_t, fork, (void), (), EAGAIN, -1)
WRAP(int, socketpair, (int a, int b, int c, int *d), (a, b, c, d), EMFILE, -1)
WRAP(int, signalfd, (int a, const sigset_t *b, int c), (a, b, c), EMFILE, -1)
WRAP(int, epoll_create1, (int a), (a), EMFILE, -1)
WRAP(int, epoll_ctl, (int a, int b, int c, struct epoll_event *d), (a, b, c, d), ENOSPC, -1)
WRAP(int, epoll_wait, (int a, struct epoll_event *b, int c, int d), (a, b, c, d), EINTR, -1)
WRAP(int, pthread_create, (pthread_t *a, const void *b, void *(*c)(void *), void *d), (a, b, c, d),
     EAGAIN, EAGAIN)
WRAP(DIR *, opendir, (const char *a), (a), EMFILE, NULL)
WRAP(int, shmget, (int a, size_t b, int c), (a, b, c), ENOSPC, -1)
/* clang-format on */
/* NOLINTEND(bugprone-reserved-identifier,bugprone-macro-parentheses) */

static void *sqlite_malloc(int size)
{
	return fails(ENOMEM) ? NULL : sqlite_memory.xMalloc(size);
}

static int open_event(const struct perf_event_attr *attr, pid_t pid, int cpu, int group_fd)
{
	if (getenv("FAULT_OLD") && (attr->read_format & FORMAT_LOST))
		return -EINVAL;
	return fails(ENFILE) ? -ENFILE : kernel_real.open_event(attr, pid, cpu, group_fd);
}

__attribute__((constructor)) static void arm(void)
{
	kernel = kernel_real;
	kernel.open_event = open_event;
	kernel_use(&kernel);
	const char *at = getenv("FAULT_AT");
	if (!at)
		return;
	fail_at = atol(at);
	owner = getpid();
	sqlite3_config(SQLITE_CONFIG_GETMALLOC, &sqlite_memory);
	sqlite3_mem_methods failing = sqlite_memory;
	failing.xMalloc = sqlite_malloc;
	sqlite3_config(SQLITE_CONFIG_MALLOC, &failing);
	json_set_alloc_funcs(malloc, free);
}

__attribute__((destructor)) static void write_log(void)
{
	const char *path = getenv("FAULT_LOG");
	FILE *log = path ? fopen(path, "w") : NULL;
	if (log) {
		fprintf(log, "%ld\n", stack_count);
		fclose(log);
	}
}
