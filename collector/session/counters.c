#include "collector/session/counters.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/resource.h>

#include "base/number.h"

enum {
	SPARE_DESCRIPTORS = 32, /* for the capture, /proc and the program's binaries */
	MOST_GROUP_TRIES = 50,
};

size_t counters_raise_limit(void)
{
	struct rlimit limit;
	if (getrlimit(RLIMIT_NOFILE, &limit))
		return 0;
	struct rlimit raised = { limit.rlim_max, limit.rlim_max };
	return setrlimit(RLIMIT_NOFILE, &raised) ? limit.rlim_cur : raised.rlim_cur;
}

size_t counters_needed(const struct plan *plan, size_t threads)
{
	size_t each = 0;
	VEC_FOREACH(event, &plan->events)
		each += (size_t)id_set_count(&event->cpus);
	return threads * each + 2 * (size_t)id_set_count(&plan->cpus) + SPARE_DESCRIPTORS;
}

/* What one call of counters_open works with. */
struct opening {
	struct counters *counters;
	pid_t tid;
	enum counters_start start;
	int cpu;
	const struct cgroup *cgroup; /* may be NULL */
};

static int open_event(const struct opening *opening, struct perf_event_attr *attr, int group_fd)
{
	if (opening->cgroup)
		return kernel_open_in_cgroup(attr, opening->cgroup->fd, opening->cpu, group_fd);
	/* A watched address means nothing in another program. Linux knows the flag from 5.13. */
	if (attr->type == PERF_TYPE_BREAKPOINT && opening->tid != ALL_TASKS) {
		attr->remove_on_exec = 1;
		int fd = kernel_open_event(attr, opening->tid, opening->cpu, group_fd);
		if (fd != -EINVAL)
			return fd;
		attr->remove_on_exec = 0;
	}
	return kernel_open_event(attr, opening->tid, opening->cpu, group_fd);
}

static bool is_wanted(const struct opening *opening, const struct event *event)
{
	const struct counters *counters = opening->counters;
	if (event_is_background(event))
		return true;
	if (opening->tid != ALL_TASKS)
		return !counters->tids || pid_list_has(counters->tids, opening->tid);
	return id_set_has(counters->cpus, opening->cpu) || !id_set_count(counters->cpus);
}

/* Appends the descriptor to the list. A member's leader is the one before it there. */
static struct error *open_one(const struct opening *opening, size_t index)
{
	struct counters *counters = opening->counters;
	const struct rings *rings = counters->rings;
	const struct event *event = &rings->plan->events.items[index];
	struct perf_event_attr attr = event->attr;
	attr.inherit = opening->tid != ALL_TASKS && (!counters->tids || event_is_background(event));
	attr.disabled = attr.enable_on_exec = opening->start == START_AT_EXEC;
	TRY_ALLOC(vec_reserve(&counters->list, counters->list.count + 1));
	int group_fd = event->leader < 0 ? -1 : counters->list.items[counters->list.count - 1].fd;
	int fd = counters->list.count >= counters->most ? -EMFILE
							: open_event(opening, &attr, group_fd);
	if (fd == -ESRCH || fd == -EMFILE)
		return error_errno(-fd, "cannot open %s", event->name);
	if (fd < 0)
		return kernel_explain_refusal(&attr, opening->tid, -fd);
	counters->list.items[counters->list.count++] =
		(struct counter){ fd, opening->cpu, (uint32_t)index };
	uint64_t id;
	if (ioctl(fd, PERF_EVENT_IOC_ID, &id) ||
	    ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT,
		  rings_fd(rings, opening->cpu, event->role == EVENT_SIDE_BAND)))
		return error_errno(errno, "cannot connect %s to the ring of CPU %d", event->name,
				   opening->cpu);
	return pipeline_add_id(rings->pipeline, index, id);
}

/*
 * If the thread starts another between the two opens, the kernel may swap the two threads' events.
 * The leader then belongs to the child, and the member is refused: with ENODEV once that has ended.
 */
static struct error *open_with_leader(const struct opening *opening, size_t index, size_t leader)
{
	struct counters *counters = opening->counters;
	for (int tries = 1;; tries++) {
		TRY(open_one(opening, leader));
		struct error *error = open_one(opening, index);
		if (!error || (error->code != EINVAL && error->code != ENODEV) ||
		    tries == MOST_GROUP_TRIES)
			return error;
		error_free(error);
		close(counters->list.items[--counters->list.count].fd);
	}
}

