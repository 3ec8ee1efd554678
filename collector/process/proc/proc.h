/* What /proc says of a process. A process that is gone gives an error with ENOENT or ESRCH. */
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "base/vec.h"
#include "collector/perf/perf_record.h"

typedef VEC(pid_t) pid_list;

/* The lines of /proc/PID/maps, by address, as the kernel would have reported them. */
struct proc_maps {
	VEC(struct mmap_record) lines;
	char *text; /* holds the names */
};

/* Takes `text`, which is terminated at `size`. Skips lines that make no sense. */
MUST_CHECK struct error *proc_maps_parse(char *text, size_t size, struct proc_maps *maps);
/* Through a live thread: an exited main thread shows no mappings. */
MUST_CHECK struct error *proc_maps_read(pid_t tid, struct proc_maps *maps);
void proc_maps_clear(struct proc_maps *maps);

struct proc_stat {
	char comm[64];
	char state;
	pid_t parent;
};

/* The text of /proc/PID/stat. */
bool proc_stat_parse(const char *text, size_t size, struct proc_stat *stat);
/* False if the task is gone. */
bool proc_stat_read(pid_t pid, pid_t tid, struct proc_stat *stat);
bool proc_stat_has_exited(const struct proc_stat *stat);

/* The process that a thread belongs to. */
MUST_CHECK struct error *proc_process_of(pid_t tid, pid_t *pid);
/* Appends the threads; none if the process is gone. */
MUST_CHECK struct error *proc_threads(pid_t pid, pid_list *tids);
/* Appends all descendants of the listed processes, parents first, but never ourselves. */
MUST_CHECK struct error *proc_add_descendants(pid_list *pids);
/* The path of the process's program, as its mappings spell it. False if unknown. */
bool proc_program_path(pid_t tid, char *path, size_t size);
/* False unless all of it could be read. */
bool proc_read_memory(pid_t tid, uint64_t address, void *buffer, size_t size);
