#include "cli/top/job.h"

#include <sys/eventfd.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/thread.h"

enum {
	SETTLE_MS = 300
};

void job_ring(int bell)
{
	eventfd_write(bell, 1);
}

static void *work(void *argument)
{
	struct job *job = argument;
	job->error = job->run(job->context);
	job->has_ended = true;
	job_ring(job->bell);
	return NULL;
}

struct error *job_start(struct job *job, int bell, struct error *(*run)(void *context),
			void *context)
{
	*job = (struct job){ run, context, bell, .started_ns = clock_monotonic_ns() };
	int code = thread_start(&job->thread, work, job);
	job->is_busy = !code;
	return code ? error_errno(code, "cannot start a thread") : NULL;
}

struct error *job_wait(struct job *job)
{
	if (TAKE_OR(job->is_busy, false))
		pthread_join(job->thread, NULL);
	return TAKE(job->error);
}

struct error *job_collect(struct job *job, bool *was_collected)
{
	*was_collected = job->is_busy && job->has_ended;
	return *was_collected ? job_wait(job) : NULL;
}

bool job_settle(struct job *job)
{
	for (int ms = 0; job->is_busy && !job->has_ended; ms++) {
		if (ms == SETTLE_MS)
			return false;
		usleep(NS_PER_MS / 1000);
	}
	error_free(job_wait(job));
	return true;
}
