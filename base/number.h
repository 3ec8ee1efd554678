/* Small arithmetic that every layer needs. */
#pragma once

#include <stdint.h>
#include <sys/param.h> /* MIN and MAX */

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
/* For qsort: -1, 0 or 1. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* `alignment` is a power of two. */
static inline uint64_t align_down(uint64_t value, uint64_t alignment)
{
	return value & ~(alignment - 1);
}

static inline uint64_t align_up(uint64_t value, uint64_t alignment)
{
	return align_down(value + alignment - 1, alignment);
}

/* Unlike %, never negative. */
static inline int64_t modulo(int64_t number, int64_t divisor)
{
	return (number % divisor + divisor) % divisor;
}

/* 0 of nothing. */
static inline double part_of(int64_t part, int64_t whole)
{
	return whole ? (double)part / (double)whole : 0;
}

/* gcd(0, x) is x, so 0 starts a running divisor. */
static inline uint64_t gcd(uint64_t a, uint64_t b)
{
	while (a) {
		uint64_t rest = b % a;
		b = a;
		a = rest;
	}
	return b;
}
