#include "schema/precious.h"

#include <errno.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "base/number.h"
#include "base/text.h"

static const char DATABASE[] = "a capture or another database";

static const struct {
	const char *magic, *kind;
} kinds[] = {
	{ "SQLite format 3", DATABASE },
	{ "PERFILE2", "a perf.data file" },
	{ "2ELIFREP", "a perf.data file" }, /* big-endian */
	{ "\177ELF", "a program or a library" },
};

static const char *kind_of(const char *path)
{
	AUTO_CLOSE int fd = file_open_regular(path);
	char start[32] = { 0 };
	if (fd < 0 || read(fd, start, sizeof(start) - 1) < 0)
		return NULL;
	for (size_t i = 0; i < COUNT_OF(kinds); i++)
		if (text_starts_with(start, kinds[i].magic))
			return kinds[i].kind;
	return NULL;
}

struct error *precious_check(const char *path, bool keeps_captures)
{
	const char *kind = kind_of(path);
	if (kind == DATABASE && keeps_captures)
		kind = NULL;
	if (text_ends_with(path, "-wal") || text_ends_with(path, "-shm") ||
	    text_ends_with(path, "-journal")) {
		AUTO_FREE char *owner = strndup(path, (size_t)(strrchr(path, '-') - path));
		TRY_ALLOC(owner);
		if (kind_of(owner) == DATABASE)
			kind = "part of a capture";
	}
	return kind ? error_code(EEXIST,
				 "will not overwrite %s: it is %s; name another file with -o", path,
				 kind)
		    : NULL;
}
