/* On each of the first two CPUs that it may use, touches PAGES new pages of its own array. */
#include <sched.h>
#include <sys/mman.h>

enum {
	PAGE = 4096,
	PAGES = 1000,
	MOST_CPUS = 2,
};

static volatile char first_pages[PAGES * PAGE] __attribute__((aligned(PAGE)));
static volatile char second_pages[PAGES * PAGE] __attribute__((aligned(PAGE)));

int main(void)
{
	cpu_set_t allowed, one;
	if (sched_getaffinity(0, sizeof(allowed), &allowed))
		return 1;
	for (int cpu = 0, used = 0; cpu < CPU_SETSIZE && used < MOST_CPUS; cpu++) {
		if (!CPU_ISSET(cpu, &allowed))
			continue;
		CPU_ZERO(&one);
		CPU_SET(cpu, &one);
		if (sched_setaffinity(0, sizeof(one), &one))
			return 1;
		volatile char *pages = used ? second_pages : first_pages;
		madvise((void *)pages, sizeof(first_pages), MADV_NOHUGEPAGE);
		for (int page = 0; page < PAGES; page++)
			pages[page * PAGE + 8] = 1;
		used++;
	}
	return 0;
}
