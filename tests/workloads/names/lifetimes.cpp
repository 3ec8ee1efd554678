// Memory that holds one thing and then another, in time or in space, where types show only one.
// Each access that matters is the first to its page, so `--source faults` has a sample of it.
#include <cstdlib>

#define ALONE __attribute__((noinline))
#define INLINED inline __attribute__((always_inline))

enum {
	PAGE_BYTES = 4096
};

static ALONE void *hidden(void *pointer)
{
	void *volatile copy = pointer;
	return copy;
}

struct Parcel {
	long weight, price;
};

static void *free_list;

static INLINED void *take()
{
	void *block = free_list;
	free_list = *static_cast<void **>(block);
	return block;
}

static INLINED void give_back(void *block)
{
	*static_cast<void **>(block) = free_list;
	free_list = block;
}

struct Pool {
	char *next;
};

// No variable holds the block.
static INLINED void *peek(Pool *pool, void **after)
{
	*after = *reinterpret_cast<void **>(pool->next);
	return pool->next;
}

ALONE Parcel *peeking(Pool *__restrict pool)
{
	auto *parcel = static_cast<Parcel *>(peek(pool, &free_list));
	return parcel;
}

ALONE Parcel *allocating()
{
	auto *parcel = static_cast<Parcel *>(take());
	parcel->price = 1;
	return parcel;
}

ALONE void freeing(Parcel *parcel)
{
	give_back(parcel);
}

ALONE void using_it(Parcel *parcel)
{
	parcel->weight = 1;
}

// Buckets, and after them as many entries.
struct Index {
	long buckets;
	int heads[];
};

struct Entry {
	int key, value;
};

ALONE void past_the_array(Index *index, long buckets, long i)
{
	int *end = index->heads + buckets;
	__asm__("" : "+r"(end)); // or gcc makes it heads[buckets + 2 * i + 1]
	reinterpret_cast<Entry *>(end)[i].value = 1;
}

ALONE void in_the_array(Index *index, long i)
{
	index->heads[i] = 1;
}

struct Packed {
	long width;
	char slots[];
};

ALONE void in_the_bytes(Packed *packed, long i)
{
	reinterpret_cast<int *>(packed->slots)[i] = 1;
}

struct Draft {
	char text[64 * PAGE_BYTES];
	volatile long closed;
	char more[64 * PAGE_BYTES];

	INLINED ~Draft()
	{
		closed = 1;
	}
};

// The two share a slot, and the scope of `letter` is the whole function.
ALONE void in_turn(int drafts)
{
	for (int i = 0; i < drafts; i++) {
		Draft draft;
		hidden(&draft);
	}
	long letter[sizeof(Draft) / sizeof(long)];
	hidden(letter);
}

int main(int argc, char **)
{
	alignas(PAGE_BYTES) static char pages[8][PAGE_BYTES];
	free_list = hidden(pages[1]);
	hidden(allocating());
	freeing(static_cast<Parcel *>(hidden(pages[2])));
	using_it(static_cast<Parcel *>(hidden(pages[3])));
	past_the_array(static_cast<Index *>(hidden(pages[4])), argc + 1, argc);
	in_the_array(static_cast<Index *>(hidden(pages[5])), argc);
	in_the_bytes(static_cast<Packed *>(hidden(pages[6])), argc);
	Pool pool = { pages[7] };
	hidden(peeking(static_cast<Pool *>(hidden(&pool))));
	in_turn(argc);
	hidden(free_list);
}
