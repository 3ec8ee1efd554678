/* Recognises an event that somebody else chose: in a perf.data file, or with -e. */
#pragma once

#include "collector/source/cpu.h"
#include "collector/source/event.h"

/*
 * Sets source, role, op, weight_kind and the IBS quirks from the event's attr and name.
 * `pmu` is the name of the PMU that has attr.type, or NULL. Call it again when more is known.
 */
void classify_event(struct event *event, const char *pmu, const struct cpu_identity *cpu);

/* The same for an event whose source and op are set already. */
void classify_weight(struct event *event, const struct cpu_identity *cpu);
