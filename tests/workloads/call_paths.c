/*
 * call_paths [ROUNDS]
 *
 * Two callers reach one heap block through the same code: `import` first touches 30 of its pages
 * and `repair` 10. Then it updates a global, a thread-local and the block ROUNDS times.
 */
#include <stdlib.h>
#include <sys/prctl.h>

#define OUT_OF_LINE __attribute__((noinline))
#define INLINED inline __attribute__((always_inline))

enum {
	RECORDS = 256,
	PAGE = 4096
};

struct entry {
	char title[1024];
	struct {
		volatile long count;
		long flags;
	} header;
	char body[PAGE - 1040];
};

volatile long totals[8 * PAGE / sizeof(long)] __attribute__((aligned(PAGE)));
_Thread_local volatile long own_total;
struct entry *entries;

static INLINED struct entry *new_entries(void)
{
	return aligned_alloc(PAGE, RECORDS * sizeof(struct entry));
}

OUT_OF_LINE void open_store(void)
{
	entries = new_entries();
}

static INLINED void mark(struct entry *entry)
{
	entry->header.count = 1;
}

OUT_OF_LINE void mark_range(int first, int end)
{
	for (int i = first; i < end; i++)
		mark(&entries[i]);
}

OUT_OF_LINE void import(void)
{
	mark_range(0, 30);
}

OUT_OF_LINE void repair(void)
{
	mark_range(30, 40);
}

int main(int argc, char **argv)
{
	prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
	open_store();
	if (!entries)
		return 1;
	import();
	repair();
	volatile long local = 0;
	for (long i = 0, rounds = argc > 1 ? atol(argv[1]) : 8; i < rounds; i++) {
		totals[i % 8 * PAGE / sizeof(long)]++;
		own_total++;
		local++;
		entries[i % 40].header.count++;
	}
	return local < 0;
}
