#include "collector/session/watch_launch.h"

#include <errno.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>

#include "base/cleanup.h"
#include "collector/process/proc/proc.h"

/* Runs the child to its next SIGTRAP, passing other signals on. False if it ends first. */
static bool wait_for_trap(const struct launch *launch)
{
	for (;;) {
		siginfo_t info = { 0 };
		if (TEMP_FAILURE_RETRY(waitid(P_PID, (id_t)launch->pid, &info,
					      WEXITED | WSTOPPED | WNOWAIT)) ||
		    info.si_code != CLD_TRAPPED)
			return false;
		int signal = info.si_status & 0xff, event = info.si_status >> 8;
		if (signal == SIGTRAP && event != PTRACE_EVENT_STOP)
			return true;
		ptrace(PTRACE_CONT, launch->pid, NULL, (void *)(intptr_t)(event ? 0 : signal));
	}
}

#ifdef __x86_64__
/* By a trap instruction: a debug register, once used by ptrace, stays taken from the four. */
static struct error *run_to_entry(const struct launch *launch)
{
	enum {
		INT3 = 0xcc
	};
	uint64_t entry = 0;
	TRY(proc_entry_point(launch->pid, &entry));
	errno = 0;
	long code = ptrace(PTRACE_PEEKTEXT, launch->pid, (void *)entry, NULL);
	if (errno ||
	    ptrace(PTRACE_POKETEXT, launch->pid, (void *)entry, (void *)((code & ~0xffL) | INT3)))
		return error_errno(errno, "--watch cannot stop %s at its entry point",
				   launch->name);
	ptrace(PTRACE_CONT, launch->pid, NULL, NULL);
	if (!wait_for_trap(launch))
		return error_new("%s ended while its libraries were loading", launch->name);
	void *ip = (void *)offsetof(struct user, regs.rip);
	if (ptrace(PTRACE_PEEKUSER, launch->pid, ip, NULL) != (long)entry + 1)
		return error_new("%s trapped while its libraries were loading", launch->name);
	ptrace(PTRACE_POKETEXT, launch->pid, (void *)entry, (void *)code);
	ptrace(PTRACE_POKEUSER, launch->pid, ip, (void *)entry);
	return NULL;
}
#else
static struct error *run_to_entry(const struct launch *launch)
{
	return error_new("--watch: %s has no such variable; for one in a library, attach with -p",
			 launch->name);
}
#endif

static struct error *resolve_when_loaded(struct launch *launch, const struct watch_spec *spec,
					 struct watch_target *target)
{
	if (!wait_for_trap(launch)) {
		TRY(launch_check_exec(launch));
		return error_new("%s ended before it was loaded", launch->name);
	}
	struct error *error = watch_resolve(spec, launch->pid, target);
	if (!error || error->code != ENOENT)
		return error;
	error_free(error);
	TRY(run_to_entry(launch));
	return watch_resolve(spec, launch->pid, target);
}

struct error *watch_launch_stop(struct launch *launch, const struct watch_spec *spec,
				struct watch_target *target)
{
	if (ptrace(PTRACE_SEIZE, launch->pid, NULL, (void *)PTRACE_O_TRACEEXEC))
		return error_errno(
			errno,
			"--watch needs ptrace to launch a program; start it yourself and use -p");
	TRY(launch_release(launch));
	struct error *error = resolve_when_loaded(launch, spec, target);
	if (error)
		watch_launch_abandon(launch);
	return error;
}

void watch_launch_resume(struct launch *launch)
{
	ptrace(PTRACE_DETACH, launch->pid, NULL, NULL);
}

void watch_launch_abandon(struct launch *launch)
{
	if (launch->pid)
		kill(launch->pid, SIGKILL);
	launch_reap(launch);
}
