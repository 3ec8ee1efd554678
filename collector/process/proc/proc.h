/* Asks this machine's kernel about a process, through /proc and system calls. */
#pragma once

#include "base/cursor.h"
#include "base/id_set.h"
#include "collector/process/inspector.h"

/* Lacks `pages` and `sizes`, which the probes give, and the recording's own hooks. */
extern const struct inspector proc_inspector;

/* Takes `text`, which is terminated at `size`. Skips lines that make no sense. */
MUST_CHECK struct error *proc_maps_parse(char *text, size_t size, struct proc_maps *maps);
/* Through a live thread. A process that is gone gives an error with ENOENT or ESRCH. */
MUST_CHECK struct error *proc_maps_read(pid_t tid, struct proc_maps *maps);

/* The text of /proc/PID/stat. */
bool proc_stat_parse(const char *text, size_t size, struct proc_stat *stat);
/* False if the task is gone. */
bool proc_stat_read(pid_t pid, pid_t tid, struct proc_stat *stat);

/* What follows a label such as "\nUid:" on its line, in the text of /proc/PID/status. */
struct cursor proc_status_line(const char *status, const char *label);
/* The process that a thread belongs to. */
MUST_CHECK struct error *proc_process_of(pid_t tid, pid_t *pid);
/* Appends the threads; none if the process is gone. */
MUST_CHECK struct error *proc_threads(pid_t pid, pid_list *tids);
/* Fills an empty list with every process but our own. */
MUST_CHECK struct error *proc_processes(pid_list *pids);
/* By its effective user. */
bool proc_belongs_to(pid_t pid, uid_t user);
/* False inside a pid namespace. */
bool proc_sees_all_processes(void);
/* Appends all descendants of the listed processes, parents first, but never ourselves. */
MUST_CHECK struct error *proc_add_descendants(pid_list *pids);
/* Adds the CPUs that a thread may run on, or we for 0. None if it is gone. */
void proc_add_allowed_cpus(pid_t tid, struct id_set *cpus);
/* The path of the process's program, as its mappings spell it. False and "" if unknown. */
bool proc_program_path(pid_t tid, char *path, size_t size);
/* The arguments, each ended by a NUL, in `size` bytes that the caller frees. */
MUST_CHECK struct error *proc_command_line(pid_t pid, char **words, size_t *size);
/* Where the program starts once its libraries are loaded. Left alone if the kernel gives none. */
MUST_CHECK struct error *proc_entry_point(pid_t pid, uint64_t *entry);
/* Returns how many bytes it copied. If none, errno says why. */
size_t proc_read_memory(pid_t tid, uint64_t address, void *buffer, size_t size);
/* process_times.c: the inspector's `read_times` and `stolen_ns`. */
bool proc_process_times(pid_t id, bool is_thread, struct process_times *times);
uint64_t proc_stolen_ns(void);
/* identity.c: the inspector's `read_identity`. */
bool proc_read_identity(pid_t pid, struct process_identity *identity);
/* thread_pointer.c: the thread's fs base, or 0. */
uint64_t proc_thread_pointer(pid_t tid);
/* temporary_folder.c: the inspector's `open_temporary_folder`. */
void proc_open_temporary_folder(pid_t pid, struct temporary_folder *folder);
/* areas.c: the inspector's `read_areas`, `count_huge_pages` and `borrows_memory`. */
MUST_CHECK struct error *proc_read_areas(pid_t tid, struct area_list *list);
void proc_count_huge_pages(pid_t tid, struct area_list *list);
bool proc_borrows_memory(pid_t pid);
/* Takes the text of numa_maps, which is terminated at `size`, and counts the list's areas by it. */
MUST_CHECK struct error *proc_numa_maps_parse(char *text, size_t size, struct area_list *list);
/* Steps over the policy in a line of numa_maps, after the address, and returns it. */
struct cursor proc_take_policy(struct cursor *line);
/* thread_settings.c: the inspector's `read_settings`. */
bool proc_read_settings(pid_t pid, pid_t tid, struct thread_settings *settings);
