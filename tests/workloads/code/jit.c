/* Generates code, and lists it in a perf map in many ways. jit WAY [wait] prints its pid. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
	CODE_BYTES = 64,
	NOBODY = 65534,
};

/* top: add (%rdi),%rax; dec %rsi; jnz top; ret */
static const unsigned char adds[] = { 0x48, 0x03, 0x07, 0x48, 0xff, 0xce, 0x75, 0xf8, 0xc3 };
/* top: xor (%rdi),%edx; sub $1,%esi; jnz top; ret */
static const unsigned char xors[] = { 0x33, 0x17, 0x83, 0xee, 0x01, 0x75, 0xf9, 0xc3 };
/* push %rbp; mov %rsp,%rbp; call *%rdi; pop %rbp; ret */
static const unsigned char calls[] = { 0x55, 0x48, 0x89, 0xe5, 0xff, 0xd7, 0x5d, 0xc3 };

static long first, second;
static unsigned char *code, *writable;
static const char *way;
static char path[64];

static int is(const char *name)
{
	return !strcmp(way, name);
}

static void list(const char *mode, const char *name)
{
	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	FILE *map = fopen(path, mode);
	if (!map)
		exit(1);
	if (is("malformed"))
		fprintf(map, "\nnonsense\n%lx\n0 ffffffffffffffff all\n%100000d\n%lx 40 \n%c\n",
			(long)code, 1, (long)code, 0);
	fprintf(map, "%#lx %x %s\n", (long)code, CODE_BYTES, name);
	fclose(map);
}

static void emit(const unsigned char *bytes, size_t size)
{
	memset(writable, 0, CODE_BYTES);
	memcpy(writable, bytes, size);
}

static void run(long *cell, int milliseconds)
{
	for (clock_t end = clock() + milliseconds * (CLOCKS_PER_SEC / 1000); clock() < end;)
		((void (*)(long *, long))code)(cell, 1000000);
}

__attribute__((noinline)) static void called_back(void)
{
	volatile long *block = malloc(1000);
	for (long lap = 0; lap < 50000000; lap++)
		*block = lap;
}

static int spoil_map(void)
{
	if (is("stale"))
		return utimes(path, (struct timeval[]){ { 1000 }, { 1000 } });
	if (is("foreign"))
		return chown(path, NOBODY, NOBODY);
	if (is("fifo"))
		return unlink(path) || mkfifo(path, 0600);
	if (is("link")) {
		char target[80];
		snprintf(target, sizeof(target), "%s.target", path);
		return rename(path, target) || symlink(target, path);
	}
	return is("missing") ? unlink(path) : 0;
}

int main(int count, char **words)
{
	way = words[1];
	int fd = is("memfd") ? memfd_create("code", 0) : -1;
	int flags = fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED;
	if (fd >= 0 && ftruncate(fd, CODE_BYTES))
		return 1;
	code = mmap(NULL, CODE_BYTES, PROT_READ | PROT_WRITE | PROT_EXEC, flags, fd, 0);
	writable = fd < 0 ? code : mmap(NULL, CODE_BYTES, PROT_WRITE, flags, fd, 0);
	long *shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE,
			    MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	emit(adds, sizeof(adds));
	if (!is("at_exit") && !is("replaced_unlisted"))
		list("w", "adds");
	printf("%d\n", getpid());
	if (fflush(stdout) || spoil_map() || (count > 2 && getchar() < 0))
		return 1;

	if (is("caller")) {
		emit(calls, sizeof(calls));
		((void (*)(void (*)(void)))code)(called_back);
		return 0;
	}
	if (is("fork") || is("fork_other") || is("fork_unlisted")) {
		if (fork() == 0) {
			printf("%d\n", getpid());
			if (!is("fork"))
				emit(xors, sizeof(xors));
			if (is("fork_other"))
				list("w", "xors");
			run(&second, 60);
			return 0;
		}
		wait(NULL);
	}
	run(is("shared") ? shared : &first, 80);
	if (is("reused") || is("rewritten") || is("replaced_unlisted")) {
		emit(xors, sizeof(xors));
		if (!is("replaced_unlisted"))
			list(is("reused") ? "a" : "w", "xors");
		run(&second, is("replaced_unlisted") ? 300 : 100);
	}
	if (is("at_exit") || is("replaced_unlisted"))
		list("w", is("at_exit") ? "adds" : "xors");
	return 0;
}
