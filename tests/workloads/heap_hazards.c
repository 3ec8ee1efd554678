/* Things that programs do and that a careless preload would break. Each checks itself. */
#include <dlfcn.h>
#include <errno.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sched.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <ucontext.h>

#include <loadstone.h>

#include "heap/touch.h"

static atomic_int signals_seen, finished;

SITE void *late_site(void)
{
	return keep(malloc(BYTES));
}

static void churn(int count)
{
	for (int i = 0; i < count; i++)
		free(keep(malloc(16 + (size_t)i % 4000)));
}

static void keeps_errno(void)
{
	EXPECT(!dlopen("/no/such/library", RTLD_NOW));
	for (int i = 0; i < 10000; i++) {
		*(volatile int *)&errno = EDOM;
		munmap(MAP_FRESH(PAGE, MAP_PRIVATE), PAGE);
		free(keep(malloc(100)));
		EXPECT(*(volatile int *)&errno == EDOM);
	}
	EXPECT(dlerror());
	volatile size_t half = SIZE_MAX / 2;
	EXPECT(!keep(calloc(half, 4)) && *(volatile int *)&errno == ENOMEM);
	EXPECT(MAP_FRESH(0, MAP_PRIVATE) == MAP_FAILED && errno == EINVAL);
}

static void map_in_handler(int number)
{
	(void)number;
	/* NOLINTNEXTLINE(bugprone-signal-handler): plain system calls, as runtimes make them */
	munmap(MAP_FRESH(PAGE, MAP_PRIVATE), PAGE);
	signals_seen++;
}

static void signals(void)
{
	static char stack[64 << 10];
	sigaltstack(&(stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) }, NULL);
	sigaction(SIGALRM,
		  &(struct sigaction){ .sa_handler = map_in_handler, .sa_flags = SA_ONSTACK },
		  NULL);
	setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 200 }, { 0, 200 } }, NULL);
	while (signals_seen < 300)
		churn(100);
	setitimer(ITIMER_REAL, &(struct itimerval){ 0 }, NULL);
}

static sigjmp_buf before_fault;
static ucontext_t interrupted, elsewhere;
static char *unreadable;

static void jump_away(int number)
{
	siglongjmp(before_fault, number);
}

/* The tracker faults on the name, in the middle of writing an event. */
static void fault_in_tracker(void (*handler)(int))
{
	signal(SIGSEGV, handler);
	unreadable = unreadable ?: MAP_FRESH(PAGE, MAP_PRIVATE);
	mprotect(unreadable, PAGE, PROT_NONE);
	loadstone_name(unreadable, PAGE, unreadable);
}

/* More often than there are chunks, so that none may be lost each time. */
static void jumps(void)
{
	static int count;
	sigsetjmp(before_fault, 1);
	if (count++ < 9000)
		fault_in_tracker(jump_away);
}

static void switch_away(int number)
{
	(void)number;
	swapcontext(&interrupted, &elsewhere);
}

static void run_elsewhere(void)
{
	churn(5000);
	mprotect(unreadable, PAGE, PROT_READ);
}

static void switches(void)
{
	static char stack[64 << 10];
	for (int i = 0; i < 10; i++) {
		getcontext(&elsewhere);
		elsewhere.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) };
		elsewhere.uc_link = &interrupted;
		makecontext(&elsewhere, run_elsewhere, 0);
		fault_in_tracker(switch_away);
	}
}

static int limit_and_exit(void *unused)
{
	(void)unused;
	_exit(setrlimit(RLIMIT_AS, &(struct rlimit){ 1 << 20, 1 << 20 }));
}

/* Calls that look like restrictions, but are none for this process. */
static void harmless_calls(void)
{
	static _Alignas(16) char stack[64 << 10];
	EXPECT(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, NULL) == -1);
	EXPECT(syscall(SYS_seccomp, SECCOMP_SET_MODE_STRICT, 1, NULL) == -1);
	EXPECT(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, NULL) == -1);
	EXPECT(setrlimit(RLIMIT_AS, &(struct rlimit){ 4UL << 30, 4UL << 30 }) == 0);
	EXPECT(!keep(malloc(8UL << 30)) && errno == ENOMEM);
	await_success(clone(limit_and_exit, stack + sizeof(stack), CLONE_VM | CLONE_VFORK, NULL));
	EXPECT(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 0, 0 }) == 0);
}

