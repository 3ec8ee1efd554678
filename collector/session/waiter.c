#include "collector/session/waiter.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>

#include "base/number.h"

/* A signal to our whole process group has reached the program too; this lets it act on that. */
enum {
	GRACE_MS = 100
};

static struct error *watch_fd(struct waiter *waiter, int fd)
{
	struct epoll_event event = { EPOLLIN, { .fd = fd } };
	if (epoll_ctl(waiter->epoll_fd, EPOLL_CTL_ADD, fd, &event))
		return error_errno(errno, "cannot wait for samples");
	return NULL;
}

struct error *waiter_open(struct waiter *waiter, pid_t program)
{
	waiter->program = program;
	/* A closed stderr or a file size limit must not kill us with the capture unfinished. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	signal(SIGCHLD, SIG_DFL);
	sigset_t signals;
	sigemptyset(&signals);
	sigaddset(&signals, SIGCHLD);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGQUIT);
	sigaddset(&signals, SIGTERM);
	struct sigaction hangup;
	if (sigaction(SIGHUP, NULL, &hangup) || hangup.sa_handler != SIG_IGN) /* else under nohup */
		sigaddset(&signals, SIGHUP);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	waiter->signal_fd = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
	if (waiter->signal_fd < 0 || (waiter->epoll_fd = epoll_create1(EPOLL_CLOEXEC)) < 0)
		return error_errno(errno, "cannot wait for samples");
	return watch_fd(waiter, waiter->signal_fd);
}

struct error *waiter_add_rings(struct waiter *waiter, const struct rings *rings)
{
	VEC_FOREACH(ring, &rings->list)
		TRY(watch_fd(waiter, ring->fd));
	return NULL;
}

struct error *waiter_add_target(struct waiter *waiter, pid_t pid)
{
	TRY_ALLOC(vec_push(&waiter->targets, (struct waiter_target){ pid, -1 }));
	int fd = (int)syscall(SYS_pidfd_open, pid, 0);
	waiter->targets.items[waiter->targets.count - 1].fd = fd;
	return fd < 0 ? NULL : watch_fd(waiter, fd);
}

static void forget_ended_targets(struct waiter *waiter, const struct epoll_event *events, int count)
{
	for (size_t i = waiter->targets.count; i--;) {
		struct waiter_target *target = &waiter->targets.items[i];
		bool ended = target->fd < 0 && kill(target->pid, 0) && errno == ESRCH;
		for (int n = 0; n < count; n++)
			ended |= events[n].data.fd == target->fd;
		if (!ended)
			continue;
		close_at_exit(&target->fd);
		vec_remove(&waiter->targets, i, 1);
	}
}

/* Whom the signal would have reached without us, as kill() takes it; 0 if it got there anyway. */
static pid_t missed_receiver(const struct waiter *waiter, const struct signalfd_siginfo *info)
{
	/* A terminal tells only the session's leader that it hung up. */
	if (info->ssi_code != SI_KERNEL || (info->ssi_signo == SIGHUP && getsid(0) == getpid()))
		return waiter->program;
	/* Programs such as timeout leave the group that the terminal signals. */
	return getpgid(waiter->program) == waiter->program ? -waiter->program : 0;
}

void waiter_read_signals(struct waiter *waiter)
{
	struct signalfd_siginfo info;
	while (read(waiter->signal_fd, &info, sizeof(info)) == sizeof(info)) {
		if (info.ssi_signo == SIGCHLD)
			continue;
		/* Only keys count: programs such as timeout send one request twice. */
		if (waiter->stop_signal && info.ssi_code == SI_KERNEL && info.ssi_signo != SIGHUP)
			waiter->was_pressed_again = true;
		if (!waiter->stop_signal)
			waiter->stop_signal = (int)info.ssi_signo;
		pid_t receiver = missed_receiver(waiter, &info);
		if (receiver) {
			waiter->unforwarded = (int)info.ssi_signo;
			waiter->receiver = receiver;
		}
	}
}

struct error *waiter_sleep(struct waiter *waiter, int timeout_ms)
{
	struct epoll_event events[64];
	int count = epoll_wait(waiter->epoll_fd, events, COUNT_OF(events), timeout_ms);
	if (count < 0 && errno != EINTR)
		return error_errno(errno, "cannot wait for samples");
	for (int i = 0; i < count; i++)
		if (events[i].data.fd == waiter->signal_fd)
			waiter_read_signals(waiter);
	forget_ended_targets(waiter, events, count);
	return NULL;
}

void waiter_outlast(struct waiter *waiter, const struct launch *launch)
{
	struct pollfd signals = { waiter->signal_fd, POLLIN };
	while (signals.fd >= 0 && !launch_has_exited(launch)) {
		int ready = poll(&signals, 1, waiter->unforwarded ? GRACE_MS : -1);
		if (!ready)
			kill(waiter->receiver, TAKE_OR(waiter->unforwarded, 0));
		waiter_read_signals(waiter);
	}
}

void waiter_close(struct waiter *waiter)
{
	close_at_exit(&waiter->epoll_fd);
	close_at_exit(&waiter->signal_fd);
	VEC_FOREACH(target, &waiter->targets)
		close_at_exit(&target->fd);
	vec_free(&waiter->targets);
	*waiter = WAITER_INIT;
}
