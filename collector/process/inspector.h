/*
 * Every question that the collector's stages put to a running process. proc/ answers them from
 * /proc and system calls. An import leaves the whole struct zeroed, since its processes are not
 * here: the records are then all that is known.
 *
 * Answers describe the process as it is now, which is later than the sample being resolved.
 * sighting.h decides when they can be believed.
 */
#pragma once

#include "base/elf/elf_file.h"
#include "base/vec.h"
#include "collector/pages/page_asker.h"
#include "collector/perf/perf_record.h"

typedef VEC(pid_t) pid_list;

static inline bool pid_list_has(const pid_list *list, pid_t id)
{
	VEC_FOREACH(each, list)
		if (*each == id)
			return true;
	return false;
}

/* A process's mappings, by address, as the kernel's records would have reported them. */
struct proc_maps {
	VEC(struct mmap_record) lines;
	char *text;	/* holds the names */
	bool is_denied; /* it is empty for want of a right */
};

static inline void proc_maps_clear(struct proc_maps *maps)
{
	vec_free(&maps->lines);
	free(TAKE(maps->text));
}

struct proc_stat {
	char comm[64];
	bool has_exited; /* but has not been reaped */
	pid_t parent;
};

struct cpu_time {
	uint64_t user_ns, kernel_ns;
	uint64_t faults; /* minor page faults, which are booked in the same way */
};

struct process_times {
	pid_t parent;
	struct cpu_time own, reaped; /* of all its threads; of the children that it waited for */
	uint64_t started_ns;	     /* since boot */
	uint64_t resident_pages;
};

/* What tells a mapped file from others of its name. */
struct mapped_file {
	const char *name;
	const char *build_id; /* "" if unknown, and then the inode decides */
	uint64_t inode;
	uint64_t start, size; /* of a mapping of it; 0 if there is none at hand */
};

/* A process's own /tmp, and what tells its files there from others. */
struct temporary_folder {
	int fd;		    /* -1 if there is none */
	pid_t pid;	    /* as the process knows itself, which differs in a container */
	uid_t users[2];	    /* its real user, and the owner of its new files */
	int64_t started_ns; /* the process's start, since 1970; 0 if unknown */
	bool is_trusted;    /* the user vouches for all that is in it */
};

/* About a range that does not cross the boundary of a transparent huge page. */
struct size_question {
	uint32_t space_id;
	pid_t pid, tid;
	uint64_t start, end;
	uint64_t touched_ns; /* when a sample was there; 0 if none is known */
};

struct size_asker {
	/* The size of the pages that are there now. 0 if there are none, or if it cannot tell. */
	uint64_t (*ask)(void *context, const struct size_question *question);
	void *context;
	bool is_exact; /* it looks at the very page, and not at sums over its area */
};

struct node_bytes {
	int node;
	uint64_t bytes;
};

/* A stretch of data that the kernel keeps as one mapping, with its counts if they were had. */
struct kernel_area {
	uint64_t start, end;
	bool is_counted; /* by numa_maps, which gives the rest of this group */
	bool has_shared_pages, is_hugetlb;
	uint64_t resident_bytes;
	size_t first_node, node_count; /* in the list's `nodes` */
	const char *policy;
	bool knows_huge;
	uint64_t huge_bytes;
};

struct area_list {
	VEC(struct kernel_area) areas; /* by address */
	VEC(struct node_bytes) nodes;
	uint64_t resident_bytes; /* of the whole process */
	char *text;		 /* holds the policies */
};

static inline void area_list_clear(struct area_list *list)
{
	vec_free(&list->areas);
	vec_free(&list->nodes);
	free(TAKE(list->text));
}

/* Where a thread may run and get memory. What is unknown is "" or -1. */
struct thread_settings {
	char cpus[512], memory_nodes[128], memory_policy[128];
	int64_t moved_pages; /* by automatic balancing, since the thread's birth */
};

/* What tells a process from others of its program. What is unknown is "" or 0. */
struct process_identity {
	char title[256]; /* as ps shows it */
	char cgroup[512];
	pid_t inner_pid; /* in its own pid namespace, if that is not ours */
};

/* Either all hooks are set, or none. */
struct inspector {
	/* Appends the threads; none if the process is gone. */
	struct error *(*list_threads)(pid_t pid, pid_list *tids);
	/* False if the task is gone. */
	bool (*read_stat)(pid_t pid, pid_t tid, struct proc_stat *stat);
	/* Of a process, or of one thread alone. False if it has been reaped. */
	bool (*read_times)(pid_t id, bool is_thread, struct process_times *times);
	/* False if the process has exited. */
	bool (*read_identity)(pid_t pid, struct process_identity *identity);
	/* What a virtual machine's host has taken from all its CPUs so far. */
	uint64_t (*stolen_ns)(void);
	/* Fills zeroed `maps`. It stays empty if the thread has exited. */
	struct error *(*read_maps)(pid_t tid, struct proc_maps *maps);
	/* The path of the program, as its mappings spell it. False and "" if unknown. */
	bool (*program_path)(pid_t tid, char *path, size_t size);
	/* Returns how many bytes it copied. */
	size_t (*read_memory)(pid_t tid, uint64_t address, void *buffer, size_t size);
	/* The thread's fs base, or 0. */
	uint64_t (*thread_pointer)(pid_t tid);
	/*
	 * Opens the mapped file, even if its name now leads elsewhere. NULL if it is lost or is
	 * not ELF. `tid` may be 0.
	 */
	struct elf_file *(*open_file)(const struct mapped_file *file, pid_t tid);
	/* Whether the name, taken letter for letter, leads to the file. */
	bool (*name_is_path)(const struct mapped_file *file, pid_t tid);
	/* Of a process that is gone or out of reach, gives ours. The caller closes it. */
	void (*open_temporary_folder)(pid_t pid, struct temporary_folder *folder);
	/* Fills a zeroed list with what can be read or written and is not code. */
	struct error *(*read_areas)(pid_t tid, struct area_list *list);
	/* Adds the sizes of their pages, if they are counted. It costs as much again. */
	void (*count_huge_pages)(pid_t tid, struct area_list *list);
	/* Whether a process runs in its parent's very memory, as it does after vfork. */
	bool (*borrows_memory)(pid_t pid);
	/* False if the thread has exited. */
	bool (*read_settings)(pid_t pid, pid_t tid, struct thread_settings *settings);
	struct page_asker pages;
	struct size_asker sizes;

	/* These place the answers among the records. */
	void *context;
	/* The time now, on the records' clock. */
	uint64_t (*now_ns)(void *context);
	/* Pushes the mappings and execs that the kernel has reported so far; see upcoming.h. */
	struct error *(*catch_up)(void *context);
	/* The same for all records, so that no ring overflows during a long task. */
	struct error *(*keep_up)(void *context);
};

/* 0 if the inspector is empty. */
static inline uint64_t inspector_now_ns(const struct inspector *inspector)
{
	return inspector->now_ns ? inspector->now_ns(inspector->context) : 0;
}
