/*
 * Programs that restrict themselves in ways that the tracker could not live with. Each touches a
 * block, restricts itself, and then touches another block at the same address.
 */
#include <dlfcn.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <malloc.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "heap/touch.h"

#define THREADS 3
#define MIB ((size_t)1 << 20)
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

static atomic_int rounds;
static pthread_barrier_t all_started;
static _Alignas(16) char child_stack[256 << 10];

SITE void *early_site(void)
{
	return keep(malloc(BYTES));
}

static void churn(int count)
{
	for (int i = 0; i < count; i++)
		free(keep(malloc(16 + (size_t)i % 500)));
}

static void *churn_forever(void *unused)
{
	churn(100);
	pthread_barrier_wait(&all_started);
	for (;; rounds++)
		churn(100);
	return unused;
}

static void await_rounds(void)
{
	for (int until = rounds + 200; rounds < until;)
		sched_yield();
}

static void start_threads(void)
{
	pthread_attr_t small;
	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 256 << 10);
	mallopt(M_ARENA_MAX, 1);
	pthread_barrier_init(&all_started, NULL, THREADS + 1);
	for (int i = 0; i < THREADS; i++)
		EXPECT(pthread_create(&(pthread_t){ 0 }, &small, churn_forever, NULL) == 0);
	/* A thread that is still starting makes system calls that the filter forbids. */
	pthread_barrier_wait(&all_started);
	await_rounds();
}

/* Not through libc, so that the tracker cannot see it. */
static long hidden_call(long number, long a, long b, long c)
{
	__asm__ volatile("syscall"
			 : "+a"(number)
			 : "D"(a), "S"(b), "d"(c)
			 : "rcx", "r11", "memory");
	return number;
}

static struct sock_fprog *filter_of(const int *calls, size_t count, unsigned listed, unsigned rest)
{
	static struct sock_filter code[64];
	static struct sock_fprog program = { .filter = code };
	struct sock_filter *at = code;
	*at++ = (struct sock_filter)BPF_STMT(BPF_LD | BPF_W | BPF_ABS,
					     offsetof(struct seccomp_data, nr));
	for (size_t i = 0; i < count; i++) {
		*at++ = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ, (unsigned)calls[i], 0, 1);
		*at++ = (struct sock_filter)BPF_STMT(BPF_RET, listed);
	}
	*at++ = (struct sock_filter)BPF_STMT(BPF_RET, rest);
	program.len = (unsigned short)(at - code);
	EXPECT(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
	return &program;
}

static struct sock_fprog *allow_few(void)
{
	static const int calls[] = { SYS_brk,	SYS_madvise,	 SYS_write,	 SYS_exit_group,
				     SYS_futex, SYS_sched_yield, SYS_newfstatat, SYS_fstat };
	return filter_of(calls, COUNT_OF(calls), SECCOMP_RET_ALLOW, SECCOMP_RET_KILL_PROCESS);
}

static struct sock_fprog *deny_trackers_calls(bool also_readlink)
{
	static const int calls[] = { SYS_shmat,	    SYS_shmdt,	 SYS_stat,   SYS_getrlimit,
				     SYS_getpid,    SYS_getppid, SYS_gettid, SYS_madvise,
				     SYS_nanosleep, SYS_readlink };
	return filter_of(calls, COUNT_OF(calls) - !also_readlink, SECCOMP_RET_KILL_PROCESS,
			 SECCOMP_RET_ALLOW);
}

static void filter(void)
{
	EXPECT(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, allow_few()) == 0);
}

static void filter_threads(void)
{
	start_threads();
	EXPECT(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC,
		       allow_few()) == 0);
	await_rounds();
}

static void strict(void)
{
	churn(1000);
	EXPECT(syscall(SYS_prctl, PR_SET_SECCOMP, SECCOMP_MODE_STRICT, 0) == 0 || errno == EINVAL);
	churn(1000);
	syscall(SYS_exit, 0);
}

static void no_tsc(void)
{
	EXPECT(prctl(PR_SET_TSC, PR_TSC_SIGSEGV) == 0);
}

/* As Python's ctypes does. */
static void no_tsc_by_handle(void)
{
	int (*own_prctl)(int, ...) = dlsym(dlopen("libc.so.6", RTLD_NOW), "prctl");
	EXPECT(own_prctl(PR_SET_TSC, PR_TSC_SIGSEGV) == 0);
}

