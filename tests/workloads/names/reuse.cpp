// One block that holds cats for most of the run, and then dogs of the same size.
#include <cstdlib>
#include <new>

struct Cat {
	long lives, whiskers, paws, tail;
};

struct Dog {
	double bark, bite, wag, sniff;
};

constexpr int COUNT = 1 << 14, ROUNDS = 1500;

int main()
{
	void *block = calloc(COUNT, sizeof(Cat));
	Cat *cats = static_cast<Cat *>(block);
	for (int round = 0; round < 6 * ROUNDS; round++) {
		for (int i = 0; i < COUNT; i++)
			cats[i].paws += i;
		asm volatile("" : : "r"(block) : "memory");
	}
	Dog *dogs = new (block) Dog[COUNT];
	for (int round = 0; round < ROUNDS; round++) {
		for (int i = 0; i < COUNT; i++)
			dogs[i].bite += i;
		asm volatile("" : : "r"(block) : "memory");
	}
	free(block);
}
