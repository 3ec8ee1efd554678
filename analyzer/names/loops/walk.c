#include "analyzer/names/loops/walk.h"

#include <math.h>

#include "analyzer/names/loops/course.h"
#include "base/arch/cache_line.h"
#include "base/number.h"

enum {
	FEWEST_SAMPLES = 6,	     /* for a divisor of their offsets to be no accident */
	CACHED_ROW_BYTES = 16 << 10, /* any core keeps so much */
	SMALL_BYTES = 256 << 10,     /* a scan of less is too quick to show any order */
	TILED_LOOPS = 4,	     /* two dimensions, each cut into blocks */
};

/* A scan that does some work is no faster. Beyond this, it would not come round between samples. */
static const double SCAN_BYTES_PER_NS = 8;
/* Two random places in a range are, by the median, 1 / 3.4 of it apart. */
static const double RANGE_PER_STEP = 3.4;
static const double MOST_SAMPLES = 0.9;

struct evidence {
	const struct walk *walk;
	footprint_list footprints;
	struct course course;
	struct course joint; /* of a major walk: the same, with its instructions taken as one */
	double span;	     /* of the offsets within a block */
	bool is_small;	     /* by its cache lines, however far apart they lie */
};

static void evidence_clear(struct evidence *evidence)
{
	vec_free(&evidence->footprints);
	course_clear(&evidence->course);
	course_clear(&evidence->joint);
}

static const char *regular_pattern(struct source_stride stride)
{
	return stride.bytes < CACHE_LINE_BYTES || 2 * stride.used_bytes > stride.bytes
		       ? "sequential"
		       : "stride";
}

/* Where the code does not say, a loop is taken to cross the whole array unless it looks blocked. */
static int64_t count_laps(const struct evidence *evidence, const struct walk_traits *traits)
{
	const struct motion *motion = evidence->walk->motion;
	double stride = (double)traits->stride.bytes;
	int64_t across = (int64_t)fmin(evidence->span / stride + 1, INT32_MAX);
	if (motion->length.laps)
		return MIN(motion->length.laps * traits->stride.in_lap,
			   motion->length.is_exact ? INT64_MAX : across);
	bool is_local = (traits->direction || traits->is_scattered) &&
			!course_drifts(&evidence->course, traits->stride.bytes);
	return motion->moving_loops >= TILED_LOOPS || is_local ? 0 : across;
}

static int64_t sampled_stride(const struct evidence *evidence, const struct walk_traits *traits)
{
	int64_t unit = traits->spacing;
	if (!unit || unit > INT32_MAX)
		return 0;
	int64_t found = evidence->course.is_known ? course_stride(&evidence->course, unit) : 0;
	return found
		       ?: unit / MAX(evidence->walk->motion->copies, 1) >= CACHE_LINE_BYTES ? unit
											    : 0;
}

static void describe_regular(const struct evidence *evidence, struct walk_traits *traits)
{
	struct motion motion = *evidence->walk->motion;
	bool is_uneven = motion.pace.kind == PACE_UNEVEN;
	if (motion.pace.kind == PACE_REGISTER) {
		int64_t lap_bytes = MIN(sampled_stride(evidence, traits), INT32_MAX);
		motion.copies = motion.copies && lap_bytes % motion.copies == 0 ? motion.copies : 1;
		motion.pace.step = lap_bytes / motion.copies;
		if (motion.pace.step < MAX(evidence->walk->busiest->width, 1)) {
			traits->pattern = traits->direction ? "sequential" : NULL;
			traits->lap_bytes = traits->direction ? evidence->walk->busiest->width : 0;
			return;
		}
	}
	int64_t element_bytes = visit_element_bytes(evidence->walk->busiest);
	traits->stride = motion_stride(&motion, element_bytes);
	traits->stride.in_lap *= MAX(motion.copies, 1);
	traits->pattern = regular_pattern(traits->stride);
	traits->laps = count_laps(evidence, traits);
	traits->laps_to_reuse = motion.passes  ? MIN(traits->laps, INT32_MAX) * motion.passes
				: traits->laps ? traits->working_set.bytes / CACHE_LINE_BYTES
					       : 0;
	if (motion.length.is_exact && !motion.length.searches && !is_uneven)
		working_set_cover(&traits->working_set, traits->laps, traits->stride.bytes);
	/* A timer can fall into step with a scan, and then sees some places too often. */
	if (traits->working_set.bytes)
		traits->working_set.high =
			MAX(traits->working_set.high, (int64_t)fmin(evidence->span, 0x1p62));
	if (evidence->walk->motion->pace.step)
		traits->direction = motion.pace.step < 0 ? -1 : 1;
	traits->lap_bytes =
		traits->stride.in_lap *
		MIN(traits->stride.bytes, MAX(traits->stride.used_bytes, CACHE_LINE_BYTES));
	if (is_uneven && traits->stride.bytes < CACHE_LINE_BYTES)
		traits->stride = (struct source_stride){ 0 };
	traits->is_repeated |=
		motion.is_retraced && traits->laps &&
		(double)traits->laps * (double)MIN(traits->stride.bytes, CACHE_LINE_BYTES) <=
			CACHED_ROW_BYTES;
	if (motion.has_more_neighbours)
		traits->stride.used_bytes = 0;
}

