/*
 * hold_events: leaves a process behind that keeps one of each software event open, switched off.
 *
 * The kernel patches its fault handler and scheduler when the first event of a kind opens and when
 * the last closes. QEMU 7.2 can go on running the half-patched code on another CPU, which hangs or
 * crashes the guest. With these events open, the patching happens once, while the guest is idle.
 */
#include <err.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(void)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
					.size = sizeof(attr),
					.disabled = 1 };
	for (; attr.config <= PERF_COUNT_SW_DUMMY; attr.config++)
		if (syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0) < 0)
			err(1, "software event %llu", attr.config);
	if (daemon(0, 0) != 0)
		err(1, "daemon");
	pause();
	return 0;
}
