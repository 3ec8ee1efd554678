/* Finds a running thread's fs base without stopping it. x86-64 with glibc only. */
#include <errno.h>
#include <pthread.h>
#include <sys/syscall.h>

#include "base/number.h"
#include "collector/process/proc/proc.h"
#include "collector/process/tls.h"

enum {
	CONTROL_BLOCK_ALIGNMENT = 64,
	LARGEST_CONTROL_BLOCK = 4096, /* how far to search; glibc's has a little over 2 KiB */
};

static uint64_t robust_list_of(pid_t tid)
{
	void *head;
	size_t size;
	return syscall(SYS_get_robust_list, tid, &head, &size) ? 0 : (uintptr_t)head;
}

static bool read_block(pid_t tid, uint64_t address, struct control_block *block)
{
	return proc_read_memory(tid, address, block, sizeof(*block)) == sizeof(*block);
}

/*
 * perf does not give fs. But glibc registers a robust-futex list that lies inside each thread's
 * control block, and the kernel tells where. The block starts with its own address.
 */
uint64_t proc_thread_pointer(pid_t tid)
{
	uint64_t head = robust_list_of(tid);
	if (!head)
		return 0;
	struct control_block block = { 0 };
	uint64_t as_in_ours = head - (robust_list_of(0) - (uintptr_t)pthread_self());
	/* Yama lets us ask for the list but not read memory. */
	if (!read_block(tid, as_in_ours, &block) && errno == EPERM)
		return as_in_ours % CONTROL_BLOCK_ALIGNMENT == 0 ? as_in_ours : 0;
	if (block.self == as_in_ours && block.self_again == as_in_ours)
		return as_in_ours;
	for (uint64_t at = align_down(head, CONTROL_BLOCK_ALIGNMENT);
	     head - at < LARGEST_CONTROL_BLOCK && read_block(tid, at, &block);
	     at -= CONTROL_BLOCK_ALIGNMENT)
		if (block.self == at && block.self_again == at)
			return at;
	return 0;
}
