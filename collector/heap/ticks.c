#include "collector/heap/ticks.h"

#include <string.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/number.h"
#include "base/text.h"

enum {
	READING_ATTEMPTS = 4,
	FIRST_INTERVAL_NS = 50 * 1000,
	INTERVAL_MS = 10,
};

bool ticks_tsc_is_usable(void)
{
#ifdef __x86_64__
	/* The best source comes first, and one that proved unstable is not listed. */
	AUTO_FREE char *sources = NULL;
	error_free(file_read(&sources, NULL,
			     "%s/devices/system/clocksource/clocksource0/available_clocksource",
			     sysfs_root()));
	return sources && (text_starts_with(sources, "tsc ") || strstr(sources, " tsc "));
#else
	return false;
#endif
}

uint64_t ticks_now(const struct ticks *ticks)
{
#ifdef __x86_64__
	if (ticks->use_tsc) {
		__builtin_ia32_lfence();
		return __builtin_ia32_rdtsc();
	}
#endif
	return clock_monotonic_ns();
}

/* Drops every other anchor of the older half. */
static void thin_out(struct ticks *ticks)
{
	size_t kept = 1;
	for (size_t i = 1; i < ticks->count; i++)
		if (i >= ticks->count / 2 || i % 2 == 0)
			memmove(ticks->anchors[kept++], ticks->anchors[i],
				sizeof(ticks->anchors[i]));
	ticks->count = kept;
}

static void add_anchor(struct ticks *ticks)
{
	/* The quickest attempt is the one that nothing interrupted. */
	uint64_t best_width = UINT64_MAX, time = 0, time_ns = 0;
	for (int i = 0; i < READING_ATTEMPTS; i++) {
		uint64_t before = ticks_now(ticks), now_ns = ticks->now_ns(ticks->context);
		uint64_t width = ticks_now(ticks) - before;
		if (width < best_width) {
			best_width = width;
			time = before + width / 2;
			time_ns = now_ns;
		}
	}
	if (ticks->count) {
		const uint64_t *last = ticks->anchors[ticks->count - 1];
		time = MAX(time, last[TICKS_AXIS] + 1);
		time_ns = MAX(time_ns, last[TICKS_NS_AXIS] + 1);
	}
	if (ticks->count == TICKS_ANCHORS)
		thin_out(ticks);
	ticks->anchors[ticks->count][TICKS_AXIS] = time;
	ticks->anchors[ticks->count++][TICKS_NS_AXIS] = time_ns;
}

void ticks_start(struct ticks *ticks, uint64_t (*now_ns)(void *context), void *context)
{
	ticks->now_ns = now_ns;
	ticks->context = context;
	add_anchor(ticks);
	nanosleep(&(struct timespec){ 0, FIRST_INTERVAL_NS }, NULL);
	add_anchor(ticks);
}

void ticks_calibrate(struct ticks *ticks)
{
	/* The first intervals are shorter, each as long as all before it. */
	uint64_t first_ns = ticks->anchors[0][TICKS_NS_AXIS];
	uint64_t last_ns = ticks->anchors[ticks->count - 1][TICKS_NS_AXIS];
	if (ticks->now_ns(ticks->context) >=
	    last_ns + MIN(last_ns - first_ns, INTERVAL_MS * NS_PER_MS))
		add_anchor(ticks);
}

static uint64_t convert(const struct ticks *ticks, uint64_t value, int from, int to)
{
	size_t low = 1, high = ticks->count - 1;
	while (low < high) {
		size_t middle = (low + high) / 2;
		if (ticks->anchors[middle][from] < value)
			low = middle + 1;
		else
			high = middle;
	}
	const uint64_t *a = ticks->anchors[low - 1], *b = ticks->anchors[low];
	double slope = (double)(b[to] - a[to]) / (double)(b[from] - a[from]);
	bool later = value >= a[from];
	double distance = (double)(later ? value - a[from] : a[from] - value) * slope;
	uint64_t step = distance < 0x1p63 ? (uint64_t)distance : UINT64_MAX;
	return later ? a[to] + MIN(step, UINT64_MAX - a[to]) : a[to] - MIN(step, a[to]);
}

uint64_t ticks_from_ns(const struct ticks *ticks, uint64_t time_ns)
{
	return convert(ticks, time_ns, TICKS_NS_AXIS, TICKS_AXIS);
}

uint64_t ticks_to_ns(const struct ticks *ticks, uint64_t time)
{
	return convert(ticks, time, TICKS_AXIS, TICKS_NS_AXIS);
}

uint64_t ticks_per_ms(const struct ticks *ticks)
{
	const uint64_t *last = ticks->anchors[ticks->count - 1];
	return MAX(ticks_from_ns(ticks, last[TICKS_NS_AXIS] + NS_PER_MS) - last[TICKS_AXIS], 1);
}
