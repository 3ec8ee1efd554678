#include "tests/unit/support/kernel_model.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/number.h"
#include "collector/source/event.h"
#include "tests/unit/support/check.h"

enum {
	LOADS_AUX = 0x8203
};

static struct model booted;
static const char *root;
static struct perf_event_attr attr_of_fd[1024];
static struct perf_event_attr probed[256]; /* by event select */

struct perf_event_attr model_last_probed(uint64_t config)
{
	return probed[config & 0xff];
}

void model_write(const char *path, const char *text)
{
	char whole[PATH_MAX];
	snprintf(whole, sizeof(whole), "%s/bus/event_source/devices/%s", root, path);
	for (char *slash = whole + strlen(root); (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = 0;
		mkdir(whole, 0700);
	}
	if (!text) {
		require(unlink(whole) == 0);
		return;
	}
	FILE *file = fopen(whole, "w");
	require(file);
	fprintf(file, "%s\n", text);
	fclose(file);
}

#define WRITE(pmu, file, ...)                                                                      \
	do {                                                                                       \
		char path[128], text[128];                                                         \
		snprintf(path, sizeof(path), "%s/%s", pmu, file);                                  \
		snprintf(text, sizeof(text), __VA_ARGS__);                                         \
		model_write(path, text);                                                           \
	} while (0)

static void write_event(const char *pmu, const char *file, unsigned config, const char *more)
{
	if (config)
		WRITE(pmu, file, "event=0x%02x,umask=0x%x%s", config & 0xff, config >> 8, more);
}

static void write_core(const struct model_core *core)
{
	WRITE(core->name, "type", "%u", core->type);
	if (core->cpus)
		WRITE(core->name, "cpus", "%s", core->cpus);
	WRITE(core->name, "caps/max_precise", "%u", core->max_precise);
	WRITE(core->name, "format/event", "config:0-7");
	WRITE(core->name, "format/umask", "config:8-15");
	if (core->loads)
		WRITE(core->name, "format/ldlat", "config1:0-15");
	write_event(core->name, "events/cpu-cycles", booted.zen ? 0x76 : 0x3c, "");
	write_event(core->name, "events/mem-loads", core->loads, ",ldlat=3");
	write_event(core->name, "events/mem-stores", core->stores, "");
	write_event(core->name, "events/mem-loads-aux", core->needs_aux ? LOADS_AUX : 0, "");
}

static bool has_ibs_ldlat(void)
{
	return booted.zen >= 5 && booted.version >= LINUX(6, 15);
}

static void write_ibs(void)
{
	WRITE("ibs_op", "type", "%d", MODEL_IBS_TYPE);
	WRITE("ibs_op", "format/cnt_ctl", "config:19");
	if (booted.zen >= 4)
		WRITE("ibs_op", "format/l3missonly", "config:16");
	if (booted.version >= LINUX(6, 14))
		WRITE("ibs_op", "format/swfilt", "config2:0");
	if (has_ibs_ldlat())
		WRITE("ibs_op", "format/ldlat", "config1:0-11");
}

static int refuse_unknown_bits(const struct perf_event_attr *attr)
{
	uint64_t fields = attr->sample_type;
	bool unknown = (booted.version < LINUX(6, 0) && attr->read_format & PERF_FORMAT_LOST) ||
		       (booted.version < LINUX(5, 12) &&
			(attr->build_id || fields & PERF_SAMPLE_WEIGHT_STRUCT)) ||
		       (booted.version < LINUX(5, 11) && fields & PERF_SAMPLE_DATA_PAGE_SIZE) ||
		       (booted.version < LINUX(4, 14) && fields & PERF_SAMPLE_PHYS_ADDR);
	bool both_weights = (fields & PERF_SAMPLE_WEIGHT_TYPE) == PERF_SAMPLE_WEIGHT_TYPE;
	return attr->size < PERF_ATTR_SIZE_VER0 ? E2BIG : unknown || both_weights ? EINVAL : 0;
}

static bool forbidden_above(int level)
{
	return booted.paranoid > level && !booted.root && !booted.cap_perfmon;
}

static int refuse_in_core(const struct perf_event_attr *attr, int cpu)
{
	if (booted.seccomp)
		return EPERM;
	if (booted.paranoid > 2 && !booted.root)
		return EACCES;
	int code = refuse_unknown_bits(attr);
	if (code)
		return code;
	if ((!attr->exclude_kernel || attr->sample_type & PERF_SAMPLE_PHYS_ADDR ||
	     (attr->sample_type & PERF_SAMPLE_CALLCHAIN && !attr->exclude_callchain_kernel)) &&
	    forbidden_above(1))
		return EACCES;
	bool too_fast = attr->freq && attr->sample_freq > booted.max_sample_rate_hz;
	return too_fast || cpu >= booted.cpus ? EINVAL : 0;
}

static int refuse_on_cpu(const struct model_core *core, const struct perf_event_attr *attr, int cpu,
			 const struct perf_event_attr *leader)
{
	struct id_set cpus;
	assert_ok(id_set_parse(&cpus, core->cpus ?: "0-8191"));
	bool loads = core->loads && attr->config == core->loads;
	unsigned least_period =
		core->golden_cove && attr->precise_ip == 3 ? 128 : core->least_period;
	if (cpu >= 0 && !id_set_has(&cpus, cpu))
		return ENOENT;
	if (attr->precise_ip > core->max_precise)
		return EOPNOTSUPP;
	if ((attr->precise_ip && !attr->sample_period) ||
	    (!attr->freq && attr->sample_period < least_period))
		return EINVAL;
	if (leader && leader->config == attr->config &&
	    (loads ? core->one_load_counter : core->one_store_counter))
		return EINVAL;
	if (loads && booted.guest)
		return ENXIO;
	if (loads && attr->config1 > 0xffff)
		return EINVAL;
	if (loads && core->needs_aux && attr->sample_type & PERF_SAMPLE_DATA_SRC &&
	    !(leader && leader->config == LOADS_AUX))
		return ENODATA;
	return loads && core->golden_cove && attr->precise_ip == 3 ? EINVAL : 0;
}

static int refuse_in_ibs(const struct perf_event_attr *attr, pid_t pid)
{
	bool filtered = attr->exclude_kernel || attr->exclude_user || attr->exclude_hv;
	bool can_filter = booted.version >= LINUX(7, 1) ||
			  (booted.version >= LINUX(6, 14) && attr->config2 & 1);
	bool bad_period = booted.version >= LINUX(6, 15) ? attr->sample_period < 144
							 : attr->sample_period % 16;
	uint64_t ldlat = has_ibs_ldlat() ? attr->config1 & 0xfff : 0;
	uint64_t known_bits = 1 << 19 | (booted.zen >= 4 ? 1 << 16 : 0);
	if (attr->exclude_guest || attr->exclude_host || attr->exclude_idle ||
	    (filtered && !can_filter) || (!attr->freq && bad_period) ||
	    attr->config & ~known_bits || (ldlat && (ldlat < 128 || ldlat > 2048)))
		return EINVAL;
	return pid != -1 && booted.version < LINUX(6, 2) ? EINVAL : 0;
}

static const struct model_core *core_of(const struct perf_event_attr *attr)
{
	for (size_t i = 0; i < COUNT_OF(booted.cores) && booted.cores[i].name; i++)
		if (attr->type == booted.cores[i].type)
			return &booted.cores[i];
	return NULL;
}

static int refuse_in_driver(const struct perf_event_attr *attr, pid_t pid, int cpu,
			    const struct perf_event_attr *leader)
{
	if (leader && (leader->inherit != attr->inherit || leader->clockid != attr->clockid))
		return EINVAL;
	if (attr->type == PERF_TYPE_SOFTWARE || attr->type == PERF_TYPE_BREAKPOINT)
		return 0;
	if (attr->type == MODEL_IBS_TYPE && booted.zen)
		return refuse_in_ibs(attr, pid);
	return core_of(attr) ? refuse_on_cpu(core_of(attr), attr, cpu, leader) : ENOENT;
}

/* Page faults stand in for an event that has addresses, and a timer for one that has none. */
static uint64_t stand_in_config(const struct perf_event_attr *attr)
{
	const struct model_core *core = core_of(attr);
	bool loads = core && attr->config == core->loads;
	if (core && core->fault == (loads ? MODEL_LOADS_SILENT : MODEL_STORES_SILENT))
		return PERF_COUNT_SW_DUMMY;
	bool has_addresses = core ? attr->precise_ip &&
					     (!booted.guest || booted.guest_has_addresses) &&
					     !(loads && core->fault == MODEL_LOADS_WITHOUT_ADDRESS)
				  : booted.version >= LINUX(6, 1);
	return has_addresses ? PERF_COUNT_SW_PAGE_FAULTS_MIN : PERF_COUNT_SW_CPU_CLOCK;
}

static struct perf_event_attr stand_in(struct perf_event_attr attr)
{
	if (attr.type != PERF_TYPE_SOFTWARE && attr.type != PERF_TYPE_BREAKPOINT) {
		attr.config = stand_in_config(&attr);
		attr.type = PERF_TYPE_SOFTWARE;
		attr.sample_period = attr.config == PERF_COUNT_SW_CPU_CLOCK ? 50000 : 31;
		attr.freq = 0;
	}
	/* The rest needs no privilege. A page size takes the physical address's place in the
	 * record. */
	attr.exclude_kernel = attr.exclude_callchain_kernel = 1;
	if (attr.sample_type & PERF_SAMPLE_PHYS_ADDR)
		attr.sample_type ^= PERF_SAMPLE_PHYS_ADDR | PERF_SAMPLE_CODE_PAGE_SIZE;
	return attr;
}

static int open_event(const struct perf_event_attr *attr, pid_t pid, int cpu, int group_fd)
{
	int code = refuse_in_core(attr, cpu)
			   ?: refuse_in_driver(attr, pid, cpu,
					       group_fd < 0 ? NULL : &attr_of_fd[group_fd]);
	if (!code && pid == -1 && forbidden_above(0))
		code = EACCES;
	if (code)
		return -code;
	struct perf_event_attr real = stand_in(*attr);
	int fd = kernel_real.open_event(&real, 0, -1, group_fd);
	require(fd >= 0 && (size_t)fd < COUNT_OF(attr_of_fd));
	attr_of_fd[fd] = *attr;
	if (!attr->inherit && pid == 0)
		probed[attr->config & 0xff] = *attr;
	return fd;
}

static void read_facts(struct kernel_facts *facts)
{
	*facts = (struct kernel_facts){
		.has_paranoid = true,
		.paranoid = booted.paranoid,
		.max_sample_rate_hz = booted.max_sample_rate_hz,
		.mlock_kb = 516,
		.cap_perfmon = booted.root || booted.cap_perfmon,
		.cap_sys_admin = booted.root,
		.seccomp = booted.seccomp,
		.cpu = cpu_parse(booted.cpuid),
	};
	facts->cpu.virtual_machine = booted.guest;
	for (int cpu = 0; cpu < booted.cpus; cpu++)
		id_set_add(&facts->online, cpu);
}

void model_boot(struct model model)
{
	static const struct kernel kernel = { open_event, read_facts };
	booted = model;
	memset(probed, 0, sizeof(probed));
	booted.cpus = model.cpus ?: 8;
	booted.max_sample_rate_hz = model.max_sample_rate_hz ?: 100000;
	root = check_scratch_folder();
	require(setenv("LOADSTONE_SYSFS", root, 1) == 0);
	for (size_t i = 0; i < COUNT_OF(model.cores) && model.cores[i].name; i++)
		write_core(&model.cores[i]);
	if (model.zen)
		write_ibs();
	kernel_use(&kernel);
}
