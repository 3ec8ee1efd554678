/* What a recording samples. */
#pragma once

#include "base/id_set.h"
#include "collector/process/inspector.h"

enum target_kind {
	TARGET_COMMAND,	  /* the launched program and its descendants */
	TARGET_PROCESSES, /* running ones and their descendants */
	TARGET_THREADS,	  /* running ones, and nothing that they start */
	TARGET_USER,	  /* the processes of one user, as they come and go */
	TARGET_CPUS,	  /* whatever runs on them, but for the recorder */
};

struct sampled_target {
	enum target_kind kind;
	pid_list ids; /* of processes or threads. Any thread's id can stand for its process. */
	uid_t user;
	struct id_set cpus;  /* empty for all */
	const char *cgroups; /* with commas, as typed: of the CPUs' work, only theirs; or NULL */
	char *phrase;	     /* for a sentence: "process 12", "CPUs 0-3" */
};

static inline void target_clear(struct sampled_target *target)
{
	vec_free(&target->ids);
	free(TAKE(target->phrase));
}
