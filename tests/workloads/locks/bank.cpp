// Two threads take one kind of lock, which the argument chooses.
#include <atomic>
#include <cstring>
#include <memory>
#include <mutex>
#include <pthread.h>
#include <sched.h>
#include <thread>

struct alignas(64) Account {
	long number = 0;
	std::mutex guard;
	long balance = 0;
};

struct Index {
	long entries;
	pthread_rwlock_t readers;
};

pthread_mutex_t log_lock = PTHREAD_MUTEX_INITIALIZER;
pthread_barrier_t together;
long log_lines;
Index names = { 0, PTHREAD_RWLOCK_INITIALIZER };

__attribute__((noinline)) void deposit(Account &account)
{
	std::lock_guard<std::mutex> held(account.guard);
	account.balance++;
}

__attribute__((noinline)) void add_line()
{
	pthread_mutex_lock(&log_lock);
	log_lines++;
	pthread_mutex_unlock(&log_lock);
}

__attribute__((noinline)) long look_up()
{
	pthread_rwlock_rdlock(&names.readers);
	long entries = names.entries;
	pthread_rwlock_unlock(&names.readers);
	return entries;
}

// It holds the lock for so long that the other thread goes to sleep.
__attribute__((noinline)) void audit(Account &account)
{
	{
		std::lock_guard<std::mutex> held(account.guard);
		for (volatile int i = 0; i < 1000;)
			i = i + 1;
	}
	for (volatile int i = 0; i < 500;)
		i = i + 1;
}

static void take_cpu(int number)
{
	cpu_set_t allowed, one;
	sched_getaffinity(0, sizeof(allowed), &allowed);
	CPU_ZERO(&one);
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
		if (CPU_ISSET(cpu, &allowed) && number-- == 0)
			CPU_SET(cpu, &one);
	sched_setaffinity(0, sizeof(one), &one);
}

// Long, so that the kernel's time for the barrier between batches is small beside the lock's.
static void do_batch(const char *way, Account *account)
{
	for (int i = 0; i < (*way == 'h' ? 300 : 25000); i++) {
		if (*way == 'g')
			add_line();
		else if (*way == 'r')
			look_up();
		else if (*way == 'h')
			audit(*account);
		else
			deposit(*account);
	}
}

static void work(int number, const char *way, Account *account)
{
	alignas(64) static std::atomic<int> begun[16];
	take_cpu(number);
	for (int round = 1; round <= 200; round++) {
		// So that they run side by side, even on a busy machine where one wakes late.
		pthread_barrier_wait(&together);
		begun[number] = round;
		bool is_joined;
		do {
			is_joined = begun[!number] == round;
			do_batch(way, account);
		} while (!is_joined);
	}
}

int main(int, char **argv)
{
	auto savings = std::make_unique<Account>();
	auto other = std::make_unique<Account>();
	bool apart = std::strcmp(argv[1], "apart") == 0;
	pthread_barrier_init(&together, nullptr, 2);
	std::thread a(work, 0, argv[1], savings.get());
	std::thread b(work, 1, argv[1], apart ? other.get() : savings.get());
	a.join();
	b.join();
}
