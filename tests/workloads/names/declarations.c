/* Variables of every shape, each member written once: exact answers for `--source faults`. */
#include <stdint.h>

typedef struct {
	int id;
	struct {
		short lo, hi;
	} range[3];
	union {
		long integer;
		double real;
	} value;
	union {
		int count;
		float ratio;
	};
	unsigned ready : 1, dirty : 7, level : 8;
	char tag[10];
} record_t;

/* Each starts a page, so the fault that first touches a page is a known access. */
#define PAGED __attribute__((aligned(4096)))

static PAGED struct page {
	record_t record;
} PAGED pages[12];
static PAGED volatile struct matrix {
	struct {
		struct {
			char a;
			short b;
		} few[2], many[5];
		int c;
	} rows[3];
} matrices[64];
static PAGED uint64_t counters[1024];

static __attribute__((noinline)) void count_calls(void)
{
	static PAGED volatile struct page calls;
	calls.record.id++;
}

static inline __attribute__((always_inline)) void set_tag(volatile record_t *record)
{
	record->tag[9] = 1;
}

int main(void)
{
	volatile struct page *page = pages;
	page[1].record.id = 1;
	page[2].record.range[2].hi = 1;
	page[3].record.value.real = 1;
	page[4].record.ratio = 1;
	page[5].record.dirty = 1;
	set_tag(&page[6].record);
	((volatile uint64_t *)counters)[600] = 1;
	matrices[63].rows[0].c = 1;
	count_calls();
	return 0;
}
