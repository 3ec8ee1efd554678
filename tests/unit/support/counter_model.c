#include "tests/unit/support/counter_model.h"

#include <math.h>

#include "base/clock.h"
#include "base/number.h"
#include "tests/unit/support/check.h"

enum {
	TICK_NS = NS_PER_MS,
	INTERRUPT_NS = 3000, /* so samples come no closer together, unless they are batched */
	BATCH_RECORDS = 300, /* that fit the 64 KiB buffer of PEBS */
	IBS_LEAST_PERIOD = 144,
	MOST_DRAWS_HZ = 500000, /* more frequent events come in groups */
	SMOOTHING = 8,		/* each adjustment goes this part of the way */
};

static bool allows_batching(const struct perf_event_attr *attr)
{
	const uint64_t obstacles = PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER |
				   PERF_SAMPLE_RAW | PERF_SAMPLE_DATA_PAGE_SIZE |
				   (attr->use_clockid ? PERF_SAMPLE_TIME : 0);
	return attr->precise_ip && !attr->freq && !attr->wakeup_events &&
	       !(attr->sample_type & obstacles);
}

struct model_counter counter_start(const struct model *model, const struct perf_event_attr *attr,
				   uint64_t now_ns)
{
	bool is_ibs = attr->type == MODEL_IBS_TYPE;
	uint64_t period = !attr->freq ? attr->sample_period : is_ibs ? IBS_LEAST_PERIOD : 1;
	return (struct model_counter){
		.is_ibs = is_ibs,
		.rounds_up = model->version < LINUX(6, 12),
		.is_batched = allows_batching(attr),
		.frequency_hz = attr->freq ? attr->sample_freq : 0,
		.period = period,
		.left = period,
		.most_in_tick = (model->max_sample_rate_hz ?: 100000) * TICK_NS / NS_PER_SECOND,
		.now_ns = now_ns,
		.tick_ns = now_ns + TICK_NS,
	};
}

/* Older kernels round each step upward, so a small period hardly ever comes down. */
static void adjust_period(struct model_counter *counter, uint64_t events, uint64_t in_ns)
{
	double fitting = (double)events * NS_PER_SECOND / (double)(in_ns * counter->frequency_hz);
	int64_t gap = (int64_t)fitting - (int64_t)counter->period;
	int64_t rounding = gap >= 0 || counter->rounds_up ? SMOOTHING - 1 : 1 - SMOOTHING;
	counter->period = MAX(counter->period + (uint64_t)((gap + rounding) / SMOOTHING),
			      counter->is_ibs ? IBS_LEAST_PERIOD : 1U);
	if (counter->left > SMOOTHING * counter->period)
		counter->left = counter->period;
}

static void tick(struct model_counter *counter)
{
	if (counter->frequency_hz && counter->counted_in_tick)
		adjust_period(counter, counter->counted_in_tick, TICK_NS);
	counter->counted_in_tick = counter->interrupts_in_tick = 0;
	counter->is_throttled = false;
	counter->tick_ns += TICK_NS;
}

static void overflow(struct model_counter *counter, uint64_t time_ns)
{
	counter->samples++;
	counter->period_sum += counter->last_period = counter->left = counter->period;
	if (!counter->buffered++)
		counter->oldest_ns = time_ns;
	counter->longest_wait_ns = MAX(counter->longest_wait_ns, time_ns - counter->oldest_ns);
	if (counter->is_batched && counter->buffered < BATCH_RECORDS)
		return;
	counter->buffered = 0;
	counter->is_throttled = ++counter->interrupts_in_tick >= counter->most_in_tick;
	counter->throttles += counter->is_throttled;
	uint64_t gap_ns = MAX(time_ns - counter->sampled_ns, (uint64_t)INTERRUPT_NS);
	if (counter->frequency_hz && counter->samples > 1 && gap_ns < 2 * (uint64_t)TICK_NS)
		adjust_period(counter, counter->last_period, gap_ns);
	counter->sampled_ns = time_ns;
}

void counter_count(struct model_counter *counter, uint64_t events, uint64_t until_ns)
{
	uint64_t from_ns = counter->now_ns;
	double spacing_ns = (double)(until_ns - from_ns) / (double)events;
	for (uint64_t done = 0; done < events;) {
		/* Goes on to the next overflow, or to the last event before the next tick. */
		while (from_ns + (uint64_t)(spacing_ns * (double)(done + 1)) > counter->tick_ns)
			tick(counter);
		uint64_t step = events - done;
		if (counter->tick_ns < until_ns) {
			uint64_t by_tick =
				(uint64_t)((double)(counter->tick_ns - from_ns) / spacing_ns);
			step = MAX(by_tick, done + 1) - done;
		}
		if (counter->is_throttled) {
			done += step;
			continue;
		}
		step = MIN(step, counter->left);
		done += step;
		counter->counted_in_tick += step;
		counter->left -= step;
		if (!counter->left)
			overflow(counter, from_ns + (uint64_t)(spacing_ns * (double)done));
	}
	counter->events += events;
	counter->now_ns = until_ns;
}

struct model_counter counter_run(const struct model *model, const struct perf_event_attr *attr,
				 uint64_t events_hz, uint64_t duration_ns)
{
	struct model_counter counter = counter_start(model, attr, 0);
	uint64_t seed = 1, at_once = 1 + events_hz / MOST_DRAWS_HZ;
	double mean_gap_ns = (double)at_once * NS_PER_SECOND / (double)events_hz;
	for (double time_ns = 0; time_ns < (double)duration_ns;) {
		time_ns -= mean_gap_ns * log(1 - ldexp((double)(check_random(&seed) >> 11), -53));
		counter_count(&counter, at_once, (uint64_t)time_ns);
	}
	return counter;
}
