#include "analyzer/names/loops/course.h"

#include <complex.h>
#include <math.h>
#include <pthread.h>

#include "base/number.h"

enum {
	FEWEST_STEPS = 24,
	MOST_STEPS = 1024,
	STEPS_PER_LATE_SAMPLE = 16, /* on a very busy machine */
	/* For finding a stride. */
	SHORTEST_STRIDE = 16,
	FEWEST_ROWS = 16,
	FIRST_GLANCE_STEPS = 24,
	SECOND_GLANCE_STEPS = 128,
	MOST_CANDIDATES = 100000,
	CIRCLE_POINTS = 2048, /* a power of two */
};

/* Chance passes this once in e^20 tries. It is the steps times their coherence squared. */
static const double LEAST_STRIDE_EVIDENCE = 20;

static const double STRICT_ORDER = 0.7;
static const double LEAST_DRIFT_COHERENCE = 0.4;
/* Less can come from where the misses fall, since a timer sees little else. */
static const double CLEAR_COHERENCE = 0.8;

struct timed_step {
	int64_t bytes, gap_ns;
};

typedef VEC(struct timed_step) timed_step_list;

static int by_time(const void *left, const void *right)
{
	const struct footprint *a = left, *b = right;
	return COMPARE(a->task_id, b->task_id) ?: COMPARE(a->stream, b->stream) ?: COMPARE(a->time_ns, b->time_ns);
}

static int by_gap(const void *left, const void *right)
{
	return COMPARE(((const struct timed_step *)left)->gap_ns,
		       ((const struct timed_step *)right)->gap_ns);
}

static int by_length(const void *left, const void *right)
{
	return COMPARE(llabs(((const struct timed_step *)left)->bytes),
		       llabs(((const struct timed_step *)right)->bytes));
}

static struct error *list_steps(const footprint_list *footprints, timed_step_list *steps,
				uint64_t *span)
{
	uint64_t least = 0, greatest = 0;
	VEC_FOREACH(each, footprints) {
		const struct footprint *last = each > footprints->items ? each - 1 : NULL;
		if (!last || last->task_id != each->task_id || last->space_id != each->space_id ||
		    last->stream != each->stream)
			least = greatest = each->address;
		else if (last->run == each->run && each->time_ns > last->time_ns)
			TRY_ALLOC(vec_push(steps, (struct timed_step){
							  (int64_t)(each->address - last->address),
							  each->time_ns - last->time_ns }));
		least = MIN(least, each->address);
		greatest = MAX(greatest, each->address);
		*span = MAX(*span, greatest - least);
	}
	return NULL;
}

/* The search for a stride needs millions of sines, but none exactly. */
static float complex circle[CIRCLE_POINTS];

static void draw_circle(void)
{
	for (int i = 0; i < CIRCLE_POINTS; i++)
		circle[i] = cexpf(2 * (float)M_PI * I * (float)i / CIRCLE_POINTS);
}

/* Each step as an angle: the mean of those points on a circle. */
static double complex mean_phase(const struct course *course, double period, size_t most)
{
	size_t count = MIN(course->steps.count, most);
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_once(&once, draw_circle);
	/* As a fraction of 2^64, so that whole turns overflow and are dropped. */
	uint64_t turns_per_byte = period > 1 ? (uint64_t)(0x1p64 / period) : 0;
	const uint64_t point = UINT64_MAX / CIRCLE_POINTS + 1;
	float complex sum = 0;
	for (size_t i = 0; i < count; i++)
		sum += circle[((uint64_t)course->steps.items[i] * turns_per_byte + point / 2) /
			      point];
	return (double complex)sum / (double)MAX(count, 1);
}

bool course_drifts(const struct course *course, int64_t stride)
{
	size_t ways[2] = { 0 };
	VEC_FOREACH(step, &course->steps)
		if (*step % stride)
			ways[modulo(*step, stride) > stride / 2]++;
	double complex phase = mean_phase(course, (double)stride, MOST_STEPS);
	return cabs(phase) >= LEAST_DRIFT_COHERENCE &&
	       (creal(phase) < 0 || 10 * MIN(ways[0], ways[1]) < course->steps.count);
}

/* Each test asks for a clear effect, and for three standard errors. */
static void find_order(struct course *course)
{
	double count = (double)course->steps.count, lead = 0;
	VEC_FOREACH(step, &course->steps)
		lead += COMPARE(*step, 0) / count;
	double bar = fmax(0.3, 3 / sqrt(count));
	course->direction = fabs(lead) < bar ? 0 : lead > 0 ? 1 : -1;
	/* Steps between unrelated addresses go up as often as down, and are mostly short. */
	double complex phase = mean_phase(course, (double)course->span + 1, MOST_STEPS);
	bool goes_round = creal(phase) < -bar || fabs(cimag(phase)) > bar;
	course->is_ordered = course->direction || goes_round;
	course->is_strict =
		fabs(lead) >= STRICT_ORDER || (goes_round && cabs(phase) >= STRICT_ORDER);
}

