#include "collector/session/launch.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/cleanup.h"

enum {
	STATUS_NEVER_RELEASED = 125,
	STATUS_NOT_EXECUTABLE = 126,
	STATUS_NOT_FOUND = 127,
	STATUS_SIGNAL_BASE = 128,
};

static _Noreturn void run_child(int channel, char *const *command, char *const *environment,
				const int *streams)
{
	for (int fd = 0; streams && fd <= STDERR_FILENO; fd++)
		if (dup2(streams[fd], fd) < 0)
			_exit(STATUS_NEVER_RELEASED);
	char go;
	if (TEMP_FAILURE_RETRY(read(channel, &go, 1)) != 1)
		_exit(STATUS_NEVER_RELEASED);
	execvpe(command[0], command, environment);
	int code = errno;
	send(channel, &code, sizeof(code), MSG_NOSIGNAL);
	_exit(code == ENOENT ? STATUS_NOT_FOUND : STATUS_NOT_EXECUTABLE);
}

struct error *launch_fork(struct launch *launch, char *const *command, char *const *environment,
			  const int *streams)
{
	int ends[2];
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return error_errno(errno, "cannot start %s", command[0]);
	pid_t pid = fork();
	int code = errno;
	if (!pid) {
		close(ends[0]);
		run_child(ends[1], command, environment, streams);
	}
	close(ends[1]);
	if (pid < 0) {
		close(ends[0]);
		return error_errno(code, "cannot start %s", command[0]);
	}
	*launch = (struct launch){ pid, ends[0], command[0], .held = true };
	return NULL;
}

struct error *launch_release(struct launch *launch)
{
	/* EPIPE means that the child was killed, which its status will tell. */
	if (send(launch->channel, "", 1, MSG_NOSIGNAL) < 0 && errno != EPIPE)
		return error_errno(errno, "cannot start %s", launch->name);
	launch->held = false;
	return NULL;
}

struct error *launch_check_exec(struct launch *launch)
{
	int code;
	if (TEMP_FAILURE_RETRY(read(launch->channel, &code, sizeof(code))) != sizeof(code))
		return NULL;
	launch_reap(launch);
	launch->failure_status = code == ENOENT ? STATUS_NOT_FOUND : STATUS_NOT_EXECUTABLE;
	if (code == ENOENT && !strchr(launch->name, '/'))
		return error_code(code,
				  "%s: command not found; for a file in this folder, write ./%s",
				  launch->name, launch->name);
	if (code == ENOENT && access(launch->name, F_OK) == 0)
		return error_code(code, "cannot run %s: its interpreter does not exist",
				  launch->name);
	return error_errno(code, "cannot run %s", launch->name);
}

/* As a shell would give it. */
static int status_of(const siginfo_t *end)
{
	return end->si_status + (end->si_code == CLD_EXITED ? 0 : STATUS_SIGNAL_BASE);
}

int launch_peek_status(const struct launch *launch)
{
	siginfo_t info = { 0 };
	if (!launch->pid || waitid(P_PID, (id_t)launch->pid, &info, WEXITED | WNOHANG | WNOWAIT))
		return 0;
	return info.si_pid ? status_of(&info) : -1;
}

bool launch_has_exited(const struct launch *launch)
{
	return launch_peek_status(launch) >= 0;
}

int launch_reap(struct launch *launch)
{
	siginfo_t info = { 0 };
	pid_t pid = TAKE_OR(launch->pid, 0);
	if (!pid || TEMP_FAILURE_RETRY(waitid(P_PID, (id_t)pid, &info, WEXITED)))
		return 0;
	if (info.si_code != CLD_EXITED)
		launch->fatal_signal = info.si_status;
	return status_of(&info);
}

void launch_clear(struct launch *launch)
{
	if (!launch->name)
		return;
	close(launch->channel);
	if (launch->held)
		launch_reap(launch);
	*launch = (struct launch){ 0 };
}
