#include "analyzer/names/loops/motion.h"

#include "base/arch/cache_line.h"
#include "base/number.h"

enum {
	SHORT_RUN_BYTES = 4 * CACHE_LINE_BYTES, /* too short for a prefetcher to get going */
	MOST_UNROLLED = 128,
};

/* An address on the first lap of each loop within the scope, and the bytes that those cover. */
struct reach {
	const struct formula *start;
	int64_t below, bytes;
	bool is_open; /* how far is not known */
};

static struct reach reach_in(struct reading *reading, const struct x86_loop *scope,
			     const struct reading_step *step, const struct formula *address)
{
	struct reach reach = { address, 0, step->code->memory.width, step->code->repeated };
	const struct x86_loop *loop = reading_loop_of(reading, step->block);
	for (; loop && loop != scope && loop->header; loop = loop->parent) {
		struct pace pace = pace_of(reading, loop, reach.start);
		if (!pace_is_regular(pace))
			continue;
		struct loop_length length = pace_loop_length(reading, loop);
		int64_t run = MIN(llabs(pace.step) * MAX(length.laps - 1, 0), INT32_MAX);
		reach.is_open |= !length.is_exact || pace.kind != PACE_CONSTANT;
		reach.bytes += run;
		reach.below += pace.step < 0 ? run : 0;
		reach.start = pace_first_value(reading, loop, reach.start);
	}
	return reach;
}

static void choose_scope(struct reading *reading, const struct reading_step *access,
			 struct motion *motion)
{
	const struct x86_loop *loop = reading_loop_of(reading, access->block);
	for (; loop && loop->header; loop = loop->parent) {
		struct pace pace = pace_of(reading, loop, access->address);
		motion->moving_loops += pace_is_regular(pace);
		motion->is_repeated |= !motion->scope && pace.kind == PACE_STILL;
		if (motion->scope || pace.kind == PACE_STILL)
			continue;
		struct loop_length length = pace_loop_length(reading, loop);
		if (pace.kind == PACE_CONSTANT && length.is_exact && loop->parent &&
		    length.laps * llabs(pace.step) <= SHORT_RUN_BYTES)
			continue;
		motion->scope = loop;
		motion->pace = pace;
		motion->length = length;
		motion->is_retraced =
			loop->parent &&
			pace_of(reading, loop->parent, access->address).kind == PACE_STILL;
	}
	if (!motion->scope)
		motion->pace = pace_of(reading, NULL, access->address);
}

static bool is_small(struct pace pace)
{
	return (pace.kind == PACE_CONSTANT || pace.kind == PACE_UNEVEN) &&
	       llabs(pace.step) < CACHE_LINE_BYTES;
}

static bool is_large(struct pace pace)
{
	return pace_is_regular(pace) && !is_small(pace);
}

static void find_reuser(struct reading *reading, const struct reading_step *access,
			struct motion *motion)
{
	const struct x86_loop *loop = motion->scope->parent;
	int64_t passes = 1;
	for (; loop && loop->header && is_large(pace_of(reading, loop, access->address));
	     loop = loop->parent)
		passes = MIN(passes * pace_loop_length(reading, loop).laps, INT32_MAX);
	motion->passes = 1;
	if (!loop || !loop->header || !is_small(pace_of(reading, loop, access->address)))
		return;
	motion->reuser = loop;
	motion->passes = passes;
	SCOPE_FOREACH(step, reading, motion->scope)
		motion->is_crosswise |= step->address &&
					is_small(pace_of(reading, motion->scope, step->address)) &&
					is_large(pace_of(reading, loop, step->address));
}

/*
 * Compilers may keep several pointers into one array, so those are compared where they start. Outer
 * loops may each have such pointers too, which stay as far apart while they move alike.
 */
static void rewind_both(struct reading *reading, const struct x86_loop *loop,
			const struct formula **a, const struct formula **b)
{
	for (;;) {
		*a = pace_first_value(reading, loop, *a);
		*b = pace_first_value(reading, loop, *b);
		loop = loop->parent;
		if (!loop || !loop->header || formula_is_beside(*a, *b))
			return;
		struct pace first = pace_of(reading, loop, *a), second = pace_of(reading, loop, *b);
		if (first.kind > PACE_CONSTANT || first.kind != second.kind ||
		    first.step != second.step)
			return;
	}
}

static bool is_near(struct reading *reading, const struct motion *motion, const struct formula *own,
		    const struct formula *other, int64_t window, int64_t *distance)
{
	struct pace pace = pace_of(reading, motion->scope, other);
	if (pace.kind != motion->pace.kind || pace.step != motion->pace.step)
		return false;
	if (motion->scope && pace.kind == PACE_CONSTANT)
		rewind_both(reading, motion->scope, &own, &other);
	return formula_evaluate_distance(own, other, distance) && *distance > -window &&
	       *distance < window;
}

