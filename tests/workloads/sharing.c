/* sharing MODE MILLISECONDS: two threads or processes, each for that much CPU time. */
#include <pthread.h>
#include <sched.h>
#include <stdalign.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

struct pair {
	long left, right, common;
};

struct padded_pair {
	alignas(64) long left;
	alignas(64) long right;
};

struct worker {
	long count, errors;
};

enum {
	ELEMENTS = 2048,
	TABLE_WORDS = 64,
};

alignas(64) struct pair pair;
struct padded_pair padded;
alignas(64) struct worker workers[4];
alignas(64) long elements[ELEMENTS];

/* Of longs side by side, an inner one shares its line with a neighbour. */
long small0 = 1, small1 = 1, small2 = 1;

struct job {
	void (*run)(volatile long *target);
	long *target;
	int place; /* among the CPUs that we may use */
};

static long budget_ns;

/* Arithmetic and a table of the thread's own, so that the access is a small part of the loop. */
static inline uint64_t other_work(uint64_t state, volatile uint64_t *table)
{
	state ^= state << 13;
	state ^= state >> 7;
	state ^= state << 17;
	uint64_t index = state % TABLE_WORDS;
	table[index] += state;
	state = state * 6364136223846793005 + 1;
	state ^= state >> 29;
	/* Keeps the index in its register: a busy access with no address would raise a doubt. */
	__asm__ volatile("" : "+r"(state) : "r"(index));
	return state;
}

#define LOOP(name, access)                                                                         \
	static void name(volatile long *target)                                                    \
	{                                                                                          \
		uint64_t state = (uintptr_t)target, table[TABLE_WORDS] = { 0 };                    \
		for (int i = 0; i < 20000; i++) {                                                  \
			state = other_work(state, table);                                          \
			access;                                                                    \
		}                                                                                  \
	}

LOOP(increment, (*target)++)
LOOP(store, *target = (long)state)
LOOP(add_atomically, __atomic_fetch_add(target, 1, __ATOMIC_RELAXED))
LOOP(load, state += (uint64_t)*target)
LOOP(add_to_both, __atomic_fetch_add(i % 2 ? target : &pair.common, 1, __ATOMIC_RELAXED))
LOOP(add_to_every_other,
     __atomic_fetch_add(&target[2 * (state % (ELEMENTS / 2))], 1, __ATOMIC_RELAXED))

/* The threads take turns with one address, each in a block of its own. */
static void add_to_own_block(volatile long *unused __attribute__((unused)))
{
	static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
	pthread_mutex_lock(&turn);
	long *block = mmap((void *)0x10000000, 4096, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	for (int i = 0; i < 4; i++)
		add_atomically(block);
	munmap(block, 4096);
	pthread_mutex_unlock(&turn);
	usleep(100);
}

/* Left to itself, the scheduler may have the two take turns on one CPU. */
static void take_cpu(int place)
{
	cpu_set_t allowed, chosen;
	CPU_ZERO(&chosen);
	if (sched_getaffinity(0, sizeof(allowed), &allowed))
		return;
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
		if (CPU_ISSET(cpu, &allowed) && place-- == 0)
			CPU_SET(cpu, &chosen);
	sched_setaffinity(0, sizeof(chosen), &chosen);
}

static void *work(void *argument)
{
	const struct job *job = argument;
	take_cpu(job->place);
	struct timespec used;
	do {
		job->run(job->target);
		clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
	} while (used.tv_sec * 1000000000 + used.tv_nsec < budget_ns);
	return NULL;
}

static void together(struct job *jobs)
{
	pthread_t threads[2];
	for (int i = 0; i < 2; i++)
		pthread_create(&threads[i], NULL, work, &jobs[i]);
	for (int i = 0; i < 2; i++)
		pthread_join(threads[i], NULL);
}

static void in_turn(struct job *jobs)
{
	for (int i = 0; i < 2; i++) {
		pthread_t thread;
		pthread_create(&thread, NULL, work, &jobs[i]);
		pthread_join(thread, NULL);
	}
}

static void as_processes(struct job *jobs)
{
	for (int i = 0; i < 2; i++)
		if (fork() == 0)
			_exit(work(&jobs[i]) != NULL);
	while (wait(NULL) > 0)
		continue;
}

static int on_one_line(const long *a, const long *b)
{
	return (uintptr_t)a / 64 == (uintptr_t)b / 64;
}

static long *new_counter(void)
{
	return calloc(1, sizeof(long));
}

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;
	budget_ns = atol(argv[2]) * 1000000;
	struct pair *common =
		mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	long *first = new_counter(), *second = new_counter();
	for (int tries = 0; tries < 8 && !on_one_line(first, second); tries++) {
		first = second;
		second = new_counter();
	}
	long *neighbour = on_one_line(&small1, &small0) ? &small0 : &small2;

	struct {
		const char *name;
		void (*start)(struct job *jobs);
		struct job jobs[2];
	} modes[] = {
		{ "increment",
		  together,
		  { { increment, &pair.left }, { increment, &pair.right } } },
		{ "store", together, { { store, &pair.left }, { store, &pair.right } } },
		{ "atomic",
		  together,
		  { { add_atomically, &pair.left }, { add_atomically, &pair.right } } },
		{ "written_and_read",
		  together,
		  { { increment, &pair.left }, { load, &pair.right } } },
		{ "padded",
		  together,
		  { { increment, &padded.left }, { increment, &padded.right } } },
		{ "read_only", together, { { load, &pair.left }, { load, &pair.right } } },
		{ "in_turn",
		  in_turn,
		  { { add_atomically, &pair.left }, { add_atomically, &pair.right } } },
		{ "counter",
		  together,
		  { { add_atomically, &pair.common }, { add_atomically, &pair.common } } },
		{ "both", together, { { add_to_both, &pair.left }, { add_to_both, &pair.right } } },
		{ "array",
		  together,
		  { { increment, &workers[0].count }, { increment, &workers[1].count } } },
		{ "variables", together, { { increment, &small1 }, { increment, neighbour } } },
		{ "blocks", together, { { increment, first }, { increment, second } } },
		{ "interleaved",
		  together,
		  { { add_to_every_other, elements }, { add_to_every_other, elements + 1 } } },
		{ "reused", together, { { add_to_own_block }, { add_to_own_block } } },
		{ "shared_memory",
		  as_processes,
		  { { increment, &common->left }, { increment, &common->right } } },
		{ "private_memory",
		  as_processes,
		  { { add_atomically, &pair.left }, { add_atomically, &pair.right } } },
	};
	for (size_t i = 0; i < sizeof(modes) / sizeof(*modes); i++) {
		if (strcmp(modes[i].name, argv[1]) == 0) {
			modes[i].jobs[1].place = 1;
			modes[i].start(modes[i].jobs);
			return 0;
		}
	}
	return 2;
}
