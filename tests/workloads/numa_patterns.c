/*
 * For the three-node guest: one array for each way to place and use memory. The main thread and
 * worker 0 run on node 0, and worker 1 on node 1.
 */
#include <linux/perf_event.h>
#include <numaif.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "numa/outlast_recorder.h"
#include "numa/pin_to.h"

enum {
	PAGE = 4096,
	BYTES = 1 << 20,
	WORDS = BYTES / sizeof(long),
	STRIPE_WORDS = 4 * PAGE / sizeof(long),
	TICK_NS = 1000000,
	TICKS_PER_USE = 120,
};

#define ARRAY(name) long name[WORDS] __attribute__((aligned(PAGE)))
#define STEP __attribute__((noinline)) static

ARRAY(serial);
ARRAY(striped);
ARRAY(parallel);
ARRAY(swapped);
ARRAY(handed_over);
ARRAY(cleared);
ARRAY(lookup);
ARRAY(contended);
ARRAY(interleaved);
ARRAY(far_away);
ARRAY(wanderers);
ARRAY(migrated);
static long *blocks[2];
static bool quick;
static pthread_barrier_t barrier;

static void set_policy(long *array, int mode, unsigned long nodes)
{
	if (mbind(array, BYTES, mode, &nodes, 64, MPOL_MF_MOVE))
		abort();
}

STEP void initialise(volatile long *words, size_t count)
{
	for (size_t i = 0; i < count; i++)
		words[i] = 1;
}

STEP void initialise_own_part(volatile long *words, size_t count)
{
	for (size_t i = 0; i < count; i++)
		words[i] = 2;
}

STEP void clear(long *words, size_t bytes)
{
	memset(words, 0, bytes);
	__asm__ volatile(""); /* not a tail call */
}

/* An emulator takes interrupts only after a branch, so each access is fused with one. */
STEP void read_all(volatile long *words, size_t count)
{
	for (size_t i = 0; i < count; i += 8)
		__asm__ volatile("cmpq $-1, %0; je 1f; nop; 1:" : : "m"(words[i]));
}

STEP void update_all(volatile long *words, size_t count)
{
	for (size_t i = 0; i < count; i += 8)
		__asm__ volatile("addq $1, %0; je 1f; nop; 1:" : "+m"(words[i]));
}

/* How often a timer like the recorder's has sampled this thread. */
static size_t ticks(void)
{
	static __thread const volatile struct perf_event_mmap_page *ring;
	if (!ring) {
		struct perf_event_attr timer = { .type = PERF_TYPE_SOFTWARE,
						 .size = sizeof(timer),
						 .config = PERF_COUNT_SW_CPU_CLOCK,
						 .sample_period = TICK_NS,
						 .exclude_kernel = 1 };
		int fd = (int)syscall(SYS_perf_event_open, &timer, 0, -1, -1, 0);
		ring = mmap(NULL, (size_t)2 * PAGE, PROT_READ, MAP_SHARED, fd, 0);
		if (ring == MAP_FAILED)
			abort();
	}
	return ring->data_head / sizeof(struct perf_event_header);
}

/*
 * Repeats a pass until it has had its share of samples. A fixed amount of work would not do: on a
 * busy host, it can get six times more samples on one of the guest's CPUs than on the other.
 */
static void repeat(void (*pass)(volatile long *, size_t), long *words, size_t count)
{
	size_t end = quick ? 0 : ticks() + TICKS_PER_USE;
	do
		pass(words, count);
	while (end && ticks() < end);
}

static void update_stripes(volatile long *words, size_t count)
{
	for (size_t i = 0; i < count; i += (size_t)2 * STRIPE_WORDS)
		update_all(words + i, STRIPE_WORDS);
}

static void use(long *words, size_t count)
{
	repeat(update_all, words, count);
}

