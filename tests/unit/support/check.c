#include "tests/unit/support/check.h"

#include <ftw.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "base/vec.h"

static VEC(char *) scratch_folders;

void check_error(struct error *error, const char *expected, const char *file, int line)
{
	bool as_expected = error && expected && strstr(error->message, expected);
	if (!as_expected)
		print_error("expected %s, got: %s\n", expected ? expected : "success",
			    error ? error->message : "success");
	error_free(error);
	if (!as_expected)
		_fail(file, line);
}

static int remove_entry(const char *path, const struct stat *status __attribute__((unused)),
			int type __attribute__((unused)), struct FTW *walk __attribute__((unused)))
{
	return remove(path);
}

static void remove_scratch_folders(void)
{
	VEC_FOREACH(folder, &scratch_folders) {
		nftw(*folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
		free(*folder);
	}
	vec_free(&scratch_folders);
}

const char *check_scratch_folder(void)
{
	const char *parent = getenv("TMPDIR");
	char *folder = text_format("%s/loadstone-test-XXXXXX", parent ? parent : "/tmp");
	require(folder && mkdtemp(folder));
	if (!scratch_folders.count)
		atexit(remove_scratch_folders);
	require(vec_push(&scratch_folders, folder));
	return folder;
}

uint64_t check_random(uint64_t *seed)
{
	*seed = *seed * 6364136223846793005U + 1442695040888963407U;
	return (*seed ^ *seed >> 29) * 0xbf58476d1ce4e5b9U ^ *seed >> 32;
}
