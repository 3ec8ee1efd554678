/* The one place that calls perf_event_open, so that tests can put a model of a kernel there. */
#pragma once

#include <linux/perf_event.h>
#include <sys/types.h>

#include "base/error.h"

/* A close-on-exec descriptor, or a negative errno. */
int kernel_open_event(const struct perf_event_attr *attr, pid_t pid, int cpu, int group_fd);

/* Names the obstacle behind a refused open, and the least change that removes it. */
MAKES_ERROR struct error *kernel_explain_refusal(const struct perf_event_attr *attr, pid_t pid,
						 int code);
