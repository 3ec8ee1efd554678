/* A child under ptrace, of which only the first thread is followed. */
#pragma once

#include <sys/user.h>

#include "base/map.h"
#include "base/vec.h"
#include "collector/recover/decoder.h"

struct mapping {
	struct code_place place;
	const char *path;
};

struct tracee {
	pid_t pid;
	bool has_ended;
	bool hides_files; /* makes all its code look like a JIT's */
	VEC(struct mapping) mappings;
	struct map files;
};

/* Leaves it stopped at its first instruction. Its stdout goes to /dev/null. */
MUST_CHECK struct error *tracee_start(struct tracee *tracee, char **command);
void tracee_finish(struct tracee *tracee);

/* These are false once it has ended. */
bool tracee_step(struct tracee *tracee);
bool tracee_run_for(struct tracee *tracee, unsigned microseconds);
bool tracee_registers(const struct tracee *tracee, struct user_regs_struct *registers);

size_t tracee_read(const struct tracee *tracee, uint64_t address, void *buffer, size_t size);
/* The executable mapping around `ip`, valid until the next call. */
MUST_CHECK struct error *tracee_locate(struct tracee *tracee, uint64_t ip,
				       const struct mapping **mapping);
