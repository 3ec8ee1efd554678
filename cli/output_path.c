#include "cli/output_path.h"

#include <stdio.h>
#include <sys/utsname.h>

#include "base/text.h"
#include "base/vec.h"

typedef VEC(char) characters;

static struct error *append(characters *path, const char *text)
{
	for (; *text; text++)
		TRY_ALLOC(vec_push(path, *text));
	return NULL;
}

/* *at is behind "%q{". */
static struct error *expand_variable(const char **at, characters *path)
{
	const char *close = strchr(*at, '}');
	if (!close)
		return error_new("-o has a %%q{ without its }; write %%q{VARIABLE}");
	AUTO_FREE char *name = strndup(*at, (size_t)(close - *at));
	TRY_ALLOC(name);
	const char *value = getenv(name);
	if (!value)
		return error_new("-o uses %%q{%s}, but that variable is not set", name);
	*at = close + 1;
	return append(path, value);
}

/* *at is behind a '%'. */
static struct error *expand_escape(const char **at, characters *path)
{
	if (text_starts_with(*at, "q{")) {
		*at += 2;
		return expand_variable(at, path);
	}
	struct utsname system;
	char pid[16];
	switch (*(*at)++) {
	case '%':
		return append(path, "%");
	case 'h':
		uname(&system);
		return append(path, system.nodename);
	case 'p':
		snprintf(pid, sizeof(pid), "%d", getpid());
		return append(path, pid);
	default:
		return error_new(
			"-o has '%%%.1s'; use %%h, %%p or %%q{VARIABLE}, or %%%% for a percent sign",
			*at - 1);
	}
}

struct error *output_path_expand(const char *pattern, char **out)
{
	AUTO_VEC characters path = { 0 };
	while (*pattern) {
		char next = *pattern++;
		if (next == '%')
			TRY(expand_escape(&pattern, &path));
		else
			TRY_ALLOC(vec_push(&path, next));
	}
	if (!path.count)
		return error_new("-o needs a file name");
	TRY_ALLOC(vec_push(&path, 0));
	*out = TAKE(path.items);
	return NULL;
}
