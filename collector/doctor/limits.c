/* The rights and resources that recording needs, each tried for real. */
#include <errno.h>
#include <inttypes.h>
#include <numaif.h>
#include <stdio.h>
#include <sys/resource.h>

#include "base/number.h"
#include "collector/doctor/doctor.h"
#include "collector/perf/ring.h"

enum {
	AMPLE_RING_KB = 512, /* for each CPU: what the kernel's default allowance gives */
	AMPLE_THREADS = 200,
	SPARE_DESCRIPTORS = 32,
};

#define SET_TEXT(buffer, ...) snprintf(buffer, sizeof(buffer), __VA_ARGS__)

/* The event stays disabled, so even a CPU-wide one sees nothing of other processes. */
static void try_open(const struct perf_event_attr *attr, pid_t pid, int cpu,
		     struct limit_finding *finding)
{
	AUTO_CLOSE int fd = kernel_open_event(attr, pid, cpu, -1);
	finding->health = fd < 0 ? HEALTH_UNAVAILABLE : HEALTH_WORKS;
	if (fd < 0)
		kernel_find_obstacle(attr, pid, -fd, &finding->obstacle);
}

static void examine_physical(const struct diagnosis *diagnosis, struct limit_finding *finding)
{
	(void)diagnosis;
	struct perf_event_attr attr = kernel_least_event();
	attr.sample_type = PERF_SAMPLE_PHYS_ADDR;
	try_open(&attr, 0, -1, finding);
	SET_TEXT(finding->detail, "give a page's node at the moment of the sample");
}

static void examine_move_pages(const struct diagnosis *diagnosis, struct limit_finding *finding)
{
	int node = 0;
	void *page = &node;
	int code = move_pages(0, 1, &page, NULL, &node, 0) < 0 ? errno : 0;
	finding->health = code ? HEALTH_UNAVAILABLE : HEALTH_WORKS;
	SET_TEXT(finding->detail, "gives a page's node without a physical address");
	finding->obstacle.code = code;
	if (code && diagnosis->facts.seccomp)
		obstacle_set(&finding->obstacle, "seccomp", "a seccomp filter blocks move_pages",
			     "allow move_pages in the container's seccomp profile");
	else if (code)
		obstacle_set(&finding->obstacle, "kernel",
			     code == ENOSYS ? "this kernel has no NUMA support" : strerror(code),
			     "");
}

static void examine_cpu_wide(const struct diagnosis *diagnosis, struct limit_finding *finding)
{
	struct perf_event_attr attr = kernel_least_event();
	try_open(&attr, -1, id_set_next(&diagnosis->facts.online, 0), finding);
	SET_TEXT(finding->detail,
		 "needed only for IBS before Linux 6.2, or if descriptors run out");
}

/* Maps `count` rings at once, and says by the obstacle why it could not. */
static bool rings_fit(struct ring *rings, int count, size_t pages, struct obstacle *obstacle)
{
	struct perf_event_attr attr = kernel_least_event();
	*obstacle = (struct obstacle){ 0 };
	int mapped = 0;
	while (mapped < count && !obstacle->kind) {
		AUTO_CLOSE int fd = kernel_open_event(&attr, 0, -1, -1);
		struct error *error = fd < 0 ? NULL : ring_map(&rings[mapped], fd, pages);
		if (fd < 0)
			kernel_find_obstacle(&attr, 0, -fd, obstacle);
		else if (error)
			kernel_find_ring_obstacle(error->code, obstacle);
		else
			mapped++;
		error_free(error);
	}
	while (mapped)
		ring_unmap(&rings[--mapped]);
	return !obstacle->kind;
}

static void examine_rings(const struct diagnosis *diagnosis, struct limit_finding *finding)
{
	static struct ring rings[ID_SET_LIMIT];
	int cpus = id_set_count(&diagnosis->facts.online);
	size_t page_kb = (size_t)getpagesize() / 1024, ring_kb = AMPLE_RING_KB;
	while (ring_kb >= page_kb && !rings_fit(rings, cpus, ring_kb / page_kb, &finding->obstacle))
		ring_kb /= 2;
	if (ring_kb < page_kb)
		return;
	finding->health = ring_kb == AMPLE_RING_KB ? HEALTH_WORKS : HEALTH_LIMITED;
	SET_TEXT(finding->detail, "rings of %zu KiB fit on every CPU", ring_kb);
	if (finding->health == HEALTH_WORKS)
		return;
	kernel_find_ring_obstacle(EPERM, &finding->obstacle);
	SET_TEXT(finding->obstacle.fix, "stop the other profilers, or run `ulimit -l %zu`",
		 (size_t)cpus * (AMPLE_RING_KB + page_kb));
}

/* Attaching takes a descriptor for each thread, CPU and event, the side band included. */
static void examine_descriptors(const struct diagnosis *diagnosis, struct limit_finding *finding)
{
	uint64_t each =
		diagnosis->auto_events ?: 2 * (uint64_t)id_set_count(&diagnosis->facts.online);
	struct rlimit limit = { 0 };
	getrlimit(RLIMIT_NOFILE, &limit);
	uint64_t most = limit.rlim_max, threads = (most - MIN(most, SPARE_DESCRIPTORS)) / each;
	finding->health = threads >= AMPLE_THREADS ? HEALTH_WORKS
			  : threads		   ? HEALTH_LIMITED
						   : HEALTH_UNAVAILABLE;
	SET_TEXT(finding->detail, "%" PRIu64 " are enough to attach to %" PRIu64 " threads", most,
		 threads);
	if (finding->health == HEALTH_WORKS)
		return;
	finding->obstacle.kind = "descriptors";
	SET_TEXT(finding->obstacle.cause,
		 "each attached thread takes %" PRIu64 ", and the hard RLIMIT_NOFILE is %" PRIu64,
		 each, most);
	SET_TEXT(finding->obstacle.fix, "for %d threads, have root set `ulimit -Hn %" PRIu64 "`",
		 AMPLE_THREADS, AMPLE_THREADS * each + SPARE_DESCRIPTORS);
}

struct error *doctor_examine_limits(struct diagnosis *diagnosis)
{
	static const struct {
		const char *name;
		void (*examine)(const struct diagnosis *diagnosis, struct limit_finding *finding);
	} limits[] = {
		{ "physical addresses", examine_physical }, { "move_pages", examine_move_pages },
		{ "CPU-wide events", examine_cpu_wide },    { "locked memory", examine_rings },
		{ "descriptors", examine_descriptors },
	};
	for (size_t i = 0; i < COUNT_OF(limits); i++) {
		struct limit_finding finding = { .name = limits[i].name };
		limits[i].examine(diagnosis, &finding);
		TRY_ALLOC(vec_push(&diagnosis->limits, finding));
	}
	return NULL;
}
