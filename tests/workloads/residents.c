/*
 * Objects whose bytes lie in known places. Each mode prints what the kernel says of them, as lines
 * of "NAME NODE BYTES" from numa_maps and "NAME huge BYTES" from smaps. The first argument is the
 * mode. With "wait" as the second, it prints that and waits for the end of its input, to be
 * attached to.
 */
#include <numaif.h>
#include <sched.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "numa/outlast_recorder.h"
#include "numa/pin_to.h"

#define STEP __attribute__((noinline)) static
#define MIB ((size_t)1 << 20)

enum {
	PAGE = 4096,
	SMALL_BLOCKS = 40000,
	SMALL_BYTES = 200,
};

char global[6 * MIB] __attribute__((aligned(PAGE)));
char half_used[8 * MIB] __attribute__((aligned(PAGE)));
void *volatile kept;
volatile int last_line;

static void check(bool worked)
{
	if (!worked)
		abort();
}

static bool has_three_nodes(void)
{
	return !access("/sys/devices/system/node/node2", F_OK);
}

/* Gives the range an area of its own, so that the kernel's counts are of it alone. */
static char *prepare(char *start, size_t size, int advice, int mode, unsigned long nodes)
{
	madvise(start, size, advice);
	check(!madvise(start, size, MADV_DONTDUMP));
	if (mode != MPOL_DEFAULT && has_three_nodes())
		check(!mbind(start, size, mode, &nodes, 64, 0));
	return start;
}

STEP void fill(volatile char *start, size_t size, size_t step)
{
	for (size_t at = 0; at < size; at += step)
		start[at] = 1;
}

/* An emulator takes interrupts only after a branch, so the access is fused with one. */
STEP void scan(volatile char *start, size_t size, int passes)
{
	while (passes--)
		for (size_t at = 0; at < size; at += 64)
			__asm__ volatile("cmpb $-1, %0; je 1f; nop; 1:" : : "m"(start[at]));
}

static void tell(const char *name, const void *start)
{
	char line[1024], address[32];
	size_t length = (size_t)snprintf(address, sizeof(address), "%lx", (unsigned long)start);
	FILE *file = fopen("/proc/self/numa_maps", "re");
	while (file && fgets(line, sizeof(line), file)) {
		if (strncmp(line, address, length) != 0)
			continue;
		for (char *word = line; (word = strstr(word, " N"));) {
			long node = strtol(word + 2, &word, 10);
			printf("%s %ld %ld\n", name, node, strtol(word + 1, NULL, 10) * PAGE);
		}
	}
	check(file && !fclose(file) && (file = fopen("/proc/self/smaps", "re")));
	for (bool found = false; fgets(line, sizeof(line), file);) {
		found |= strncmp(line, address, length) == 0;
		if (found && strncmp(line, "AnonHugePages:", 14) == 0) {
			printf("%s huge %ld\n", name, strtol(line + 14, NULL, 10) * 1024);
			break;
		}
	}
	fclose(file);
}

/* Each is an allocation site of its own. The line keeps the compiler from folding them. */
#define ALLOCATOR(name)                                                                            \
	STEP char *name(size_t size)                                                               \
	{                                                                                          \
		check((kept = aligned_alloc(size < MIB ? 8 : 2 * MIB, size)));                     \
		last_line = __LINE__;                                                              \
		return kept;                                                                       \
	}
#define MAPPER(name, flags)                                                                        \
	STEP char *name(size_t size)                                                               \
	{                                                                                          \
		kept = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_ANONYMOUS | (flags), -1, 0);   \
		check(kept != MAP_FAILED);                                                         \
		last_line = __LINE__;                                                              \
		return kept;                                                                       \
	}
ALLOCATOR(bound)
ALLOCATOR(interleaved)
ALLOCATOR(huge)
ALLOCATOR(huge_interleaved)
ALLOCATOR(small_blocks)
ALLOCATOR(freed)
ALLOCATOR(inherited)
ALLOCATOR(rewritten)
MAPPER(shared, MAP_SHARED)
MAPPER(sparse, MAP_PRIVATE | MAP_NORESERVE)

