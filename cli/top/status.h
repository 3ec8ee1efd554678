/* What `top` says around a screen: how fresh it is, what is being waited for, and what to press. */
#pragma once

#include "cli/top/browser.h"

/* Draws that and the screen. */
void status_draw(const struct browser *browser);
