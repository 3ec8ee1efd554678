#include "collector/session/counters.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/resource.h>

/* For the capture, /proc and the program's binaries. */
enum {
	SPARE_DESCRIPTORS = 32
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

static int open_event(const struct event *event, struct perf_event_attr *attr, pid_t tid, int cpu,
		      int group_fd)
{
	/* A watched address means nothing in another program. Linux knows the flag from 5.13. */
	if (event->attr.type == PERF_TYPE_BREAKPOINT && tid != ALL_TASKS) {
		attr->remove_on_exec = 1;
		int fd = kernel_open_event(attr, tid, cpu, group_fd);
		if (fd != -EINVAL)
			return fd;
		attr->remove_on_exec = 0;
	}
	return kernel_open_event(attr, tid, cpu, group_fd);
}

static struct error *open_one(struct counters *counters, size_t index, pid_t tid, int cpu,
			      enum counters_start start, int *fds)
{
	const struct rings *rings = counters->rings;
	const struct event *event = &rings->plan->events.items[index];
	if (!id_set_has(&event->cpus, cpu))
		return NULL;
	struct perf_event_attr attr = event->attr;
	attr.inherit = tid != ALL_TASKS;
	attr.disabled = attr.enable_on_exec = start == START_AT_EXEC;
	TRY_ALLOC(vec_reserve(&counters->list, counters->list.count + 1));
	int fd = counters->list.count >= counters->most
			 ? -EMFILE
			 : open_event(event, &attr, tid, cpu,
				      event->leader < 0 ? -1 : fds[event->leader]);
	if (fd == -ESRCH || fd == -EMFILE)
		return error_errno(-fd, "cannot open %s", event->name);
	if (fd < 0)
		return kernel_explain_refusal(&attr, tid, -fd);
	counters->list.items[counters->list.count++] = (struct counter){ fd, (uint32_t)index };
	fds[index] = fd;
	uint64_t id;
	if (ioctl(fd, PERF_EVENT_IOC_ID, &id) ||
	    ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT,
		  rings_fd(rings, cpu, event->role == EVENT_SIDE_BAND)))
		return error_errno(errno, "cannot connect %s to the ring of CPU %d", event->name,
				   cpu);
	return pipeline_add_id(rings->pipeline, index, id);
}

struct error *counters_open(struct counters *counters, pid_t tid, size_t first,
			    enum counters_start start)
{
	const struct plan *plan = counters->rings->plan;
	for (size_t index; counters->registered < plan->events.count; counters->registered++)
		TRY(pipeline_add_event(counters->rings->pipeline,
				       &plan->events.items[counters->registered], &index));
	counters->cpu_wide = tid == ALL_TASKS;
	AUTO_FREE int *fds = calloc(plan->events.count + 1, sizeof(*fds));
	TRY_ALLOC(fds);
	for (int side_band = 0; side_band <= 1; side_band++)
		ID_SET_FOREACH(cpu, &plan->cpus)
			for (size_t i = first; i < plan->events.count; i++)
				if ((plan->events.items[i].role == EVENT_SIDE_BAND) == side_band)
					TRY(open_one(counters, i, tid, cpu, start, fds));
	return NULL;
}

void counters_disable(const struct counters *counters)
{
	VEC_FOREACH(counter, &counters->list)
		ioctl(counter->fd, PERF_EVENT_IOC_DISABLE, 0);
}

void counters_read(const struct counters *counters, struct counter_totals *totals)
{
	*totals = (struct counter_totals){ .knows_losses = true };
	const struct event *timer = NULL;
	VEC_FOREACH(counter, &counters->list) {
		const struct event *event = &counters->rings->plan->events.items[counter->event];
		struct {
			uint64_t count, lost;
		} value = { 0 };
		totals->knows_losses &= read(counter->fd, &value, sizeof(value)) == sizeof(value);
		if (event->role == EVENT_SAMPLES)
			totals->lost_samples += value.lost;
		else if (event->role != EVENT_ACCOUNT)
			totals->lost_others += value.lost;
		if (!timer && event_traits(event).measures_time)
			timer = event;
		if (event == timer)
			totals->cpu_ns += value.count;
	}
}

void counters_close(struct counters *counters)
{
	VEC_FOREACH(counter, &counters->list)
		close(counter->fd);
	vec_free(&counters->list);
}