static void make(const char *name, char *start, size_t size, int advice, int mode,
		 unsigned long nodes)
{
	fill(prepare(start, size, advice, mode, nodes), size, PAGE);
	tell(name, start);
}

static void make_all_kinds(void)
{
	make("global", global, sizeof(global), MADV_NOHUGEPAGE, MPOL_BIND, 1 << 2);
	madvise(half_used, sizeof(half_used), MADV_NOHUGEPAGE);
	fill(half_used, sizeof(half_used) / 2, PAGE);
	make("bound", bound(20 * MIB), 20 * MIB, MADV_NOHUGEPAGE, MPOL_BIND, 1 << 1);
	make("interleaved", interleaved(24 * MIB), 24 * MIB, MADV_NOHUGEPAGE, MPOL_INTERLEAVE, 7);
	make("huge_interleaved", huge_interleaved(36 * MIB), 36 * MIB, MADV_HUGEPAGE,
	     MPOL_INTERLEAVE, 3);
	char *large = huge(32 * MIB);
	make("huge", large, 32 * MIB, MADV_HUGEPAGE, MPOL_DEFAULT, 0);
	for (int i = 0; i < SMALL_BLOCKS; i++)
		fill(small_blocks(SMALL_BYTES), SMALL_BYTES, SMALL_BYTES - 1);
	char *reserved = prepare(sparse(MIB << 20), MIB << 20, MADV_NOHUGEPAGE, MPOL_DEFAULT, 0);
	fill(reserved + 12345 * MIB, 3 * MIB, PAGE);
	fill(reserved, MIB << 20, 4096 * MIB);
	tell("sparse", reserved);
	scan(large, 32 * MIB, has_three_nodes() ? 40 : 1);
}

/* Two children read what their parent placed, and one of them writes a part of it. */
static void make_family(void)
{
	size_t size = 4 * MIB;
	char *common = shared(size), *handed_down = inherited(size), *copied = rewritten(size);
	char *all[] = { common, handed_down, copied };
	for (int i = 0; i < 3; i++)
		fill(prepare(all[i], size, MADV_NOHUGEPAGE, MPOL_DEFAULT, 0), size, PAGE);
	int ready[2], gate[2];
	check(!pipe(ready) && !pipe(gate));
	for (int child = 0; child < 2; child++) {
		if (fork() != 0) {
			check(read(ready[0], &(char){ 0 }, 1) == 1);
			continue;
		}
		if (has_three_nodes())
			pin_to(1);
		if (child)
			fill(copied, size / 2, PAGE);
		for (int i = 0; i < 3; i++)
			scan(all[i], size, 70);
		close(gate[1]);
		check(write(ready[1], "", 1) == 1);
		_exit((int)read(gate[0], &(char){ 0 }, 1));
	}
}

/* Waits for the end of its input before the free. */
static void free_and_exit(void)
{
	char *block = freed(40 * MIB);
	make("freed", block, 40 * MIB, MADV_NOHUGEPAGE, MPOL_DEFAULT, 0);
	puts("wait");
	fflush(stdout);
	getchar();
	free(block);
}

static int idle(void *unused)
{
	(void)unused;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	return pause();
}

/*
 * Too many page tables for the kernel to count them cheaply: 64 MiB, all over a terabyte. A child
 * runs in the same memory, as after vfork.
 */
static void scatter(void)
{
	static char stack[16 * PAGE] __attribute__((aligned(PAGE)));
	check(clone(idle, stack + sizeof(stack), CLONE_VM | SIGCHLD, NULL) > 0);
	fill(prepare(sparse(MIB << 20), MIB << 20, MADV_NOHUGEPAGE, MPOL_DEFAULT, 0), MIB << 20,
	     64 * MIB);
}

int main(int argc, char **argv)
{
	check(argc > 1);
	if (has_three_nodes())
		pin_to(0);
	if (strcmp(argv[1], "freed") == 0) {
		free_and_exit();
		return 0;
	}
	if (strcmp(argv[1], "family") == 0)
		make_family();
	else if (strcmp(argv[1], "scatter") == 0)
		scatter();
	else
		make_all_kinds();
	if (argc > 2)
		puts("wait");
	fflush(stdout);
	if (argc > 2)
		return getchar() != EOF;
	outlast_recorder();
	return 0;
}
