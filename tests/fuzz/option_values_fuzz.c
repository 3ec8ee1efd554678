/* The input is the value of an option: a quantity, a fix, sort keys or an output's pattern. */
#include "base/fix.h"
#include "base/quantity.h"
#include "cli/output_path.h"
#include "cli/sort_keys.h"

static void check_fix(const char *text)
{
	struct fix fix, again;
	struct error *error = fix_parse(text, &fix);
	AUTO_FREE char *spelling = error ? NULL : fix_spell(&fix);
	error_free(error);
	if (spelling && (fix_parse(spelling, &again) || !fix_equal(&fix, &again)))
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	/* These take a length, so they get the bytes without a NUL after them. */
	uint64_t number;
	int64_t time_ns;
	quantity_count((const char *)data, size, &number);
	quantity_bytes((const char *)data, size, &number);
	if (quantity_duration((const char *)data, size, &time_ns) && time_ns < 0)
		abort();

	AUTO_FREE char *text = strndup(size ? (const char *)data : "", size);
	if (!text)
		return 0;
	check_fix(text);
	error_free(sort_keys_choose_view(text, &(const struct view *){ NULL }));
	AUTO_FREE char *path = NULL;
	error_free(output_path_expand(text, &path));
	return 0;
}
