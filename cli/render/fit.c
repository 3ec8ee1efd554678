#include "cli/render/fit.h"

#include "base/number.h"

enum {
	/* Text is cut to these before a column is given up; a wide screen leaves it more. */
	READABLE_WIDTH = 28,
	YIELDING_WIDTH = 14,
	CODE_WIDTH = 56,
	LEAST_WIDTH = 6,
};

static size_t readable_width(const struct lane *lane, size_t screen)
{
	if (!lane->flexible)
		return lane->width;
	/* Unlike a name, text has no short form. */
	if (lane->column->flags & ROOMY && lane->column->kind == COLUMN_TEXT)
		return MIN(lane->width, CODE_WIDTH);
	return MIN(lane->width, lane->column->flags & YIELDS ? MAX(YIELDING_WIDTH, screen / 6)
							     : MAX(READABLE_WIDTH, screen / 4));
}

/* With text cut as suits the screen; without one, as it is. */
static size_t total_width(const struct lanes *lanes, size_t screen)
{
	size_t total = 0;
	VEC_FOREACH(lane, &lanes->list)
		total += lane->gap + (screen ? readable_width(lane, screen) : lane->width);
	return total;
}

static bool drop_most_spare(struct lanes *lanes)
{
	struct lane *items = lanes->list.items;
	size_t most = 0;
	for (size_t i = 0; i < lanes->list.count; i++)
		if (items[i].spare >= items[most].spare)
			most = i;
	if (!lanes->list.count || !items[most].spare)
		return false;
	size_t end = most + 1;
	bool attached = items[most].column->flags & ATTACHED;
	while (!attached && end < lanes->list.count && items[end].column->flags & ATTACHED)
		end++;
	vec_remove(&lanes->list, most, end - most);
	return true;
}

/* A roomy lane stays half as wide again as the others. */
static size_t plumpness(const struct lane *lane)
{
	return lane->column->flags & ROOMY ? 2 * lane->width : 3 * lane->width;
}

static struct lane *widest_flexible(const struct lanes *lanes)
{
	struct lane *widest = NULL;
	VEC_FOREACH(lane, &lanes->list)
		if (lane->flexible && lane->width > LEAST_WIDTH &&
		    (!widest || plumpness(lane) > plumpness(widest)))
			widest = lane;
	return widest;
}

void lanes_fit(struct lanes *lanes, size_t width)
{
	while (total_width(lanes, width) > width && drop_most_spare(lanes))
		;
	VEC_FOREACH(lane, &lanes->list)
		if (lane->flexible)
			lane->width = MIN(lane->width, width);
	for (struct lane *lane; total_width(lanes, 0) > width && (lane = widest_flexible(lanes));)
		lane->width--;
}
