/*
 * own_code DEPTH
 *
 * Each function first touches a known number of pages, so that `--source faults` counts exactly.
 * The tests find a line by the word in its comment.
 */
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <sys/prctl.h>

#define OUT_OF_LINE __attribute__((noinline))

enum {
	PAGE = 4096
};

struct alignas(PAGE) page {
	std::atomic<long> hits;
	volatile long mark;
};

page pages[400];
volatile size_t page_bytes = PAGE;

namespace store
{
template <typename T> OUT_OF_LINE void count(T first, T end)
{
	for (T i = first; i < end; i++) {
		pages[i].hits.fetch_add(1);				 // added
		pages[i + 100].hits.store(1, std::memory_order_relaxed); // stored
	}
}

OUT_OF_LINE void flush(int first)
{
	for (int i = first; i < first + 7; i++)
		pages[i].mark = 1;
}
} // namespace store

namespace journal
{
OUT_OF_LINE void flush(int first)
{
	for (int i = first; i < first + 3; i++)
		pages[i].mark = 2;
}
} // namespace journal

OUT_OF_LINE void ascend(int depth);

OUT_OF_LINE void descend(int depth)
{
	if (depth > 0)
		ascend(depth - 1);
	if (depth < 20)
		pages[300 + depth].mark = 3;
}

OUT_OF_LINE void ascend(int depth)
{
	descend(depth);
	page_bytes = PAGE; // so that the call is no jump
}

OUT_OF_LINE void wipe(int first)
{
	for (int i = first; i < first + 9; i++)
		memset(static_cast<void *>(&pages[i]), 1, page_bytes); // wiped
}

int main(int, char **argv)
{
	prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
	store::count<int>(0, 40);
	store::count<long>(40, 50);
	store::flush(200);
	journal::flush(210);
	descend(atoi(argv[1]));
	wipe(350);
}
