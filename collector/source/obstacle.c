/* From an errno to its cause. One errno has several, so each is checked against evidence. */
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "collector/source/kernel.h"

PRINTF_LIKE(3, 4)
static void set_cause(struct obstacle *obstacle, const char *kind, const char *format, ...)
{
	va_list args;
	va_start(args, format);
	obstacle->kind = kind;
	vsnprintf(obstacle->cause, sizeof(obstacle->cause), format, args);
	va_end(args);
}

#define SET_FIX(obstacle, ...) snprintf((obstacle)->fix, sizeof((obstacle)->fix), __VA_ARGS__)

void obstacle_set(struct obstacle *obstacle, const char *kind, const char *cause, const char *fix)
{
	set_cause(obstacle, kind, "%s", cause);
	SET_FIX(obstacle, "%s", fix);
}

struct error *obstacle_error(const struct obstacle *obstacle)
{
	return error_code(obstacle->code, "%s%s%s", obstacle->cause, *obstacle->fix ? ": " : "",
			  obstacle->fix);
}

/* The errno for the least event there is, or 0. A `size` of 1 is one that no kernel accepts. */
static int try_least_event(uint32_t size)
{
	struct perf_event_attr attr = kernel_least_event();
	attr.size = size;
	int fd = kernel_open_event(&attr, 0, -1, -1);
	return fd < 0 ? -fd : close(fd);
}

static bool find_paranoid(const struct kernel_facts *facts, const struct perf_event_attr *attr,
			  pid_t pid, struct obstacle *obstacle)
{
	if (!facts->has_paranoid || facts->cap_sys_admin)
		return false;
	bool physical = attr->sample_type & PERF_SAMPLE_PHYS_ADDR;
	int needed = pid == -1 ? 0 : physical || !attr->exclude_kernel ? 1 : 2;
	/* Levels above 2 are a distribution's patch, which CAP_PERFMON may not pass. */
	if (facts->paranoid > 2 && try_least_event(sizeof(*attr)) == EACCES) {
		set_cause(
			obstacle, "paranoid",
			"kernel.perf_event_paranoid is %d, which forbids all sampling without CAP_SYS_ADMIN",
			facts->paranoid);
		SET_FIX(obstacle, "run `sudo sysctl kernel.perf_event_paranoid=%d`",
			facts->cap_perfmon ? 2 : needed);
		return true;
	}
	if (needed == 2 || facts->paranoid <= needed || facts->cap_perfmon)
		return false;
	set_cause(obstacle, "paranoid", "kernel.perf_event_paranoid is %d, which forbids %s%s",
		  facts->paranoid,
		  pid == -1		 ? "CPU-wide events"
		  : attr->exclude_kernel ? "physical addresses"
					 : "events that include kernel mode",
		  facts->user_namespace ? " (capabilities in a user namespace do not count)" : "");
	SET_FIX(obstacle,
		"run `sudo sysctl kernel.perf_event_paranoid=%d`, or give loadstone CAP_PERFMON",
		needed);
	return true;
}

static void find_denial(const struct kernel_facts *facts, const struct perf_event_attr *attr,
			pid_t pid, int code, struct obstacle *obstacle)
{
	if (code == EACCES && find_paranoid(facts, attr, pid, obstacle))
		return;
	/* Only a filter answers before the kernel has looked at the attr. */
	if (facts->seccomp && try_least_event(1) == code) {
		set_cause(
			obstacle, "seccomp",
			"a seccomp filter, such as a container's default profile, blocks perf_event_open");
		SET_FIX(obstacle,
			"start the container with `--cap-add PERFMON`, or allow perf_event_open in its seccomp profile");
	} else if (code == ENOSYS) {
		set_cause(obstacle, "kernel", "this kernel or sandbox has no perf_event_open");
		SET_FIX(obstacle, "use a Linux kernel built with CONFIG_PERF_EVENTS");
	} else if (pid > 0 && !try_least_event(sizeof(*attr))) {
		set_cause(obstacle, "capability",
			  "task %d belongs to another user, or is not dumpable", pid);
		SET_FIX(obstacle, "run as that user or as root, or with CAP_SYS_PTRACE");
	} else {
		set_cause(
			obstacle, "policy",
			"a security module (SELinux, AppArmor, lockdown) refuses perf_event_open: %s",
			strerror(code));
		SET_FIX(obstacle, "allow perf events in its policy; its audit log names the rule");
	}
}