/* As when a caller walks down a column through an accessor, or each row is a block of its own. */
static bool take_hidden_stride(const struct evidence *evidence, struct walk_traits *traits)
{
	const struct motion *motion = evidence->walk->motion;
	if (!evidence->walk->is_major || !evidence->course.is_known || !traits->spacing ||
	    traits->spacing > INT32_MAX)
		return false;
	/* In rows[i][j], the code shows that an outer loop comes back for the next column. */
	bool is_expected = motion && motion->reuser;
	if (!is_expected && evidence->course.is_ordered)
		return false;
	__auto_type find = is_expected ? course_stride : course_unexpected_stride;
	int64_t stride = find(&evidence->course, traits->spacing);
	if (stride < CACHE_LINE_BYTES)
		return false;
	/* In an unrolled loop, each instruction has only every few rows. */
	int64_t finer = find(&evidence->joint, traits->spacing);
	if (finer && stride % finer == 0)
		stride = finer;
	traits->stride = (struct source_stride){ stride, evidence->walk->busiest->width, 1 };
	traits->laps = (int64_t)evidence->course.span / stride + 1;
	if (is_expected) {
		int64_t copies = (int64_t)evidence->walk->visits.count;
		traits->stride.used_bytes =
			motion->has_more_neighbours ? 0 : motion_used_bytes(motion, stride);
		traits->laps = MIN(traits->laps, motion->length.laps * copies ?: INT64_MAX);
		traits->lap_bytes = copies * MIN(stride, CACHE_LINE_BYTES);
	}
	traits->laps_to_reuse = traits->laps;
	return true;
}

static const char *pattern_by_samples(const struct evidence *evidence, struct walk_traits *traits)
{
	const struct motion *motion = evidence->walk->motion;
	const struct course *course = &evidence->course;
	bool is_computed = motion && motion->pace.kind == PACE_IRREGULAR && !motion->is_passed;
	bool is_still = motion && motion->pace.kind == PACE_STILL;
	if (course->is_known ? !course->typical_step &&
				       traits->working_set.line_bytes <= 64 * CACHE_LINE_BYTES
			     : is_still)
		return "fixed";
	/* An address that is loaded anew may always be the same, and a few samples cannot tell. */
	int64_t line_bytes = traits->working_set.line_bytes;
	if (motion && motion->chain)
		return !course->is_known && line_bytes && line_bytes <= 4 * CACHE_LINE_BYTES
			       ? NULL
			       : "chase";
	if (!(motion && motion->is_string) && take_hidden_stride(evidence, traits))
		return regular_pattern(traits->stride);
	if (course->is_ordered && !is_computed && traits->spacing >= 2 * CACHE_LINE_BYTES) {
		traits->stride.bytes = traits->spacing;
		return "stride";
	}
	if (course->is_ordered && motion && motion->scope)
		traits->lap_bytes = evidence->walk->busiest->width;
	if (course->is_ordered || (motion && motion->is_string))
		return "sequential";
	/* Between samples that are far apart, a scan may have come round any number of times. */
	bool shows_disorder = course->is_dense || evidence->is_small;
	/* Without the code, addresses cannot tell a chase from independent accesses. */
	return motion && (traits->is_scattered ||
			  (is_computed && motion->scope && course->is_known && shows_disorder))
		       ? "random"
		       : NULL;
}

