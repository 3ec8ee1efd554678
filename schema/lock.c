#include "schema/lock.h"

#include <errno.h>
#include <fcntl.h>

/* A byte that SQLite never locks. NFS would turn flock() into a lock on all of them. */
static const struct flock first_byte = { .l_type = F_WRLCK, .l_whence = SEEK_SET, .l_len = 1 };

bool lock_take(int fd)
{
	struct flock lock = first_byte;
	/* A file system without locks is no reason not to record. */
	return fcntl(fd, F_OFD_SETLK, &lock) == 0 || (errno != EAGAIN && errno != EACCES);
}

bool lock_is_held(int fd)
{
	struct flock lock = first_byte;
	return fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}
