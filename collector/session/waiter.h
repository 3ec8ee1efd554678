/* Sleeps in epoll until a ring fills, a signal comes, a target ends or some time has passed. */
#pragma once

#include "collector/session/launch.h"
#include "collector/session/rings.h"

struct waiter_target {
	pid_t pid;
	int fd; /* -1 on Linux before 5.3, and in some containers */
};

struct waiter {
	int epoll_fd, signal_fd;
	VEC(struct waiter_target) targets; /* the attached processes that still run */
	int stop_signal;		   /* the first that asked us to stop */
	bool was_pressed_again;		   /* and then Ctrl-C was typed */
	pid_t program;			   /* a launched one, or 0 */
	int unforwarded;		   /* a signal that it may not have had */
	pid_t receiver;			   /* of that: the program, or negated for its group */
};

#define WAITER_INIT ((struct waiter){ .epoll_fd = -1, .signal_fd = -1 })

/* Takes over the signals that end a recording. After the fork, and before any thread. */
MUST_CHECK struct error *waiter_open(struct waiter *waiter, pid_t program);
MUST_CHECK struct error *waiter_add_rings(struct waiter *waiter, const struct rings *rings);
MUST_CHECK struct error *waiter_add_target(struct waiter *waiter, pid_t pid);
MUST_CHECK struct error *waiter_sleep(struct waiter *waiter, int timeout_ms);
void waiter_read_signals(struct waiter *waiter);
/* Waits for the launched program to end, and passes on the signals that were meant for it. */
void waiter_outlast(struct waiter *waiter, const struct launch *launch);
void waiter_close(struct waiter *waiter);
