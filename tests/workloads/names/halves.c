/* Reads the second half of a word K times, by loads that overwrite their own address. */
#include <stdlib.h>

struct halves {
	int unused, used;
};

_Alignas(8) struct halves halves;
static struct halves *volatile kept = &halves;

__attribute__((noinline)) int typed(void)
{
	return kept->used;
}

__attribute__((noinline)) int untyped(void *volatile *pointer)
{
	int value;
	__asm__ volatile("mov (%1), %q0; mov 4(%q0), %0" : "=r"(value) : "r"(pointer));
	return value;
}

int main(int argc, char **argv)
{
	int sum = 0;
	for (long i = argc > 1 ? atol(argv[1]) : 0; i > 0; i--)
		sum += typed() + untyped((void *volatile *)&kept);
	return sum;
}