static void use_with_both_workers(size_t me)
{
	size_t half = WORDS / 2;
	initialise_own_part(parallel + me * half, half);
	initialise_own_part(swapped + !me * half, half);
	pthread_barrier_wait(&barrier);
	use(serial + me * half, half);
	use(parallel + me * half, half);
	use(swapped + me * half, half);
	use(blocks[me], WORDS);
	use(contended, WORDS);
	use(interleaved, WORDS);
	repeat(update_stripes, striped + me * STRIPE_WORDS, WORDS - me * STRIPE_WORDS);
	repeat(read_all, lookup, WORDS);
}

static void *work(void *argument)
{
	size_t me = (size_t)argument;
	prctl(PR_SET_NAME, me ? "worker1" : "worker0");
	pin_to((int)me);
	use_with_both_workers(me);
	if (me) {
		use(handed_over, WORDS);
		use(cleared, WORDS);
	} else {
		use(far_away, WORDS);
		use(migrated, WORDS);
		sleep(1); /* an emulated recorder lags, and must see the pages before they move */
		set_policy(migrated, MPOL_BIND, 1 << 1);
		use(migrated, WORDS);
	}
	return NULL;
}

static void *wander(void *unused)
{
	prctl(PR_SET_NAME, "wanderer");
	for (int cpu = 0; cpu < 2; cpu++) {
		pin_to(cpu);
		repeat(read_all, wanderers, WORDS);
	}
	return unused;
}

/* The child starts when the descriptor that this returns is closed. */
static int share_with_a_child(void)
{
	long *shared = mmap(NULL, BYTES, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	int gate[2];
	if (shared == MAP_FAILED || pipe(gate))
		abort();
	initialise(shared, WORDS);
	if (fork() == 0) {
		pin_to(1);
		close(gate[1]);
		if (read(gate[0], &(char){ 0 }, 1) == 0)
			use(shared, WORDS);
		_exit(0);
	}
	return gate[1];
}

STEP int leave_the_stack_behind(void)
{
	long words[WORDS];
	initialise(words, WORDS);
	pin_to(1);
	/* The loader has used this stack too, on node 0, for up to a third as long as one use. */
	for (int i = 0; i < 15; i++)
		use(words, WORDS);
	outlast_recorder();
	return 0;
}

STEP int migrate_while_the_recorder_is_stopped(void)
{
	initialise(migrated, WORDS);
	sleep(2);
	kill(getppid(), SIGSTOP);
	repeat(read_all, migrated, WORDS);
	set_policy(migrated, MPOL_BIND, 1 << 1);
	kill(getppid(), SIGCONT);
	sleep(2);
	use(migrated, WORDS);
	outlast_recorder();
	return 0;
}

int main(int argc, char **argv)
{
	quick = argc > 1 && strcmp(argv[1], "quick") == 0;
	prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
	pin_to(0);
	if (argc > 1 && strcmp(argv[1], "stack") == 0)
		return leave_the_stack_behind();
	if (argc > 1 && strcmp(argv[1], "stall") == 0)
		return migrate_while_the_recorder_is_stopped();
	int gate = share_with_a_child(); /* first: a fork makes every written page fault again */
	set_policy(interleaved, MPOL_INTERLEAVE, 1 << 0 | 1 << 1);
	set_policy(far_away, MPOL_BIND, 1 << 2);
	for (volatile int i = 0; i < 2; i++)
		if (!(blocks[i] = malloc(BYTES)))
			return 1;
	long *const filled[] = { serial,    striped,	 handed_over, lookup,
				 contended, interleaved, far_away,    wanderers,
				 migrated,  blocks[0],	 blocks[1] };
	for (size_t i = 0; i < sizeof(filled) / sizeof(*filled); i++)
		initialise(filled[i], WORDS);
	static volatile size_t cleared_bytes = BYTES;
	clear(cleared, cleared_bytes);

	pthread_t threads[3];
	pthread_barrier_init(&barrier, NULL, 2);
	for (size_t i = 0; i < 2; i++)
		pthread_create(&threads[i], NULL, work, (void *)i);
	for (size_t i = 0; i < 2; i++)
		pthread_join(threads[i], NULL);
	close(gate);
	wait(NULL);
	pthread_create(&threads[2], NULL, wander, NULL);
	pthread_join(threads[2], NULL);
	outlast_recorder();
	return 0;
}