/* By how much nearly all accesses miss a multiple of their width. */
static int64_t common_misalignment(const struct evidence *evidence)
{
	uint64_t width = (uint64_t)evidence->walk->busiest->width;
	size_t counts[CACHE_LINE_BYTES] = { 0 };
	if (!width || width > CACHE_LINE_BYTES)
		return 0;
	VEC_FOREACH(each, &evidence->footprints)
		if ((double)++counts[each->address % width] >=
		    MOST_SAMPLES * (double)evidence->footprints.count)
			return (int64_t)(each->address % width);
	return 0;
}

static struct error *gather(struct evidence *evidence, struct walk_traits *traits)
{
	const struct motion *motion = evidence->walk->motion;
	uint64_t spacing = 0;
	VEC_FOREACH(each, &evidence->walk->visits) {
		const struct data_visit *visit = *each;
		VEC_FOREACH(footprint, &visit->footprints)
			TRY_ALLOC(vec_push(&evidence->footprints, *footprint));
		spacing = gcd(spacing, visit->offsets.stride);
		evidence->span = fmax(evidence->span,
				      (double)visit->offsets.max - (double)visit->offsets.min);
	}
	if (evidence->walk->busiest->footprints.count >= FEWEST_SAMPLES && spacing <= INT64_MAX)
		traits->spacing = (int64_t)spacing;
	/* The fields of one element go the same way, which their samples show better together. */
	bool is_one_element = motion && motion->is_passed;
	if (!is_one_element)
		TRY(course_find(&evidence->footprints, &evidence->course));
	if (!is_one_element && !evidence->walk->is_major)
		return NULL;
	VEC_FOREACH(footprint, &evidence->footprints)
		footprint->stream = 0;
	return course_find(&evidence->footprints,
			   is_one_element ? &evidence->course : &evidence->joint);
}

struct error *walk_describe(const struct walk *walk, struct walk_traits *traits)
{
	CLEANUP(evidence_clear) struct evidence evidence = { walk };
	*traits = (struct walk_traits){ 0 };
	TRY(gather(&evidence, traits));
	const struct course *course = &evidence.course;
	struct working_set *set = &traits->working_set;
	traits->direction = course->direction;
	traits->is_repeated = walk->motion && walk->motion->is_repeated;
	traits->knows_order = course->is_known;
	/* A chain that only tends one way, as in a sliding window, is no help to a prefetcher. */
	traits->is_ordered =
		walk->motion && walk->motion->chain ? course->is_strict : course->is_ordered;
	traits->misalignment = common_misalignment(&evidence);
	*set = working_set_of(&evidence.footprints, walk->object->size);
	evidence.is_small = set->line_bytes <= SMALL_BYTES;
	if (course->is_known && !traits->is_ordered) {
		/* A program that takes its data a piece at a time needs only that piece cached. */
		double range = RANGE_PER_STEP * course->typical_step + CACHE_LINE_BYTES;
		set->line_bytes = (int64_t)fmin((double)set->line_bytes, range);
		traits->is_scattered = fmin((double)set->bytes, range) >
				       SCAN_BYTES_PER_NS * course->typical_gap_ns;
	}
	const struct motion *motion = walk->motion;
	/* A search that starts anywhere, as in a hash table, seldom gets far. */
	if (motion && pace_is_regular(motion->pace) &&
	    !(motion->length.searches && traits->is_scattered &&
	      motion->pace.kind != PACE_REGISTER && llabs(motion->pace.step) <= CACHE_LINE_BYTES))
		describe_regular(&evidence, traits);
	else
		traits->pattern = pattern_by_samples(&evidence, traits);
	return NULL;
}