static void find_neighbours(struct reading *reading, const struct reading_step *access,
			    int64_t window, struct motion *motion)
{
	const struct formula *own = reach_in(reading, motion->scope, access, access->address).start;
	int64_t distance;
	SCOPE_FOREACH(step, reading, motion->scope) {
		for (int i = 0; i < PASSED_ARGUMENTS && step->passed[i]; i++)
			motion->has_more_neighbours |=
				is_near(reading, motion, own, step->passed[i], window, &distance);
		if (!step->address || step->code->prefetches)
			continue;
		struct reach reach = reach_in(reading, motion->scope, step, step->address);
		if (!is_near(reading, motion, own, reach.start, window, &distance))
			continue;
		motion->has_more_neighbours |=
			reach.is_open || motion->neighbour_count == MOST_NEIGHBOURS;
		if (motion->neighbour_count < MOST_NEIGHBOURS)
			motion->neighbours[motion->neighbour_count++] =
				(struct neighbour){ distance - reach.below, reach.bytes };
	}
}

/* There are n copies if another access lies 1/n of the step away. */
static int count_copies(struct reading *reading, const struct x86_loop *loop,
			const struct formula *address)
{
	const struct formula *step = pace_step(reading, loop, address);
	int64_t copies = 1;
	SCOPE_FOREACH(other, reading, loop) {
		if (!other->address || pace_step(reading, loop, other->address) != step)
			continue;
		const struct formula *from = address, *to = other->address;
		rewind_both(reading, loop, &from, &to);
		const struct formula *apart = formula_add(&reading->algebra, to, -1, from);
		for (int64_t times = -MOST_UNROLLED; times <= MOST_UNROLLED; times++)
			if (!formula_is_constant(apart) &&
			    wrapping_add(step->terms[0].factor, times, apart->terms[0].factor) ==
				    0 &&
			    formula_is_constant(formula_add(&reading->algebra, step, times, apart)))
				copies = MAX(copies, llabs(times));
	}
	return (int)copies;
}

void motion_find(struct reading *reading, const struct reading_step *access, int64_t element_bytes,
		 struct motion *motion)
{
	*motion = (struct motion){ .is_string = access->code->repeated };
	choose_scope(reading, access, motion);
	if (motion->pace.kind == PACE_STILL)
		return;
	if (motion->pace.kind == PACE_IRREGULAR)
		motion->chain = chain_of(reading, motion->scope, access);
	if (motion->pace.kind == PACE_REGISTER && motion->scope)
		motion->copies = count_copies(reading, motion->scope, access->address);
	bool jumps = motion->pace.kind == PACE_IRREGULAR && !motion->chain;
	if (motion->scope && (jumps || is_large(motion->pace)))
		find_reuser(reading, access, motion);
	const struct symbol *base = formula_sole_symbol(access->address);
	motion->is_passed = !motion->scope && base && base->kind == SYMBOL_GIVEN;
	int64_t step = motion->pace.kind == PACE_CONSTANT ? llabs(motion->pace.step) : 0;
	find_neighbours(reading, access, MAX(MAX(step, element_bytes), 1), motion);
}

static bool starts_at(const struct motion *motion, int64_t distance, int64_t step)
{
	for (size_t i = 0; i < motion->neighbour_count; i++)
		if ((motion->neighbours[i].distance - distance) % step == 0)
			return true;
	return false;
}

/* Whether the access has a copy at each multiple of this distance. */
static bool repeats_every(const struct motion *motion, int64_t bytes, int64_t step)
{
	for (int64_t distance = bytes; distance < step; distance += bytes)
		if (!starts_at(motion, distance, step))
			return false;
	return true;
}

static int by_distance(const void *left, const void *right)
{
	const struct neighbour *a = left, *b = right;
	return COMPARE(a->distance, b->distance);
}

int64_t motion_used_bytes(const struct motion *motion, int64_t stride)
{
	struct neighbour folded[MOST_NEIGHBOURS];
	size_t count = motion->neighbour_count;
	for (size_t i = 0; i < count; i++)
		folded[i] = (struct neighbour){ modulo(motion->neighbours[i].distance, stride),
						motion->neighbours[i].bytes };
	qsort(folded, count, sizeof(*folded), by_distance);
	int64_t used = 0, end = 0;
	for (size_t i = 0; i < count; i++) {
		int64_t from = MAX(end, folded[i].distance);
		end = MAX(end, folded[i].distance + folded[i].bytes);
		used += end - from;
	}
	return MIN(used, stride);
}

struct source_stride motion_stride(const struct motion *motion, int64_t element_bytes)
{
	int64_t step = llabs(motion->pace.step);
	int64_t unit = element_bytes && step % element_bytes == 0 ? element_bytes : 1;
	int64_t copies = MIN((int64_t)motion->neighbour_count, MOST_UNROLLED);
	while (copies > 1 &&
	       (step % (copies * unit) || !repeats_every(motion, step / copies, step)))
		copies--;
	copies = MAX(copies, 1);
	struct source_stride stride = { step / copies, motion_used_bytes(motion, step / copies),
					copies };
	/* A vector takes several elements at once. */
	if (stride.used_bytes == stride.bytes && unit == element_bytes)
		return (struct source_stride){ unit, unit, step / unit };
	return stride;
}
