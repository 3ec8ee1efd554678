/*
 * Failures on request, for loadstone-faulty:
 *
 *   FAULT_AT=N      fails the first call from the Nth distinct call stack, and prints that stack
 *   FAULT_LOG=FILE  gets the number of distinct call stacks, at exit
 *   FAULT_OLD=1     refuses PERF_FORMAT_LOST, as Linux did before 6.0
 *
 * The build wraps each function that a line below names with WRAP or STARVE.
 */
#include <dirent.h>
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <glob.h>
#include <locale.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sqlite3.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include "collector/source/kernel.h"

enum {
	SLOTS = 1 << 18,
	DEPTH = 8,
	FORMAT_LOST = 1 << 4
};

/* Shared with the child that names the samples. */
struct seen_stacks {
	_Atomic uint64_t stacks[SLOTS];
	atomic_long count;
};

static struct seen_stacks *seen;
static long fail_at;
static pid_t owner; /* other forked children are left alone */
static sqlite3_mem_methods sqlite_memory;
static __thread bool starving; /* SQLite gets no memory */
static struct kernel kernel;

static bool fails(const char *name, int code)
{
	if (getpid() != owner)
		return false;
	void *frames[DEPTH];
	uint64_t digest = 1;
	int depth = backtrace(frames, DEPTH);
	for (int i = 0; i < depth; i++)
		digest = (digest ^ (uintptr_t)frames[i]) * 0x9e3779b97f4a7c15U;
	if (seen->count >= SLOTS / 2)
		return false;
	for (size_t slot = digest >> 46;; slot = (slot + 1) % SLOTS) {
		uint64_t there = 0;
		if (atomic_compare_exchange_strong(&seen->stacks[slot], &there, digest))
			break;
		if (there == digest)
			return false;
	}
	if (++seen->count != fail_at)
		return false;
	dprintf(STDERR_FILENO, "FAULT in %s\n", name);
	backtrace_symbols_fd(frames, depth, STDERR_FILENO);
	errno = code;
	return true;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,bugprone-macro-parentheses): the linker's names */
#define DEFINE_WRAPPER(type, name, parameters)                                                     \
	type __real_##name parameters;                                                             \
	type __wrap_##name parameters;                                                             \
	type __wrap_##name parameters

