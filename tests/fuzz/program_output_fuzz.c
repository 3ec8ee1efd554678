/* The input is a screen's width, and then what a program under `top` prints, which is laid out. */
#include <locale.h>

#include "cli/top/canvas.h"
#include "cli/top/program_output.h"

enum {
	NARROWEST = 20,
	HEIGHT = 24,
};

/* Only our own inks may reach the screen as control characters. */
static void check_line(const char *line)
{
	for (const unsigned char *at = (const unsigned char *)line; *at; at++)
		if (*at == *SCREEN_INK ? (unsigned)(at[1] - '0') >= INK_COUNT : *at < ' ')
			abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static bool started;
	if (!TAKE_OR(started, true))
		setlocale(LC_CTYPE, "C.UTF-8");
	if (!size)
		return 0;
	struct program_output output = { .mutex = PTHREAD_MUTEX_INITIALIZER,
					 .kept = { .items = (char *)data + 1, .count = size - 1 } };
	AUTO_DOCUMENT struct document document = { 0 };
	CLEANUP(canvas_clear) struct canvas canvas = { 0 };
	struct terminal look = { .width = NARROWEST + data[0] / 2,
				 .colour = true,
				 .ascii = data[0] % 2 };
	if (program_output_describe(&output, &document) ||
	    canvas_paint(&canvas, &document, &(struct arrangement){ 0 }, look, HEIGHT))
		abort();
	VEC_FOREACH(line, &canvas.lines)
		check_line(*line);
	return 0;
}