static struct error *open_on_cpu(const struct opening *opening, size_t first, bool side_band)
{
	const struct plan *plan = opening->counters->rings->plan;
	for (size_t i = first; i < plan->events.count; i++) {
		const struct event *event = &plan->events.items[i];
		if ((event->role == EVENT_SIDE_BAND) != side_band || event->role == EVENT_LEADER ||
		    !id_set_has(&event->cpus, opening->cpu) || !is_wanted(opening, event))
			continue;
		TRY(event->leader < 0 ? open_one(opening, i)
				      : open_with_leader(opening, i, (size_t)event->leader));
	}
	return NULL;
}

struct error *counters_open(struct counters *counters, pid_t tid, size_t first,
			    enum counters_start start)
{
	const struct plan *plan = counters->rings->plan;
	for (size_t index; counters->registered < plan->events.count; counters->registered++)
		TRY(pipeline_add_event(counters->rings->pipeline,
				       &plan->events.items[counters->registered], &index));
	counters->cpu_wide = tid == ALL_TASKS;
	const cgroup_list *cgroups = counters->cgroups;
	/* CPU-wide, nothing is inherited, and a sample should not come before its mapping. */
	for (int pass = 0; pass <= 1; pass++)
		for (size_t i = 0; i < (cgroups ? cgroups->count : 1); i++)
			ID_SET_FOREACH(cpu, &plan->cpus)
				TRY(open_on_cpu(
					&(struct opening){ counters, tid, start, cpu,
							   cgroups ? &cgroups->items[i] : NULL },
					first, pass != counters->cpu_wide));
	return NULL;
}

void counters_disable(const struct counters *counters)
{
	VEC_FOREACH(counter, &counters->list)
		ioctl(counter->fd, PERF_EVENT_IOC_DISABLE, 0);
}

/* The sums of one event's descriptors, and of the side band's on the same CPUs. */
struct event_sums {
	struct event_reading own, side_band;
};

static void add_reading(struct event_reading *sum, const struct event_reading *reading)
{
	sum->count += reading->count;
	sum->enabled_ns += reading->enabled_ns;
	sum->running_ns += reading->running_ns;
	sum->lost += reading->lost;
}

/* Fills `sums`, which has an entry for each event. False if the kernel does not count losses. */
static bool read_all(const struct counters *counters, struct event_sums *sums)
{
	const struct plan *plan = counters->rings->plan;
	bool knows_losses = true;
	VEC_FOREACH(counter, &counters->list) {
		struct event_reading reading = { 0 };
		knows_losses &= read(counter->fd, &reading, sizeof(reading)) == sizeof(reading);
		add_reading(&sums[counter->event].own, &reading);
		if (plan->events.items[counter->event].role != EVENT_SIDE_BAND)
			continue;
		for (size_t i = 0; i < plan->events.count; i++)
			if (id_set_has(&plan->events.items[i].cpus, counter->cpu))
				add_reading(&sums[i].side_band, &reading);
	}
	return knows_losses;
}

/*
 * A task's event counts as enabled also while the task is on other CPUs, so its own two times do
 * not show multiplexing. The side band needs no counter, and so shows how much could have run.
 */
static struct event_time time_of(const struct event_sums *sums, bool cpu_wide)
{
	double possible_ns = (double)sums->own.enabled_ns * (double)sums->side_band.running_ns /
			     (double)MAX(sums->side_band.enabled_ns, 1);
	return (struct event_time){
		.cpu_ns = (uint64_t)possible_ns,
		.has_cpu_ns = !cpu_wide && sums->side_band.enabled_ns,
		.running_share =
			possible_ns > 0 ? MIN((double)sums->own.running_ns / possible_ns, 1) : -1,
	};
}

struct error *counters_read(const struct counters *counters, struct counter_totals *totals)
{
	const struct plan *plan = counters->rings->plan;
	AUTO_FREE struct event_sums *sums = calloc(plan->events.count, sizeof(*sums));
	TRY_ALLOC(sums);
	*totals = (struct counter_totals){ .knows_losses = read_all(counters, sums) };
	for (size_t i = 0; i < counters->registered; i++) {
		const struct event *event = &plan->events.items[i];
		if (event->role == EVENT_SAMPLES)
			totals->lost_samples += sums[i].own.lost;
		else if (event->role != EVENT_ACCOUNT)
			totals->lost_others += sums[i].own.lost;
		if (!totals->cpu_ns && event_traits(event).measures_time)
			totals->cpu_ns = sums[i].own.count;
		pipeline_set_event_time(counters->rings->pipeline, i,
					time_of(&sums[i], counters->cpu_wide));
	}
	return NULL;
}

void counters_close(struct counters *counters)
{
	VEC_FOREACH(counter, &counters->list)
		close(counter->fd);
	vec_free(&counters->list);
}
