/* Memory that is released where the tracker cannot see it, and then used for something else. */
#include <dlfcn.h>
#include <fcntl.h>
#include <malloc.h>
#include <sys/syscall.h>

#include <loadstone.h>

#include "heap/touch.h"

#define LARGE (64 * BYTES)

/* NOLINTNEXTLINE(bugprone-reserved-identifier): glibc's own name, which nobody intercepts */
void __libc_free(void *block);

SITE char *dead_site(size_t size)
{
	return keep(malloc(size));
}

SITE char *dead_mapping(void)
{
	return keep(MAP_FRESH(LARGE, MAP_PRIVATE));
}

SITE char *live_site(size_t size)
{
	return keep(malloc(size));
}

static void hidden_map(char *start, size_t size, long flags, long fd)
{
	long result = SYS_mmap;
	usleep(100);
	register long r10 __asm__("r10") = flags | MAP_FIXED, r8 __asm__("r8") = fd,
			  r9 __asm__("r9") = 0;
	__asm__ volatile("syscall"
			 : "+a"(result)
			 : "D"(start), "S"(size), "d"(PROT_READ | PROT_WRITE), "r"(r10), "r"(r8),
			   "r"(r9)
			 : "rcx", "r11", "memory");
	EXPECT(result == (long)start);
}

static int open_data(void)
{
	int fd = open("data", O_RDWR | O_CREAT, 0600);
	EXPECT(ftruncate(fd, LARGE) == 0);
	return fd;
}

static char *page_of(char *address)
{
	return address - (uintptr_t)address % PAGE;
}

static void file_over_mapping(void)
{
	char *start = touch(dead_mapping());
	hidden_map(start, BYTES, MAP_PRIVATE, open_data());
	touch(start);
	touch(start + BYTES);
}

static void memory_over_block(void)
{
	char *block = touch(dead_site(LARGE)), *start = page_of(block) + 2 * BYTES;
	__libc_free(block);
	hidden_map(start, BYTES, MAP_PRIVATE | MAP_ANONYMOUS, -1);
	touch(start);
}

static void through_syscall(void)
{
	char *start = touch(dead_mapping());
	EXPECT(syscall(SYS_munmap, start, LARGE) == 0);
	EXPECT(syscall(SYS_mmap, start, LARGE, PROT_READ | PROT_WRITE,
		       MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1L, 0L) == (long)start);
	touch(start);
}

static void block_over_block(void)
{
	mallopt(M_TRIM_THRESHOLD, LARGE);
	char *block = touch(dead_site(3 * BYTES));
	__libc_free(block);
	EXPECT(live_site(900) == block);
	touch(block + BYTES);
}

/* Each of these makes the kernel report memory that lives on. */
static void false_alarms(void)
{
	char *block = live_site(LARGE), *inside = page_of(block) + BYTES;
	usleep(100);
	EXPECT(mprotect(inside, PAGE, PROT_NONE) == 0);
	EXPECT(mprotect(inside, PAGE, PROT_READ | PROT_WRITE) == 0);
	EXPECT(madvise(inside, LARGE - BYTES, MADV_DONTDUMP) == 0);
	EXPECT(MAP_FRESH(LARGE, MAP_PRIVATE) != MAP_FAILED);
	touch(block);

	char *file = mmap(NULL, LARGE, PROT_READ, MAP_PRIVATE, open_data(), 0);
	loadstone_name(file, LARGE, "named");
	usleep(100);
	EXPECT(mprotect(file, LARGE, PROT_READ | PROT_WRITE) == 0);
	touch(file);
}

/* Only this program's search path leads to the library. */
static void deep_binding(void)
{
	void *library = dlopen("deep.so", RTLD_NOW | RTLD_DEEPBIND);
	EXPECT(library);
	void *(*exchange)(void *, size_t) = dlsym(library, "exchange");
	char *block = touch(dead_site(BYTES));
	EXPECT(touch(exchange(block, BYTES)) == block);
}

int main(int count, char **arguments)
{
	(void)count;
	static const struct scenario scenarios[] = {
		{ "file", file_over_mapping },
		{ "memory", memory_over_block },
		{ "syscall", through_syscall },
		{ "block", block_over_block },
		{ "alive", false_alarms },
		{ "deep", deep_binding },
		{ NULL },
	};
	return run_scenario(scenarios, arguments);
}