static void limit_and_use(int resource, size_t limit, size_t used)
{
	EXPECT(setrlimit(resource, &(struct rlimit){ limit, limit }) == 0);
	void *block = keep(malloc(used));
	EXPECT(block);
	free(block);
}

static void low_limit(void)
{
	limit_and_use(RLIMIT_AS, 16 * MIB, 12 * MIB);
}

static void low_limit_threads(void)
{
	start_threads();
	limit_and_use(RLIMIT_AS, 24 * MIB, 16 * MIB);
	await_rounds();
}

static void full_limit(void)
{
	limit_and_use(RLIMIT_AS, 1024 * MIB, 1000 * MIB);
}

static void low_data_limit(void)
{
	limit_and_use(RLIMIT_DATA, 2 * MIB, MIB);
}

static void lock_all(void)
{
	if (setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ 8 * MIB, 8 * MIB }) != 0)
		exit(77);
	EXPECT(geteuid() != 0 || setuid(65534) == 0);
	EXPECT(mlockall(MCL_CURRENT) == 0 && munlockall() == 0);
}

static int map_and_exit(void *unused)
{
	(void)unused;
	for (int i = 0; i < 5000; i++)
		munmap(MAP_FRESH(PAGE, MAP_PRIVATE), PAGE);
	return (int)hidden_call(SYS_exit, 0, 0, 0);
}

static void run_beside(long child)
{
	churn(200000);
	await_success((pid_t)child);
}

static void shared_memory(void)
{
	run_beside(clone(map_and_exit, child_stack + sizeof(child_stack), CLONE_VM, NULL));
}

static void own_thread_pointer(void)
{
	/* The child could not look symbols up. */
	munmap(MAP_FRESH(PAGE, MAP_PRIVATE), PAGE);
	char *nothing = mmap(NULL, 16 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	run_beside(clone(map_and_exit, child_stack + sizeof(child_stack),
			 CLONE_VM | CLONE_VFORK | CLONE_SETTLS, NULL, NULL, nothing + 8 * PAGE));
}

/* The child of syscall() returns to the address that it finds on its stack. */
static void **stack_that_returns_to_child(void)
{
	void **top = (void **)(child_stack + sizeof(child_stack)) - 2;
	*top = (void *)map_and_exit;
	return top;
}

static void raw_clone(void)
{
	run_beside(syscall(SYS_clone, CLONE_VM, stack_that_returns_to_child(), NULL, NULL, NULL));
}

static void raw_clone3(void)
{
	enum {
		CLONE3 = 435
	};
	uint64_t arguments[8] = { CLONE_VM, [5] = (uintptr_t)child_stack,
				  (uintptr_t)stack_that_returns_to_child() -
					  (uintptr_t)child_stack };
	long child = syscall(CLONE3, arguments, sizeof(arguments));
	if (child < 0)
		exit(77);
	run_beside(child);
}

int main(int count, char **arguments)
{
	static const struct scenario scenarios[] = {
		{ "filter", filter },
		{ "filter_threads", filter_threads },
		{ "strict", strict },
		{ "no_tsc", no_tsc },
		{ "by_handle", no_tsc_by_handle },
		{ "low_limit", low_limit },
		{ "low_limit_threads", low_limit_threads },
		{ "full_limit", full_limit },
		{ "low_data_limit", low_data_limit },
		{ "lock_all", lock_all },
		{ "clone", shared_memory },
		{ "clone_tls", own_thread_pointer },
		{ "raw_clone", raw_clone },
		{ "raw_clone3", raw_clone3 },
		{ NULL },
	};
	/* Runs the rest of the arguments under a filter, which the tracker may not see coming. */
	if (count > 2) {
		bool is_seen = strcmp(arguments[1], "seen") == 0;
		long program = (long)deny_trackers_calls(is_seen);
		EXPECT((is_seen ? syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, program)
				: hidden_call(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, program)) ==
		       0);
		return execvp(arguments[2], arguments + 2);
	}
	void *block = touch(early_site());
	run_scenario(scenarios, arguments);
	/* To the tracker, this could as well be a new block of another site. */
	touch(block);
	free(block);
	churn(1000);
	return 0;
}