#define WRAP(type, name, parameters, arguments, code, failure)                                     \
	DEFINE_WRAPPER(type, name, parameters)                                                     \
	{                                                                                          \
		return fails(#name, code) ? (failure) : __real_##name arguments;                   \
	}

/*
 * SQLite allocates from thousands of stacks of its own, and tests those itself. Here a call into it
 * counts once, and all of that call's allocations fail.
 */
#define STARVE(type, name, parameters, arguments)                                                  \
	DEFINE_WRAPPER(type, name, parameters)                                                     \
	{                                                                                          \
		bool outer = starving;                                                             \
		starving |= fails(#name, ENOMEM);                                                  \
		type result = __real_##name arguments;                                             \
		starving = outer;                                                                  \
		return result;                                                                     \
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
WRAP(int, pipe2, (int *a, int b), (a, b), EMFILE, -1)
WRAP(int, socketpair, (int a, int b, int c, int *d), (a, b, c, d), EMFILE, -1)
WRAP(int, signalfd, (int a, const sigset_t *b, int c), (a, b, c), EMFILE, -1)
WRAP(int, epoll_create1, (int a), (a), EMFILE, -1)
WRAP(int, epoll_ctl, (int a, int b, int c, struct epoll_event *d), (a, b, c, d), ENOSPC, -1)
WRAP(int, epoll_wait, (int a, struct epoll_event *b, int c, int d), (a, b, c, d), EINTR, -1)
WRAP(int, pthread_create, (pthread_t *a, const void *b, void *(*c)(void *), void *d), (a, b, c, d),
     EAGAIN, EAGAIN)
WRAP(DIR *, opendir, (const char *a), (a), EMFILE, NULL)
WRAP(int, shmget, (int a, size_t b, int c), (a, b, c), ENOSPC, -1)
WRAP(void *, shmat, (int a, const void *b, int c), (a, b, c), ENOMEM, (void *)-1)
WRAP(FILE *, fopen, (const char *a, const char *b), (a, b), EMFILE, NULL)
WRAP(FILE *, fdopen, (int a, const char *b), (a, b), ENOMEM, NULL)
WRAP(int, fflush, (FILE *a), (a), ENOSPC, EOF)
WRAP(int, fclose, (FILE *a), (a), EDQUOT, (__real_fclose(a), EOF))
WRAP(int, stat, (const char *a, struct stat *b), (a, b), EIO, -1)
WRAP(int, lstat, (const char *a, struct stat *b), (a, b), EIO, -1)
WRAP(int, fstat, (int a, struct stat *b), (a, b), EIO, -1)
WRAP(int, faccessat, (int a, const char *b, int c, int d), (a, b, c, d), EIO, -1)
WRAP(int, access, (const char *a, int b), (a, b), EIO, -1)
WRAP(ssize_t, readlink, (const char *a, char *b, size_t c), (a, b, c), EACCES, -1)
WRAP(char *, realpath, (const char *a, char *b), (a, b), ENOMEM, NULL)
WRAP(int, glob, (const char *a, int b, void *c, glob_t *d), (a, b, c, d), ENOMEM, GLOB_NOSPACE)
WRAP(off_t, lseek, (int a, off_t b, int c), (a, b, c), ESPIPE, -1)
WRAP(int, fcntl, (int a, int b, long c), (a, b, c), b == F_DUPFD_CLOEXEC ? EMFILE : ENOLCK, -1)
WRAP(int, dup2, (int a, int b), (a, b), EMFILE, -1)
WRAP(int, ftruncate, (int a, off_t b), (a, b), EIO, -1)
WRAP(int, sync_file_range, (int a, off_t b, off_t c, unsigned d), (a, b, c, d), EIO, -1)
WRAP(long, get_mempolicy, (int *a, void *b, long c, void *d, unsigned e), (a, b, c, d, e), EPERM, -1)
WRAP(int, flock, (int a, int b), (a, b), ENOLCK, -1)
WRAP(int, memfd_create, (const char *a, unsigned b), (a, b), EMFILE, -1)
WRAP(int, madvise, (void *a, size_t b, int c), (a, b, c), EINVAL, -1)
WRAP(int, eventfd, (unsigned a, int b), (a, b), EMFILE, -1)
WRAP(int, posix_openpt, (int a), (a), EMFILE, -1)
WRAP(FILE *, open_memstream, (char **a, size_t *b), (a, b), ENOMEM, NULL)
WRAP(int, ppoll, (struct pollfd *a, nfds_t b, const struct timespec *c, const sigset_t *d),
     (a, b, c, d), ENOMEM, -1)
WRAP(int, poll, (struct pollfd *a, nfds_t b, int c), (a, b, c), ENOMEM, -1)
WRAP(ssize_t, send, (int a, const void *b, size_t c, int d), (a, b, c, d), ENOBUFS, -1)
WRAP(ssize_t, getrandom, (void *a, size_t b, unsigned c), (a, b, c), ENOSYS, -1)
WRAP(int, getentropy, (void *a, size_t b), (a, b), ENOSYS, -1)
WRAP(int, setrlimit, (int a, const struct rlimit *b), (a, b), EPERM, -1)
WRAP(int, sched_getaffinity, (pid_t a, size_t b, cpu_set_t *c), (a, b, c), EINVAL, -1)
WRAP(int, sched_setaffinity, (pid_t a, size_t b, const cpu_set_t *c), (a, b, c), EINVAL, -1)
WRAP(ssize_t, process_vm_readv, (pid_t a, const struct iovec *b, long c, const struct iovec *d,
     long e, long f), (a, b, c, d, e, f), EPERM, -1)
WRAP(long, move_pages, (int a, long b, void **c, const int *d, int *e, int f), (a, b, c, d, e, f),
     EPERM, -1)
WRAP(long, syscall, (long a, long b, long c, long d, long e, long f), (a, b, c, d, e, f), ENFILE, -1)
/* Other requests fail only if the program has died. */
WRAP(long, ptrace, (int a, pid_t b, void *c, void *d), (a, b, c, d), EPERM,
     a == PTRACE_SEIZE ? -1 : __real_ptrace(a, b, c, d))
WRAP(locale_t, newlocale, (int a, const char *b, locale_t c), (a, b, c), ENOMEM, NULL)
/* The child that names the samples starts with this call, and its later ones can fail. */
DEFINE_WRAPPER(int, prctl, (int a, long b, long c, long d, long e))
{
	if (a == PR_SET_PDEATHSIG && owner)
		owner = getpid();
	return __real_prctl(a, b, c, d, e);
}
STARVE(int, sqlite3_open_v2, (const char *a, sqlite3 **b, int c, const char *d), (a, b, c, d))
STARVE(int, sqlite3_exec, (sqlite3 *a, const char *b, void *c, void *d, char **e), (a, b, c, d, e))
STARVE(int, sqlite3_prepare_v2, (sqlite3 *a, const char *b, int c, sqlite3_stmt **d, const char **e),
       (a, b, c, d, e))
STARVE(int, sqlite3_bind_text, (sqlite3_stmt *a, int b, const char *c, int d, void *e),
       (a, b, c, d, e))
STARVE(int, sqlite3_step, (sqlite3_stmt *a), (a))
STARVE(const char *, sqlite3_column_name, (sqlite3_stmt *a, int b), (a, b))
STARVE(const void *, sqlite3_column_text, (sqlite3_stmt *a, int b), (a, b))
STARVE(const void *, sqlite3_value_text, (sqlite3_value *a), (a))
STARVE(void *, sqlite3_aggregate_context, (sqlite3_context *a, int b), (a, b))
STARVE(int, sqlite3_create_function, (sqlite3 *a, const char *b, int c, int d, void *e, void *f,
       void *g, void *h), (a, b, c, d, e, f, g, h))
STARVE(int, sqlite3_create_module, (sqlite3 *a, const char *b, const void *c, void *d), (a, b, c, d))
STARVE(sqlite3_str *, sqlite3_str_new, (sqlite3 *a), (a))
STARVE(int, sqlite3_backup_step, (sqlite3_backup *a, int b), (a, b))
STARVE(int, sqlite3_wal_checkpoint, (sqlite3 *a, const char *b), (a, b))
/* clang-format on */
/* NOLINTEND(bugprone-reserved-identifier,bugprone-macro-parentheses) */

static void *sqlite_malloc(int size)
{
	return starving ? NULL : sqlite_memory.xMalloc(size);
}

static void *sqlite_realloc(void *block, int size)
{
	return starving ? NULL : sqlite_memory.xRealloc(block, size);
}

static int open_event(const struct perf_event_attr *attr, pid_t pid, int cpu, int group_fd)
{
	if (getenv("FAULT_OLD") && (attr->read_format & FORMAT_LOST))
		return -EINVAL;
	return kernel_real.open_event(attr, pid, cpu, group_fd);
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
	seen = mmap(NULL, sizeof(*seen), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	owner = getpid();
	sqlite3_config(SQLITE_CONFIG_GETMALLOC, &sqlite_memory);
	sqlite3_mem_methods failing = sqlite_memory;
	failing.xMalloc = sqlite_malloc;
	failing.xRealloc = sqlite_realloc;
	sqlite3_config(SQLITE_CONFIG_MALLOC, &failing);
}

__attribute__((destructor)) static void write_log(void)
{
	owner = 0;
	const char *path = getenv("FAULT_LOG");
	FILE *log = path ? fopen(path, "w") : NULL;
	if (log) {
		fprintf(log, "%ld\n", seen ? (long)seen->count : 0);
		fclose(log);
	}
}
