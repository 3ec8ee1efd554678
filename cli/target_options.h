/* The options that say what to sample. They mean what they do in perf. */
#pragma once

#include "cli/command.h"
#include "collector/session/session.h"

/* clang-format off */
#define OPTIONS_TARGET                                                                             \
	{ "pid", 'p', "PID,...", "attach to running processes and their children" },               \
	{ "tid", 't', "TID,...", "attach to these threads alone" },                                \
	{ "uid", 'u', "USER", "attach to all the processes of a user" },                           \
	{ "all-cpus", 'a', NULL, "sample the whole machine" },                                     \
	{ "cpu", 'C', "CPUS,...", "sample whatever runs on these CPUs, such as 0-3,8" },           \
	{ "cgroup", 'G', "NAME,...", "sample a cgroup: its path, systemd unit or container id" },  \
	{ "kernel", 0, NULL, "sample kernel mode too" }
/* clang-format on */

/* Reads the target, the command, and --kernel. Needs `notes`. A failure is a usage error. */
MUST_CHECK struct error *target_from_options(const struct arguments *arguments,
					     struct session_options *options);
