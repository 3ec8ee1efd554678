#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/cursor.h"
#include "base/shortage.h"
#include "base/vec.h"

enum {
	LARGEST_FILE_BYTES = 64 << 20
};

const char *sysfs_root(void)
{
	const char *root = getenv("LOADSTONE_SYSFS");
	return root && *root ? root : "/sys";
}

static struct error *read_path(const char *path, char **text, size_t *size)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (fd < 0)
		return error_errno(errno, "cannot read %s", path);
	AUTO_VEC VEC(char) bytes = { 0 };
	for (;;) {
		if (bytes.count > LARGEST_FILE_BYTES)
			return error_errno(EFBIG, "cannot read %s", path);
		TRY_ALLOC(vec_reserve(&bytes, bytes.count + 4096));
		ssize_t got = read(fd, bytes.items + bytes.count, bytes.capacity - bytes.count - 1);
		if (got < 0 && errno != EINTR)
			return error_errno(errno, "cannot read %s", path);
		if (!got)
			break;
		bytes.count += got > 0 ? (size_t)got : 0;
	}
	bytes.items[bytes.count] = 0;
	if (size)
		*size = bytes.count;
	*text = TAKE(bytes.items);
	return NULL;
}

#define FORMAT_PATH(path)                                                                          \
	do {                                                                                       \
		va_list args;                                                                      \
		va_start(args, path_format);                                                       \
		vsnprintf(path, sizeof(path), path_format, args);                                  \
		va_end(args);                                                                      \
	} while (0)

struct error *file_read(char **text, size_t *size, const char *path_format, ...)
{
	char path[PATH_MAX];
	FORMAT_PATH(path);
	return read_path(path, text, size);
}

struct error *file_read_number(int64_t *value, unsigned base, const char *path_format, ...)
{
	char path[PATH_MAX];
	FORMAT_PATH(path);
	AUTO_FREE char *text = NULL;
	size_t size = 0;
	TRY(read_path(path, &text, &size));
	struct cursor cursor = cursor_over(text, size);
	bool negative = cursor_accept(&cursor, "-");
	uint64_t magnitude = cursor_number(&cursor, base);
	if (cursor.failed)
		return error_code(EINVAL, "%s does not hold a number", path);
	*value = (int64_t)(negative ? -magnitude : magnitude);
	return NULL;
}

static int open_regular(const char *path)
{
	/* Checked before too, since merely opening a device can act on it. */
	struct stat status;
	if (stat(path, &status))
		return -1;
	if (S_ISREG(status.st_mode)) {
		AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
		if (fd < 0 || fstat(fd, &status))
			return -1;
		if (S_ISREG(status.st_mode))
			return TAKE_FD(fd);
	}
	errno = S_ISDIR(status.st_mode) ? EISDIR : EINVAL;
	return -1;
}

int file_open_regular(const char *path)
{
	int fd = open_regular(path);
	if (fd < 0)
		shortage_note(errno);
	return fd;
}

int file_duplicate(int fd)
{
	int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	if (copy < 0)
		shortage_note(errno);
	return copy;
}