struct error *course_find(footprint_list *footprints, struct course *course)
{
	vec_sort(footprints, by_time);
	AUTO_VEC timed_step_list steps = { 0 };
	TRY(list_steps(footprints, &steps, &course->span));
	if (steps.count < FEWEST_STEPS)
		return NULL;
	/* Over a long gap the loop may have ended and begun again, which would hide its order. */
	vec_sort(&steps, by_gap);
	int64_t short_gap_ns = steps.items[steps.count / 4].gap_ns;
	while (steps.count > 2 * FEWEST_STEPS &&
	       (double)steps.items[steps.count - 1].gap_ns > 1.5 * (double)short_gap_ns)
		steps.count--;
	for (size_t i = 0; i < steps.count; i += steps.count / MOST_STEPS + 1)
		TRY_ALLOC(vec_push(&course->steps, steps.items[i].bytes));
	course->is_known = true;
	size_t median = steps.count / 2;
	course->typical_gap_ns = (double)steps.items[median].gap_ns;
	/* Not the very shortest gap: a sample that came late is followed at once by the next. */
	int64_t direct_gap_ns = steps.items[steps.count / STEPS_PER_LATE_SAMPLE].gap_ns;
	course->is_dense = course->typical_gap_ns <= 2.5 * (double)direct_gap_ns;
	vec_sort(&steps, by_length);
	course->typical_step = (double)llabs(steps.items[median].bytes);
	find_order(course);
	return NULL;
}

void course_clear(struct course *course)
{
	vec_free(&course->steps);
}

/* A steady scan has steps of one length, and those are alike after division by anything large. */
static bool has_varied_rows(const struct course *course, double stride)
{
	double rows[FEWEST_ROWS] = { 0 };
	size_t count = 0;
	for (size_t i = 0; i < MIN(course->steps.count, 4 * FEWEST_ROWS) && count < FEWEST_ROWS;
	     i++) {
		size_t at = 0;
		rows[count] = round((double)course->steps.items[i] / stride);
		while (rows[at] != rows[count])
			at++;
		count += at == count;
	}
	return count == FEWEST_ROWS;
}

struct candidate {
	int64_t stride;
	double coherence;
};

static void try_stride(const struct course *course, int64_t stride, size_t steps,
		       struct candidate *best)
{
	if (cabs(mean_phase(course, (double)stride, FIRST_GLANCE_STEPS)) < 0.35)
		return;
	double coherence = cabs(mean_phase(course, (double)stride, steps));
	if (coherence > best->coherence && has_varied_rows(course, (double)stride))
		*best = (struct candidate){ stride, coherence };
}

/* How far a guess may be from the stride, and still keep the longest steps in phase. */
static int64_t tolerance(const struct course *course, int64_t stride, int64_t unit)
{
	double rows = (double)course->span / (double)stride;
	return unit * llround(fmax((double)stride / rows / 4 / (double)unit, 1));
}

int64_t course_stride(const struct course *course, int64_t unit)
{
	struct candidate best = { 0 };
	int64_t stride = MAX((SHORTEST_STRIDE + unit - 1) / unit, 2) * unit;
	for (int i = 0; i < MOST_CANDIDATES && (uint64_t)stride <= course->span / FEWEST_ROWS;
	     i++) {
		try_stride(course, stride, SECOND_GLANCE_STEPS, &best);
		stride += tolerance(course, stride, unit);
	}
	if (!best.stride)
		return 0;
	/* The stride's divisors show nearly as well as it does. */
	for (int64_t times = FEWEST_ROWS; times > 1; times--) {
		struct candidate longer = { .coherence = 0.9 * best.coherence };
		try_stride(course, times * best.stride, SECOND_GLANCE_STEPS, &longer);
		if (longer.stride) {
			best = longer;
			times = FEWEST_ROWS + 1;
		}
	}
	int64_t slack = tolerance(course, best.stride, unit);
	best.coherence = cabs(mean_phase(course, (double)best.stride, MOST_STEPS));
	for (; slack >= unit; slack = slack / unit / 2 * unit)
		for (int64_t middle = best.stride, side = -1; side <= 1; side += 2)
			if (middle + side * slack > unit)
				try_stride(course, middle + side * slack, MOST_STEPS, &best);
	double evidence = (double)course->steps.count * best.coherence * best.coherence;
	bool is_clear = best.coherence >= CLEAR_COHERENCE || course_drifts(course, best.stride);
	return evidence >= LEAST_STRIDE_EVIDENCE && is_clear ? best.stride : 0;
}

int64_t course_unexpected_stride(const struct course *course, int64_t unit)
{
	int64_t stride = course_stride(course, unit);
	size_t moves = 0;
	VEC_FOREACH(step, &course->steps)
		moves += stride && *step % stride;
	return 2 * moves > course->steps.count && course_drifts(course, stride) ? stride : 0;
}
