#include "collector/import/input.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "base/text.h"

enum {
	COPY_BYTES = 64 << 10
};

static struct error *adopt(struct input *input, int fd)
{
	*input = (struct input){ .fd = fd };
	struct stat status;
	if (fd < 0 || fstat(fd, &status))
		return error_errno(errno, "cannot open it");
	/* The format's offsets count from where we start, which a shell may have moved. */
	input->seekable = S_ISREG(status.st_mode) && lseek(fd, 0, SEEK_CUR) == 0;
	input->size = input->seekable ? (uint64_t)status.st_size : 0;
	input->modified_at = status.st_mtime;
	input->owner = status.st_uid;
	return NULL;
}

struct error *input_open(struct input *input, const char *path)
{
	if (!text_equal(path, "-"))
		return adopt(input, open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY));
	if (isatty(STDIN_FILENO))
		return error_new("it is a terminal; pipe 'perf record -o -' into it");
	return adopt(input, fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0));
}

struct error *input_open_regular(struct input *input, const char *path)
{
	return adopt(input, file_open_regular(path));
}

void input_close(struct input *input)
{
	close_at_exit(&input->fd);
	input->fd = -1;
}

struct error *input_read(const struct input *input, void *bytes, size_t size, size_t *got)
{
	for (*got = 0; *got < size;) {
		ssize_t count =
			TEMP_FAILURE_RETRY(read(input->fd, (char *)bytes + *got, size - *got));
		if (count < 0)
			return error_errno(errno, "cannot read it");
		if (!count)
			break;
		*got += (size_t)count;
	}
	return NULL;
}

struct error *input_read_at(const struct input *input, uint64_t offset, void *bytes, size_t size)
{
	if (lseek(input->fd, (off_t)offset, SEEK_SET) < 0)
		return error_errno(errno, "cannot read it");
	size_t got;
	TRY(input_read(input, bytes, size, &got));
	return got == size ? NULL : error_new("it shrank while it was being read");
}

static bool write_all(int fd, const char *bytes, size_t size)
{
	while (size) {
		ssize_t count = TEMP_FAILURE_RETRY(write(fd, bytes, size));
		if (count < 0)
			return false;
		bytes += count;
		size -= (size_t)count;
	}
	return true;
}

static struct error *refuse_copy(const char *folder)
{
	return error_errno(errno,
			   "cannot copy it to %s, as the file form needs when it is piped (name "
			   "the file, or set TMPDIR)",
			   folder);
}

struct error *input_make_seekable(struct input *input, const void *start, size_t size)
{
	if (input->seekable)
		return NULL;
	const char *folder = getenv("TMPDIR");
	if (!folder || !*folder)
		folder = "/tmp";
	AUTO_FREE char *path = text_format("%s/loadstone-XXXXXX", folder);
	AUTO_FREE char *buffer = malloc(COPY_BYTES);
	TRY_ALLOC(path && buffer);
	AUTO_CLOSE int fd = mkostemp(path, O_CLOEXEC);
	if (fd < 0 || unlink(path))
		return refuse_copy(folder);
	uint64_t total = 0;
	for (const char *bytes = start; size; bytes = buffer) {
		if (!write_all(fd, bytes, size))
			return refuse_copy(folder);
		total += size;
		TRY(input_read(input, buffer, COPY_BYTES, &size));
	}
	input_close(input);
	*input = (struct input){ TAKE_FD(fd), true, total, input->modified_at, input->owner };
	return NULL;
}
