#include "collector/trial/trial_run.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/number.h"
#include "base/text.h"
#include "collector/heap/environment.h"
#include "collector/session/launch.h"
#include "collector/trial/plan_segment.h"

enum {
	LAST_WORDS_BYTES = 200
};

static volatile sig_atomic_t interruption, running_pid;

/* A terminal's Ctrl-C has reached the command already. */
static void pass_signal_on(int number, siginfo_t *info, void *context)
{
	(void)context;
	interruption = interruption ?: number;
	if (running_pid && info->si_code != SI_KERNEL)
		kill(running_pid, number);
}

static void catch_signals(void)
{
	static const int numbers[] = { SIGINT, SIGTERM, SIGHUP };
	struct sigaction old,
		action = { .sa_sigaction = pass_signal_on, .sa_flags = SA_SIGINFO | SA_RESTART };
	for (size_t i = 0; i < COUNT_OF(numbers); i++)
		if (sigaction(numbers[i], NULL, &old) == 0 && old.sa_handler != SIG_IGN)
			sigaction(numbers[i], &action, NULL);
	/* If it were ignored, the kernel would discard the command's status and its CPU time. */
	signal(SIGCHLD, SIG_DFL);
}

int trial_interruption(void)
{
	return interruption;
}

struct error *trial_runner_start(struct trial_runner *runner, struct notes *notes)
{
	struct stat input = { 0 };
	fstat(STDIN_FILENO, &input);
	int *streams = runner->streams;
	streams[STDIN_FILENO] = S_ISREG(input.st_mode) ? file_duplicate(STDIN_FILENO)
						       : open("/dev/null", O_RDONLY | O_CLOEXEC);
	streams[STDOUT_FILENO] = runner->shows_output ? file_duplicate(STDERR_FILENO)
						      : open("/dev/null", O_WRONLY | O_CLOEXEC);
	streams[STDERR_FILENO] = runner->shows_output ? file_duplicate(STDERR_FILENO)
						      : memfd_create("stderr", MFD_CLOEXEC);
	if (streams[STDIN_FILENO] < 0 || streams[STDOUT_FILENO] < 0 || streams[STDERR_FILENO] < 0)
		return error_errno(errno, "cannot open the command's input and output");
	catch_signals();
	return S_ISFIFO(input.st_mode)
		       ? notes_add(notes, "a pipe cannot be read again for each run, so the command"
					  " gets no input; a file after < would be")
		       : NULL;
}

void trial_runner_clear(struct trial_runner *runner)
{
	for (size_t i = 0; i < COUNT_OF(runner->streams); i++)
		if (runner->streams[i] > 0)
			close(runner->streams[i]);
}

static struct error *rewind_streams(const struct trial_runner *runner)
{
	int errors = runner->streams[STDERR_FILENO];
	if (lseek(runner->streams[STDIN_FILENO], 0, SEEK_SET) < 0 ||
	    (!runner->shows_output && (ftruncate(errors, 0) || lseek(errors, 0, SEEK_SET) < 0)))
		return error_errno(errno, "cannot rewind the command's input and output");
	return NULL;
}

/* The last line that the command wrote to stderr; it may be empty. */
static const char *last_words(const struct trial_runner *runner, char text[LAST_WORDS_BYTES + 1])
{
	int errors = runner->streams[STDERR_FILENO];
	off_t end = runner->shows_output ? 0 : lseek(errors, 0, SEEK_END);
	ssize_t size =
		end > 0 ? pread(errors, text, LAST_WORDS_BYTES, MAX(end - LAST_WORDS_BYTES, 0)) : 0;
	while (size > 0 && text[size - 1] == '\n')
		size--;
	text[MAX(size, 0)] = '\0';
	const char *newline = strrchr(text, '\n');
	return newline ? newline + 1 : text;
}

static struct error *explain_failure(const struct trial_runner *runner, const struct trial_arm *arm,
				     int status, int fatal_signal)
{
	char text[LAST_WORDS_BYTES + 1];
	const char *words = last_words(runner, text);
	AUTO_FREE char *how = fatal_signal ? text_format("died of signal %d (%s)", fatal_signal,
							 strsignal(fatal_signal))
					   : text_format("ended with status %d instead of %d",
							 status, runner->good_status);
	AUTO_FREE char *hint =
		arm->checks && !arm->applies && !fatal_signal
			? text_format("; if that status is normal for it, give --status %d", status)
			: strdup(runner->shows_output ? ""
						      : "; --show-output shows all that it prints");
	TRY_ALLOC(how && hint);
	return error_new("%s %s in a run %s the fix, so there is no result%s%s%s%s",
			 runner->command[0], how, arm->applies ? "with" : "without",
			 *words ? " (it said: " : "", words, *words ? ")" : "", hint);
}

/* The children that we have waited for, with theirs. */
static struct run_cost cost_so_far(void)
{
	struct rusage usage;
	getrusage(RUSAGE_CHILDREN, &usage);
	return (struct run_cost){
		.wall_ns = (double)clock_monotonic_ns(),
		.cpu_ns = 1e9 * (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
			  1e3 * (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec),
		.page_faults = (double)(usage.ru_minflt + usage.ru_majflt),
	};
}

static struct error *time_launch(struct launch *launch, struct run_cost *cost, int *status)
{
	struct run_cost before = cost_so_far();
	TRY(launch_release(launch));
	TRY(launch_check_exec(launch));
	/* A signal that came before the exec found our handler there. */
	running_pid = launch->pid;
	if (interruption)
		kill(launch->pid, interruption);
	*status = launch_reap(launch);
	running_pid = 0;
	struct run_cost after = cost_so_far();
	*cost = (struct run_cost){ after.wall_ns - before.wall_ns, after.cpu_ns - before.cpu_ns,
				   after.page_faults - before.page_faults };
	return NULL;
}

struct error *trial_run(struct trial_runner *runner, const struct trial_arm *arm,
			struct run_cost *cost, struct fix_outcome *outcome)
{
	CLEANUP(plan_segment_clear) struct plan_segment segment = { 0 };
	CLEANUP(environment_clear) environment variables = { 0 };
	CLEANUP(launch_clear) struct launch launch = { 0 };
	int status = 0;
	if (!interruption) {
		TRY(plan_segment_create(&segment, arm));
		TRY(environment_build(&variables, NULL, PLAN_VARIABLE, segment.address));
		TRY(rewind_streams(runner));
		TRY(launch_fork(&launch, runner->command, variables.items, runner->streams));
		struct error *error = time_launch(&launch, cost, &status);
		runner->exec_status = launch.failure_status;
		TRY(error);
	}
	if (interruption)
		return error_code(EINTR, "interrupted");
	if (status != runner->good_status || launch.fatal_signal)
		return explain_failure(runner, arm, status, launch.fatal_signal);
	memcpy(outcome, &segment.plan->outcome, sizeof(*outcome));
	return NULL;
}
