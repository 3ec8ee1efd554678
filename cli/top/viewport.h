/* The part of a screen's answer that is visible, and the cursor in it. */
#pragma once

#include "cli/top/screen.h"

/* After a change of size or arrangement. */
MUST_CHECK struct error *viewport_paint(struct screen *screen, struct terminal look, size_t height);
/* Takes a newer answer, and paints it. A cursor that was moved stays with its row. */
MUST_CHECK struct error *viewport_show(struct screen *screen, struct answer *answer);

/* By so many rows, or by lines where no row is near. */
void viewport_move(struct screen *screen, ptrdiff_t steps);
void viewport_go_to_start(struct screen *screen);
/* By the next or the previous column that is shown; past the last, in the report's own order. */
void viewport_sort(struct screen *screen, int step);
/* In the report's own order, this sorts by the first column that is shown. */
void viewport_reverse(struct screen *screen);
/* The column that the rows are sorted by, or NULL. */
const struct column *viewport_sorted_by(const struct screen *screen);
