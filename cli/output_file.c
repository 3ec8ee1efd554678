#include "cli/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "base/text.h"
#include "cli/temporary_file.h"
#include "schema/precious.h"

static struct error *cannot_write(const struct output_file *file)
{
	return error_errno(errno ? errno : EIO, "cannot write %s", file->path);
}

static struct error *adopt(struct output_file *file, int fd)
{
	if (fd >= 0 && (file->stream = fdopen(fd, "w")))
		return NULL;
	struct error *error = cannot_write(file);
	close_at_exit(&fd);
	return error;
}

static struct error *open_temporary(struct output_file *file)
{
	AUTO_FREE char *name = text_format("%s.tmp-XXXXXX", file->path);
	TRY_ALLOC(name);
	int fd = mkostemp(name, O_CLOEXEC);
	if (fd >= 0) {
		file->temporary = TAKE(name);
		temporary_file_guard(file->temporary);
	}
	return adopt(file, fd);
}

struct error *output_file_open(struct output_file *file, const char *path, const char *input)
{
	if (!path || text_equal(path, "-") || text_equal(path, "/dev/stdout")) {
		*file = (struct output_file){ stdout, "the output" };
		return NULL;
	}
	*file = (struct output_file){ .path = path };
	struct stat target, source;
	bool exists = !lstat(path, &target);
	if (exists && !stat(input, &source) && source.st_dev == target.st_dev &&
	    source.st_ino == target.st_ino)
		return error_new("%s is the capture itself; name another file with -o", path);
	if (!exists || S_ISREG(target.st_mode)) {
		TRY(precious_check(path, false));
		return open_temporary(file);
	}
	/* A shell's >(command) is a link to a pipe. */
	if (S_ISLNK(target.st_mode) && (stat(path, &target) || !S_ISFIFO(target.st_mode)))
		return error_new("cannot write %s: it is a symbolic link; name the file itself",
				 path);
	if (!S_ISFIFO(target.st_mode) && !S_ISCHR(target.st_mode))
		return error_new("cannot write %s: it is not a regular file; name one with -o",
				 path);
	return adopt(file, open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY));
}

struct error *output_file_commit(struct output_file *file)
{
	if (fflush(file->stream) || ferror(file->stream))
		return cannot_write(file);
	if (!file->temporary)
		return NULL;
	if (fclose(TAKE(file->stream)) || rename(file->temporary, file->path))
		return cannot_write(file);
	free(TAKE(file->temporary));
	return NULL;
}

void output_file_close(struct output_file *file)
{
	if (file->stream && file->stream != stdout)
		fclose(file->stream);
	if (file->temporary)
		unlink(file->temporary);
	free(file->temporary);
	*file = (struct output_file){ 0 };
}
