/* Spends its time behind an allocator wrapper, in a library (-DLIBRARY) and in the vdso. */
#include <stdlib.h>
#include <time.h>

enum {
	ITEMS = 1 << 16
};

void count_visits(void);

#ifdef LIBRARY

static volatile long visits[ITEMS];

void count_visits(void)
{
	for (unsigned i = 0; i < ITEMS; i++)
		visits[i * 7919 % ITEMS]++;
}

#else

struct parcel {
	long weight;
	char label[48];
	long distance;
};

static __attribute__((noinline)) void *obtain(size_t size)
{
	return calloc(size, 1);
}

static __attribute__((noinline)) void carry(struct parcel *parcels)
{
	for (unsigned i = 0; i < ITEMS; i++)
		parcels[i * 7919 % ITEMS].distance++;
}

int main(void)
{
	struct parcel *parcels = obtain(ITEMS * sizeof(*parcels));
	while (clock() < CLOCKS_PER_SEC / 8) {
		carry(parcels);
		count_visits();
		for (int i = 0; i < 4000; i++)
			clock_gettime(CLOCK_MONOTONIC, &(struct timespec){ 0 });
	}
	free(parcels);
	return 0;
}

#endif