static void *churn_until_finished(void *unused)
{
	while (!finished) {
		churn(200);
		usleep(50);
	}
	return unused;
}

static void forks_in_threads(void)
{
	pthread_t threads[3];
	for (int i = 0; i < 3; i++)
		pthread_create(&threads[i], NULL, churn_until_finished, NULL);
	for (int i = 0; i < 40; i++) {
		pid_t child = fork();
		if (child == 0) {
			churn(500);
			_exit(0);
		}
		await_success(child);
	}
	finished = 1;
	for (int i = 0; i < 3; i++)
		pthread_join(threads[i], NULL);
}

static int allocate_and_exit(void *unused)
{
	(void)unused;
	churn(1000);
	_exit(0);
}

/* As shells do between vfork and exec. */
static void shares_memory_with_child(void)
{
	static _Alignas(16) char stack[256 << 10];
	await_success(
		clone(allocate_and_exit, stack + sizeof(stack), CLONE_VM | CLONE_VFORK, NULL));
}

static void closes_everything(void)
{
	EXPECT(dup(0) == 3);
	for (int fd = 3; fd < 1024; fd++)
		close(fd);
	clearenv();
	if (geteuid() == 0)
		EXPECT(setgid(65534) == 0 && setuid(65534) == 0);
	churn(10000);
}

static void *allocate_while_cancelled(void *unused)
{
	pthread_cancel(pthread_self());
	churn(10000);
	finished = 1;
	pthread_testcancel();
	return unused;
}

static void is_no_cancellation_point(void)
{
	pthread_t thread;
	void *result;
	pthread_create(&thread, NULL, allocate_while_cancelled, NULL);
	pthread_join(thread, &result);
	EXPECT(finished && result == PTHREAD_CANCELED);
}

/* Its unwind rules claim a frame far larger than the stack that it will run on. */
void allocate_with_wrong_rules(void);
__asm__(".text\n"
	"allocate_with_wrong_rules:\n"
	".cfi_startproc\n"
	"	sub $8, %rsp\n"
	".cfi_def_cfa_offset 20000\n"
	"	mov $10, %edi\n"
	"	call malloc@PLT\n"
	"	add $8, %rsp\n"
	"	ret\n"
	".cfi_endproc\n");

static void run_coroutine(void)
{
	allocate_with_wrong_rules();
	churn(100);
}

static void coroutines(void)
{
	char *stack = MAP_FRESH(16 * PAGE, MAP_PRIVATE);
	mprotect(stack, PAGE, PROT_NONE);
	mprotect(stack + 3 * PAGE, 13 * PAGE, PROT_NONE);
	churn(1);
	for (int i = 0; i < 10; i++) {
		ucontext_t main_context, coroutine;
		getcontext(&coroutine);
		coroutine.uc_stack = (stack_t){ .ss_sp = stack + PAGE, .ss_size = 2 * PAGE };
		coroutine.uc_link = &main_context;
		makecontext(&coroutine, run_coroutine, 0);
		swapcontext(&main_context, &coroutine);
	}
}

int main(int count, char **arguments)
{
	(void)count;
	static const struct scenario scenarios[] = {
		{ "errno", keeps_errno },
		{ "signals", signals },
		{ "forks", forks_in_threads },
		{ "vfork", shares_memory_with_child },
		{ "daemon", closes_everything },
		{ "cancel", is_no_cancellation_point },
		{ "coroutines", coroutines },
		{ "jumps", jumps },
		{ "switches", switches },
		{ "harmless", harmless_calls },
		{ NULL },
	};
	run_scenario(scenarios, arguments);
	/* Tracking must have survived it. */
	touch(late_site());
	return 0;
}
