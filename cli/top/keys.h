/* What each key of `top` does. */
#pragma once

#include "cli/top/browser.h"
#include "cli/top/display.h"

MUST_CHECK struct error *keys_press(struct browser *browser, int key);
/* For --help. */
void keys_explain(FILE *out);
