/* Builds plans on a model, and keeps the last one and its notes for a test to look at. */
#pragma once

#include "collector/source/kinds/kinds.h"
#include "tests/unit/support/check.h"
#include "tests/unit/support/kernel_model.h"

extern struct plan plan;

/* Also checks what every plan promises, and that the kernel takes each event on its CPUs. */
MUST_CHECK struct error *plans_build(struct plan_request request);
#define BUILD(...) plans_build((struct plan_request){ __VA_ARGS__ })
#define EVENTS(...)                                                                                \
	.events = (const char *[]){ __VA_ARGS__ },                                                 \
	.event_count = sizeof((const char *[]){ __VA_ARGS__ }) / sizeof(char *)

/* The one event of the plan with this type and config. */
const struct event *planned(uint32_t type, uint64_t config);
/* Whether a note contains the text. */
bool noted(const char *text);
/* A cmocka group teardown. */
int plans_clear(void **state);
