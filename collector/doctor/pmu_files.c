/* A bug report with these files is enough to build a stand-in for the machine. */
#include <errno.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>

#include "base/file.h"
#include "base/text.h"
#include "collector/doctor/doctor.h"

#define WANTED "{cpu,cpu_*,ibs_op,arm_spe_*}/{type,cpus,cpumask,caps/*,format/*,events/mem-*}"

static struct error *add_file(json_t *files, char *path, size_t prefix_length)
{
	AUTO_FREE char *text = NULL;
	struct error *error = file_read(&text, NULL, "%s", path);
	if (error && error->code == ENOMEM)
		return error;
	error_free(error);
	if (text) {
		text[strcspn(text, "\n")] = 0;
		text_make_printable(text);
	}
	text_make_printable(path + prefix_length);
	TRY_ALLOC(!json_object_set_new(files, path + prefix_length,
				       text ? json_string(text) : json_null()));
	return NULL;
}

struct error *doctor_read_pmus(json_t **files)
{
	char pattern[PATH_MAX];
	int length = snprintf(pattern, sizeof(pattern), PMU_FOLDER "/" WANTED, sysfs_root());
	CLEANUP(globfree) glob_t found = { 0 };
	TRY_ALLOC(glob(pattern, GLOB_BRACE, NULL, &found) != GLOB_NOSPACE);
	TRY_ALLOC(*files = json_object());
	size_t prefix_length = (size_t)length - strlen(WANTED);
	for (size_t i = 0; i < found.gl_pathc; i++)
		if (strlen(found.gl_pathv[i]) > prefix_length)
			TRY(add_file(*files, found.gl_pathv[i], prefix_length));
	return NULL;
}
