#include "cli/render/cell.h"

#include <math.h>

#include "analyzer/query/auto_json.h"
#include "base/number.h"

enum {
	EIGHTHS = 8,
	GLYPH_BYTES = 3,
};

static bool draws_blocks(const struct terminal *terminal)
{
	return terminal->width && !terminal->ascii;
}

/* Anything above 0 is visible. */
static size_t steps_of(double part, size_t steps)
{
	return part > 0 ? (size_t)fmax(1, round(fmin(part, 1) * (double)steps)) : 0;
}

char *cell_strip(const struct terminal *terminal, const char *json, size_t width)
{
	static const char *const blocks[] = { " ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" };
	static const char *const plain[] = { " ", ".", ":", "-", "=", "+", "*", "#", "@" };
	AUTO(json_decref) json_t *series = json ? json_loads(json, 0, NULL) : NULL;
	size_t count = json_array_size(series);
	width = width ? MIN(width, count) : count;
	char *strip = calloc(width + 1, GLYPH_BYTES), *end = strip;
	for (size_t i = 0; strip && i < width; i++) {
		size_t from = i * count / width, to = (i + 1) * count / width;
		double sum = 0;
		for (size_t at = from; at < to; at++)
			sum += json_number_value(json_array_get(series, at));
		size_t height = steps_of(sum / (double)(to - from), EIGHTHS);
		end = stpcpy(end, (draws_blocks(terminal) ? blocks : plain)[height]);
	}
	while (end > strip && end[-1] == ' ')
		*--end = 0;
	return strip;
}

char *cell_bar(const struct terminal *terminal, double share, size_t width)
{
	static const char *const parts[] = { "", "▏", "▎", "▍", "▌", "▋", "▊", "▉" };
	size_t eighths = share < 0.002 ? 0 : steps_of(share, width * EIGHTHS);
	if (!draws_blocks(terminal))
		eighths = (eighths + EIGHTHS / 2) / EIGHTHS * EIGHTHS;
	char *bar = calloc(width + 1, GLYPH_BYTES), *end = bar;
	if (!bar)
		return NULL;
	for (; eighths >= EIGHTHS; eighths -= EIGHTHS)
		end = stpcpy(end, "█");
	stpcpy(end, parts[eighths]);
	return bar;
}
