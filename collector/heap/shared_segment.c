#include "collector/heap/shared_segment.h"

#include <errno.h>
#include <sys/shm.h>

struct error *shared_segment_create(size_t size, void **memory, int *id)
{
	*id = shmget(IPC_PRIVATE, size, IPC_CREAT | SHM_NORESERVE | 0600);
	if (*id < 0)
		return error_errno(errno, "cannot create System V shared memory");
	*memory = shmat(*id, NULL, 0);
	int code = errno;
	/* It now goes with its last user, however that ends. Linux still lets others attach. */
	shmctl(*id, IPC_RMID, NULL);
	return *memory == (void *)-1 ? error_errno(code, "cannot attach System V shared memory")
				     : NULL;
}
