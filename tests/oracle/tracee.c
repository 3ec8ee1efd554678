#include "tests/oracle/tracee.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include "base/cursor.h"
#include "base/file.h"
#include "collector/process/proc/proc.h"

struct known_file {
	const char *path;
	struct elf_file *elf;
};

/* Waits for the stop with signal `wanted`, and passes other signals on. */
static bool await(struct tracee *tracee, int wanted, int resume)
{
	int status;
	while (waitpid(tracee->pid, &status, 0) > 0 && WIFSTOPPED(status)) {
		int signal = WSTOPSIG(status);
		if (signal == wanted)
			return true;
		ptrace(resume, tracee->pid, NULL,
		       (void *)(intptr_t)(signal == SIGTRAP ? 0 : signal));
	}
	tracee->has_ended = true;
	return false;
}

struct error *tracee_start(struct tracee *tracee, char **command)
{
	tracee->files = MAP_OF_STRINGS(struct known_file);
	tracee->pid = fork();
	if (tracee->pid < 0)
		return error_errno(errno, "cannot fork");
	if (!tracee->pid) {
		dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDOUT_FILENO);
		if (ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0)
			execvp(command[0], command);
		_exit(127);
	}
	if (!await(tracee, SIGTRAP, PTRACE_CONT))
		return error_new("cannot run %s under ptrace", command[0]);
	ptrace(PTRACE_SETOPTIONS, tracee->pid, NULL, (void *)PTRACE_O_EXITKILL);
	return NULL;
}

void tracee_finish(struct tracee *tracee)
{
	if (tracee->pid > 0 && !tracee->has_ended) {
		kill(tracee->pid, SIGKILL);
		waitpid(tracee->pid, NULL, 0);
	}
	MAP_FOREACH(struct known_file, file, &tracee->files)
		elf_file_close(file->elf);
	map_clear(&tracee->files);
	vec_free(&tracee->mappings);
}

bool tracee_step(struct tracee *tracee)
{
	ptrace(PTRACE_SINGLESTEP, tracee->pid, NULL, NULL);
	return await(tracee, SIGTRAP, PTRACE_SINGLESTEP);
}

bool tracee_run_for(struct tracee *tracee, unsigned microseconds)
{
	ptrace(PTRACE_CONT, tracee->pid, NULL, NULL);
	usleep(microseconds);
	tgkill(tracee->pid, tracee->pid, SIGSTOP);
	return await(tracee, SIGSTOP, PTRACE_CONT);
}

bool tracee_registers(const struct tracee *tracee, struct user_regs_struct *registers)
{
	return ptrace(PTRACE_GETREGS, tracee->pid, NULL, registers) == 0;
}

size_t tracee_read(const struct tracee *tracee, uint64_t address, void *buffer, size_t size)
{
	struct iovec here = { buffer, size }, there = { (void *)address, size };
	ssize_t got = process_vm_readv(tracee->pid, &here, 1, &there, 1, 0);
	return got > 0 ? (size_t)got : 0;
}

static struct error *add_mapping(struct tracee *tracee, struct cursor line)
{
	struct code_place place = { .tid = tracee->pid,
				    .inspector = &proc_inspector,
				    .start = cursor_number(&line, 16) };
	cursor_accept(&line, "-");
	place.end = cursor_number(&line, 16);
	const char *rights = cursor_take(&line, strlen(" r-xp "));
	uint64_t offset = cursor_number(&line, 16), bias;
	if (line.failed || rights[3] != 'x')
		return NULL;

	cursor_until(&line, '/');
	AUTO_FREE char *path = cursor_left(&line)
				       ? strndup((const char *)line.at - 1, cursor_left(&line) + 1)
				       : strdup("[no file]");
	bool added;
	struct known_file *file = path ? map_insert(&tracee->files, path, &added) : NULL;
	TRY_ALLOC(file);
	int fd = added && *path == '/' && !tracee->hides_files ? file_open_regular(path) : -1;
	if (fd >= 0)
		TRY(elf_file_open(fd, &file->elf));
	if (file->elf && elf_file_text_bias(file->elf, offset, &bias)) {
		place.elf = file->elf;
		place.bias = place.start - offset - bias;
	}
	TRY_ALLOC(vec_push(&tracee->mappings, (struct mapping){ place, file->path }));
	return NULL;
}

static const struct mapping *find_mapping(const struct tracee *tracee, uint64_t ip)
{
	VEC_FOREACH(mapping, &tracee->mappings)
		if (ip >= mapping->place.start && ip < mapping->place.end)
			return mapping;
	return NULL;
}

struct error *tracee_locate(struct tracee *tracee, uint64_t ip, const struct mapping **mapping)
{
	if ((*mapping = find_mapping(tracee, ip)))
		return NULL;
	AUTO_FREE char *text = NULL;
	size_t size;
	TRY(file_read(&text, &size, "/proc/%d/maps", tracee->pid));
	tracee->mappings.count = 0;
	for (struct cursor lines = cursor_over(text, size); cursor_left(&lines);)
		TRY(add_mapping(tracee, cursor_until(&lines, '\n')));
	*mapping = find_mapping(tracee, ip);
	return *mapping ? NULL : error_new("no code is mapped at %#" PRIx64, ip);
}