static void find_unsupported(const struct kernel_facts *facts, const struct perf_event_attr *attr,
			     int code, struct obstacle *obstacle)
{
	bool hardware = attr->type != PERF_TYPE_SOFTWARE && attr->type != PERF_TYPE_BREAKPOINT;
	if (hardware && facts->cpu.virtual_machine && code != EINVAL) {
		set_cause(obstacle, "virtual machine",
			  "the hypervisor does not pass %s through (%s)",
			  code == ENXIO	     ? "the load-latency register"
			  : attr->precise_ip ? "precise sampling"
					     : "the PMU",
			  strerrorname_np(code));
		SET_FIX(obstacle, "use a bare-metal machine, or --source timer");
	} else {
		set_cause(obstacle, hardware ? "hardware" : "kernel",
			  "the %s does not support this event with these settings (%s)",
			  hardware ? "CPU or its driver" : "kernel", strerrorname_np(code));
	}
}

static void find_descriptor_limit(struct obstacle *obstacle)
{
	struct rlimit limit = { 0 };
	getrlimit(RLIMIT_NOFILE, &limit);
	set_cause(obstacle, "descriptors",
		  "the limit of %llu open files (RLIMIT_NOFILE) is reached",
		  (unsigned long long)limit.rlim_cur);
	SET_FIX(obstacle, "raise it with `ulimit -n`");
}

void kernel_find_ring_obstacle(int code, struct obstacle *obstacle)
{
	*obstacle = (struct obstacle){ .code = code };
	if (code != EPERM) {
		set_cause(obstacle, "kernel", "a ring cannot be mapped: %s", strerror(code));
		return;
	}
	obstacle_set(obstacle, "locked memory",
		     "this user's rings have used up kernel.perf_event_mlock_kb and RLIMIT_MEMLOCK",
		     "stop the other profilers, or raise the limit with `ulimit -l`");
}

void kernel_find_obstacle(const struct perf_event_attr *attr, pid_t pid, int code,
			  struct obstacle *obstacle)
{
	struct kernel_facts facts;
	kernel_read_facts(&facts);
	*obstacle = (struct obstacle){ .code = code };
	switch (code) {
	case EACCES:
	case EPERM:
	case ENOSYS:
		find_denial(&facts, attr, pid, code, obstacle);
		break;
	case ENOENT:
	case ENODEV:
	case ENXIO:
	case EOPNOTSUPP:
	case EINVAL:
		find_unsupported(&facts, attr, code, obstacle);
		break;
	case EMFILE:
		find_descriptor_limit(obstacle);
		break;
	case ESRCH:
		set_cause(obstacle, "task", "there is no task %d", pid);
		break;
	case ENODATA:
		set_cause(obstacle, "hardware", "this CPU needs mem-loads-aux to lead the group");
		break;
	case ENOSPC:
	case EBUSY:
		set_cause(obstacle, "busy", "the %s are in use",
			  attr->type == PERF_TYPE_BREAKPOINT ? "debug registers" : "counters");
		SET_FIX(obstacle, "stop the debugger or profiler that holds them");
		break;
	default:
		set_cause(obstacle, "kernel", "perf_event_open failed: %s", strerror(code));
	}
}

struct error *kernel_explain_refusal(const struct perf_event_attr *attr, pid_t pid, int code)
{
	struct obstacle obstacle;
	kernel_find_obstacle(attr, pid, code, &obstacle);
	return obstacle_error(&obstacle);
}
