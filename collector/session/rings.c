#include "collector/session/rings.h"

#include <sched.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>

#include "base/clock.h"
#include "base/cursor.h"
#include "base/number.h"

enum {
	/* The kernel's default allowance for a user is 512 KiB a CPU. */
	LEAST_DEFAULT_BYTES = 256 << 10,
	RATED_RING_BYTES = 2 << 20,
	FLOOD_RING_BYTES = 16 << 20, /* for faults, which come as fast as they can */
	ALL_RINGS_BYTES = 64 << 20,
	STACKS_FACTOR = 4, /* on the sample rings' default, if samples hold a copy of the stack */
	SIDE_BAND_SHARE = 4,
	LARGEST_RECORD_BYTES = 4096 + 128, /* a mapping with the longest path */
};

static size_t page_size(void)
{
	return (size_t)sysconf(_SC_PAGESIZE);
}

static size_t default_pages(const struct plan *plan)
{
	size_t bytes = RATED_RING_BYTES;
	VEC_FOREACH(event, &plan->events)
		if (event_traits(event).counts_faults)
			bytes = FLOOD_RING_BYTES;
	while (bytes > LEAST_DEFAULT_BYTES &&
	       bytes * (size_t)id_set_count(&plan->cpus) > ALL_RINGS_BYTES)
		bytes /= 2;
	return MAX(bytes / page_size(), 1);
}

static size_t sample_factor(const struct plan *plan)
{
	bool unwinds = plan->breakpoint.unwinds;
	VEC_FOREACH(event, &plan->events)
		unwinds |= event->unwinds;
	return unwinds ? STACKS_FACTOR : 1;
}

static struct error *open_ring(struct rings *rings, int cpu, bool side_band, size_t pages)
{
	struct perf_event_attr attr = kernel_least_event();
	attr.use_clockid = 1; /* a ring takes only events of its own clock */
	attr.clockid = CLOCK_MONOTONIC;
	attr.comm = 1; /* see rings_add_last_losses */
	attr.watermark = 1;
	attr.wakeup_watermark = (uint32_t)MIN(pages * page_size() / 4, 1 << 20);
	TRY_ALLOC(vec_reserve(&rings->list, rings->list.count + 1));
	int fd = kernel_open_event(&attr, 0, cpu, -1);
	if (fd < 0)
		return kernel_explain_refusal(&attr, 0, -fd);
	struct cpu_ring *ring = &rings->list.items[rings->list.count++];
	*ring = (struct cpu_ring){ fd, cpu, side_band, .drained_ns = clock_monotonic_ns() };
	struct error *error = ring_map(&ring->ring, fd, pages);
	if (!error || error == &error_no_memory)
		return error;
	struct obstacle obstacle;
	kernel_find_ring_obstacle(error->code, &obstacle);
	error_free(error);
	rings->too_large = true;
	return obstacle_error(&obstacle);
}

static struct error *open_all(struct rings *rings, size_t side_band_pages)
{
	rings->too_large = false;
	ID_SET_FOREACH(cpu, &rings->plan->cpus) {
		TRY(open_ring(rings, cpu, false, rings->sample_pages));
		TRY(open_ring(rings, cpu, true, side_band_pages));
	}
	return NULL;
}

struct error *rings_open(struct rings *rings, size_t pages, struct notes *notes)
{
	size_t usual = default_pages(rings->plan),
	       wanted = pages ?: usual * sample_factor(rings->plan);
	/* A side-band ring of one page could not take a long path. */
	size_t side_band_pages = MAX(usual / SIDE_BAND_SHARE, 2);
	for (rings->sample_pages = wanted;;) {
		struct error *error = open_all(rings, side_band_pages);
		if (!error)
			break;
		rings_close(rings);
		if (!rings->too_large || (rings->sample_pages == 1 && side_band_pages == 1))
			return error;
		error_free(error);
		if (side_band_pages > MAX(rings->sample_pages / SIDE_BAND_SHARE, 1))
			side_band_pages /= 2;
		else
			rings->sample_pages /= 2;
	}
	size_t bytes = rings->sample_pages * page_size();
	if (rings->sample_pages == wanted ||
	    (!pages && bytes >= LEAST_DEFAULT_BYTES * sample_factor(rings->plan)))
		return NULL;
	return notes_add(
		notes,
		"locked memory allows rings of only %zu KiB, which lose samples sooner; raise 'ulimit -l' or kernel.perf_event_mlock_kb",
		bytes >> 10);
}

