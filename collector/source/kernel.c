#include "collector/source/kernel.h"

#include <errno.h>
#include <linux/capability.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/cleanup.h"
#include "base/file.h"

static int open_with_flags(const struct perf_event_attr *attr, int subject, int cpu, int group_fd,
			   unsigned long flags)
{
	struct perf_event_attr copy = *attr; /* the kernel writes to it on E2BIG */
	long fd = syscall(SYS_perf_event_open, &copy, subject, cpu, group_fd,
			  flags | PERF_FLAG_FD_CLOEXEC);
	return fd < 0 ? -errno : (int)fd;
}

static int open_event(const struct perf_event_attr *attr, pid_t pid, int cpu, int group_fd)
{
	return open_with_flags(attr, pid, cpu, group_fd, 0);
}

int kernel_open_in_cgroup(const struct perf_event_attr *attr, int cgroup_fd, int cpu, int group_fd)
{
	return open_with_flags(attr, cgroup_fd, cpu, group_fd, PERF_FLAG_PID_CGROUP);
}

static bool succeeded(struct error *error)
{
	bool success = !error;
	error_free(error);
	return success;
}

static bool read_setting(const char *name, int64_t *value)
{
	return succeeded(file_read_number(value, 10, "/proc/sys/kernel/perf_event_%s", name));
}

static bool has_capability(unsigned capability)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3, 0 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = { 0 };
	return syscall(SYS_capget, &header, sets) == 0 &&
	       sets[CAP_TO_INDEX(capability)].effective & CAP_TO_MASK(capability);
}

/* Only the first namespace maps every id. */
static bool in_user_namespace(void)
{
	AUTO_FREE char *map = NULL;
	return succeeded(file_read(&map, NULL, "/proc/self/uid_map")) && !strstr(map, "4294967295");
}

/* Not from sysfs_root(): events open on the CPUs that the running kernel has. */
static void read_online(struct id_set *online)
{
	AUTO_FREE char *list = NULL;
	if (succeeded(file_read(&list, NULL, "/sys/devices/system/cpu/online")) &&
	    succeeded(id_set_parse(online, list)) && id_set_count(online))
		return;
	for (long cpu = sysconf(_SC_NPROCESSORS_CONF) - 1; cpu >= 0; cpu--)
		id_set_add(online, (int)cpu);
}

static void read_facts(struct kernel_facts *facts)
{
	int64_t paranoid = 0, rate = 0, mlock_kb = 0;
	*facts = (struct kernel_facts){
		.has_paranoid = read_setting("paranoid", &paranoid),
		.user_namespace = in_user_namespace(),
		.seccomp = prctl(PR_GET_SECCOMP) > 0,
		.cpu = cpu_identify(),
	};
	facts->paranoid = (int)paranoid;
	if (read_setting("max_sample_rate", &rate))
		facts->max_sample_rate_hz = (uint64_t)rate;
	if (read_setting("mlock_kb", &mlock_kb))
		facts->mlock_kb = (uint64_t)mlock_kb;
	facts->cap_perfmon = !facts->user_namespace && has_capability(CAP_PERFMON);
	facts->cap_sys_admin = !facts->user_namespace && has_capability(CAP_SYS_ADMIN);
	facts->cap_sys_ptrace = !facts->user_namespace && has_capability(CAP_SYS_PTRACE);
	read_online(&facts->online);
}

struct perf_event_attr kernel_least_event(void)
{
	return (struct perf_event_attr){
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(struct perf_event_attr),
		.config = PERF_COUNT_SW_DUMMY,
		.disabled = 1,
		.exclude_kernel = 1,
		.exclude_hv = 1,
	};
}

const struct kernel kernel_real = { open_event, read_facts };

static const struct kernel *current = &kernel_real;

void kernel_use(const struct kernel *kernel)
{
	current = kernel;
}

int kernel_open_event(const struct perf_event_attr *attr, pid_t pid, int cpu, int group_fd)
{
	return current->open_event(attr, pid, cpu, group_fd);
}

void kernel_read_facts(struct kernel_facts *facts)
{
	current->read_facts(facts);
}
