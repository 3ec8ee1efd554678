/* The one place that calls perf_event_open, so that tests can put a model of a kernel there. */
#pragma once

#include <linux/perf_event.h>
#include <sys/types.h>

#include "base/id_set.h"
#include "collector/source/cpu.h"

/* What decides whether an open succeeds, apart from the attr and the PMUs. */
struct kernel_facts {
	bool has_paranoid; /* false without perf events, or without /proc/sys */
	int paranoid;
	uint64_t max_sample_rate_hz; /* 0 if unknown */
	uint64_t mlock_kb;	     /* for each CPU */
	bool cap_perfmon, cap_sys_admin,
		cap_sys_ptrace; /* false if held only inside a user namespace */
	bool user_namespace, seccomp;
	struct cpu_identity cpu;
	struct id_set online;
};

struct kernel {
	int (*open_event)(const struct perf_event_attr *attr, pid_t pid, int cpu, int group_fd);
	void (*read_facts)(struct kernel_facts *facts);
};

extern const struct kernel kernel_real;

/* Sends the two calls below to `kernel` from now on. */
void kernel_use(const struct kernel *kernel);
/* A close-on-exec descriptor, or a negative errno. */
int kernel_open_event(const struct perf_event_attr *attr, pid_t pid, int cpu, int group_fd);
void kernel_read_facts(struct kernel_facts *facts);
/* Like kernel_open_event, for the tasks of the cgroup that is open as `cgroup_fd`. */
int kernel_open_in_cgroup(const struct perf_event_attr *attr, int cgroup_fd, int cpu, int group_fd);
/* The event that takes the least rights: a disabled dummy, in user mode. */
struct perf_event_attr kernel_least_event(void);

struct obstacle {
	/* Such as paranoid, capability, seccomp, policy, descriptors or virtual machine. */
	const char *kind;
	int code; /* the kernel's errno, or 0 if no call failed */
	char cause[256];
	char fix[256]; /* the least change that removes it; "" if there is none */
};

void obstacle_set(struct obstacle *obstacle, const char *kind, const char *cause, const char *fix);
/* As one line, with the obstacle's code. */
MAKES_ERROR struct error *obstacle_error(const struct obstacle *obstacle);

/* Why a ring of even one page could not be mapped. */
void kernel_find_ring_obstacle(int code, struct obstacle *obstacle);
/* Why an open failed with the errno `code`, judged from the facts and from further opens. */
void kernel_find_obstacle(const struct perf_event_attr *attr, pid_t pid, int code,
			  struct obstacle *obstacle);
/* The same as one line. The error keeps `code`. */
MAKES_ERROR struct error *kernel_explain_refusal(const struct perf_event_attr *attr, pid_t pid,
						 int code);
