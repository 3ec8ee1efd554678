#include "cli/stoppable.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/number.h"
#include "base/shortage.h"
#include "cli/message.h"

/* What the parent ends the child with. Unlike SIGKILL, it can be held off during a commit. */
enum {
	STOP_SIGNAL = SIGUSR1
};

static const int user_signals[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM };

/* The child's last word. */
struct job_result {
	int shortage, code;
	char message[2048]; /* empty after success */
};

static void mask_signal(int how, int number)
{
	sigset_t set;
	sigemptyset(&set);
	sigaddset(&set, number);
	sigprocmask(how, &set, NULL);
}

/*
 * Ignored signals stay so, as under nohup. The recorder has blocked those that it reads: they
 * count, except that a closing terminal may send several hangups, and means no haste by them.
 */
static void hold_user_signals(sigset_t *stopping)
{
	sigset_t blocked;
	sigprocmask(SIG_BLOCK, NULL, &blocked);
	sigemptyset(stopping);
	for (size_t i = 0; i < COUNT_OF(user_signals); i++) {
		int number = user_signals[i];
		struct sigaction action = { 0 };
		sigaction(number, NULL, &action);
		if (sigismember(&blocked, number) ? number != SIGHUP : action.sa_handler != SIG_IGN)
			sigaddset(stopping, number);
	}
	sigprocmask(SIG_BLOCK, stopping, NULL);
}

/* The user's signals stay blocked here: the parent gets them too, and decides. */
static _Noreturn void run_child(stoppable_job *job, void *context, pid_t parent, int channel)
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (getppid() != parent)
		_exit(STATUS_FAILURE);
	signal(STOP_SIGNAL, SIG_DFL);
	mask_signal(SIG_UNBLOCK, STOP_SIGNAL);
	struct error *error = job(context);
	struct job_result result = { shortage_latest(), error ? error->code : 0 };
	snprintf(result.message, sizeof(result.message), "%s", error ? error->message : "");
	error_free(error);
	exit(send(channel, &result, sizeof(result), MSG_NOSIGNAL) < 0 ? STATUS_FAILURE : STATUS_OK);
}

/* Polling leaves the signal pending. */
static bool signal_comes_first(int signals, int channel)
{
	struct pollfd both[] = { { signals, POLLIN }, { channel, POLLIN } };
	while (poll(both, COUNT_OF(both), -1) < 0)
		;
	return !both[1].revents;
}

static struct error *await_child(pid_t child, int signals, int channel, bool *was_stopped)
{
	bool is_asked = signal_comes_first(signals, channel);
	if (is_asked)
		kill(child, STOP_SIGNAL);
	int status = 0;
	TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
	struct job_result result;
	if (read(channel, &result, sizeof(result)) == sizeof(result) && !WEXITSTATUS(status)) {
		shortage_note(result.shortage);
		return *result.message ? error_code(result.code, "%s", result.message) : NULL;
	}
	if (!WIFSIGNALED(status))
		return error_new("the process that names the samples gave no answer");
	*was_stopped = is_asked && WTERMSIG(status) == STOP_SIGNAL;
	return *was_stopped
		       ? NULL
		       : error_code(ECHILD,
				    "the process that names the samples died of signal %d (%s)",
				    WTERMSIG(status), strsignal(WTERMSIG(status)));
}

struct error *stoppable_run(stoppable_job *job, void *context, bool *was_stopped)
{
	*was_stopped = false;
	sigset_t stopping;
	hold_user_signals(&stopping);
	mask_signal(SIG_BLOCK, STOP_SIGNAL);
	signal(SIGCHLD, SIG_DFL); /* if it were ignored, the child's status would be lost */
	AUTO_CLOSE int signals = signalfd(-1, &stopping, SFD_CLOEXEC);
	int ends[2];
	if (signals < 0 || socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
		return error_errno(errno, "cannot start naming");
	AUTO_CLOSE int channel = ends[0];
	/* So that this process knows of a line to erase, whatever the child leaves there. */
	message_status("loadstone: naming");
	pid_t parent = getpid(), child = fork();
	int code = errno;
	if (!child)
		run_child(job, context, parent, ends[1]);
	close(ends[1]);
	struct error *error = child < 0 ? error_errno(code, "cannot start naming")
					: await_child(child, signals, channel, was_stopped);
	message_clear_status();
	return error;
}

static int hold_stop_signal(void *context)
{
	(void)context;
	mask_signal(SIG_BLOCK, STOP_SIGNAL);
	return 0;
}

void stoppable_until_commit(struct db *db)
{
	sqlite3_commit_hook(db->handle, hold_stop_signal, NULL);
}

void stoppable_obey_signal(void)
{
	sigset_t pending;
	sigpending(&pending);
	for (size_t i = 0; i < COUNT_OF(user_signals); i++) {
		if (!sigismember(&pending, user_signals[i]))
			continue;
		signal(user_signals[i], SIG_DFL);
		mask_signal(SIG_UNBLOCK, user_signals[i]);
	}
}
