#include "collector/source/probe/pattern.h"

#include <errno.h>
#include <stddef.h>
#include <sys/mman.h>

enum {
	STRIDE_BYTES = 512, /* too far for the prefetchers of neighbouring lines */
	LINES = 4096,
	COLD_BYTES = LINES * STRIDE_BYTES,
	PASSES = 4,
};

volatile uint64_t pattern_hot_word;

struct error *pattern_create(struct pattern *pattern)
{
	void *cold =
		mmap(NULL, COLD_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (cold == MAP_FAILED)
		return error_errno(errno, "cannot map memory for a probe");
	madvise(cold, COLD_BYTES, MADV_NOHUGEPAGE);
	pattern->cold = cold;
	return NULL;
}

void pattern_clear(struct pattern *pattern)
{
	if (pattern->cold)
		munmap(pattern->cold, COLD_BYTES);
	pattern->cold = NULL;
}

static void flush(uint8_t *cold)
{
#ifdef __x86_64__
	for (size_t line = 0; line < LINES; line++)
		__builtin_ia32_clflush(cold + line * STRIDE_BYTES);
	__builtin_ia32_mfence();
#else
	(void)cold;
#endif
}

void pattern_run(const struct pattern *pattern)
{
	volatile uint8_t *cold = pattern->cold;
	madvise(pattern->cold, COLD_BYTES, MADV_DONTNEED);
	for (size_t line = 0; line < LINES; line++)
		cold[line * STRIDE_BYTES] = 0;
	for (int pass = 0; pass < PASSES; pass++) {
		flush(pattern->cold);
		pattern_hot_word = 0;
		/* Visits every line in a scattered order. Adding the zeros makes each load wait. */
		for (size_t step = 0, line = 0; step < LINES; step++) {
			volatile uint8_t *address = cold + line * STRIDE_BYTES;
			size_t zero = *address;
			/* Keeps the address in its register, where a timer sample can see it. */
			__asm__ volatile("" : : "r"(address), "r"(zero));
			line = (line * 1229 + 1 + zero + pattern_hot_word) % LINES;
		}
	}
}

enum pattern_part pattern_part_at(const struct pattern *pattern, uint64_t address)
{
	uint64_t offset = address - (uintptr_t)pattern->cold;
	if (offset < COLD_BYTES && offset % STRIDE_BYTES == 0)
		return PATTERN_COLD;
	return address == (uintptr_t)&pattern_hot_word ? PATTERN_HOT : PATTERN_ELSEWHERE;
}