void rings_close(struct rings *rings)
{
	VEC_FOREACH(ring, &rings->list) {
		ring_unmap(&ring->ring);
		close(ring->fd);
	}
	vec_free(&rings->list);
}

int rings_fd(const struct rings *rings, int cpu, bool side_band)
{
	/* Offline CPUs leave gaps, so a CPU's rings lie at or before the place that it suggests. */
	size_t index = MIN(2 * (size_t)cpu, rings->list.count - 2);
	while (index && rings->list.items[index].cpu != cpu)
		index -= 2;
	return rings->list.items[index + side_band].fd;
}

struct drain {
	struct pipeline *pipeline;
	ring_consumer *observer;
	void *context;
	size_t bytes;
};

static struct error *push(void *context, const void *records, size_t size)
{
	struct drain *drain = context;
	drain->bytes += size;
	if (drain->observer)
		TRY(drain->observer(drain->context, records, size));
	return pipeline_push(drain->pipeline, records, size);
}

struct error *rings_drain(struct rings *rings, bool side_band, ring_consumer *observer,
			  void *context)
{
	uint64_t now_ns = clock_monotonic_ns();
	for (size_t i = side_band; i < rings->list.count; i += 2) {
		struct cpu_ring *ring = &rings->list.items[i];
		struct drain drain = { rings->pipeline, observer, context };
		TRY(ring_drain(&ring->ring, push, &drain));
		size_t size = ring->ring.size;
		bool full = drain.bytes >= size - MIN(LARGEST_RECORD_BYTES, size / 2);
		if (full && side_band)
			pipeline_suspect_loss(rings->pipeline, ring->drained_ns);
		ring->overflowed |= full;
		ring->drained_ns = now_ns;
		rings->drained_bytes += drain.bytes;
	}
	return NULL;
}

static struct error *add_losses(void *total, const void *records, size_t size)
{
	static const struct perf_event_attr without_trailer;
	struct cursor rest = cursor_over(records, size);
	struct perf_record record;
	for (struct cursor bytes; perf_record_next(&rest, &bytes);)
		if (perf_record_parse(&without_trailer, bytes.at, cursor_left(&bytes), &record) &&
		    record.type == PERF_RECORD_LOST)
			*(uint64_t *)total += record.lost;
	return NULL;
}

/* The kernel writes a LOST record only ahead of another, so we cause one on that CPU. */
static void cause_record(const struct cpu_ring *ring)
{
	cpu_set_t before[ID_SET_LIMIT / CPU_SETSIZE], there[COUNT_OF(before)];
	char name[16] = { 0 };
	CPU_ZERO_S(sizeof(there), there);
	CPU_SET_S((size_t)ring->cpu, sizeof(there), there);
	if (sched_getaffinity(0, sizeof(before), before) ||
	    sched_setaffinity(0, sizeof(there), there))
		return;
	ioctl(ring->fd, PERF_EVENT_IOC_ENABLE, 0);
	prctl(PR_GET_NAME, name);
	prctl(PR_SET_NAME, name);
	ioctl(ring->fd, PERF_EVENT_IOC_DISABLE, 0);
	sched_setaffinity(0, sizeof(before), before);
}

struct error *rings_add_last_losses(struct rings *rings, uint64_t *samples, uint64_t *others)
{
	VEC_FOREACH(ring, &rings->list) {
		if (!ring->overflowed)
			continue;
		cause_record(ring);
		TRY(ring_drain(&ring->ring, add_losses, ring->side_band ? others : samples));
	}
	return NULL;
}
