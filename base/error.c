#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct error error_no_memory = { ENOMEM, "out of memory" };

static struct error *error_build(int code, const char *cause, const char *format, va_list args)
{
	char *head;
	if (vasprintf(&head, format, args) < 0)
		return &error_no_memory;
	size_t size = strlen(head) + (cause ? strlen(cause) + 2 : 0) + 1;
	struct error *error = malloc(sizeof(*error) + size);
	if (error) {
		char *message = (char *)(error + 1);
		snprintf(message, size, "%s%s%s", head, cause ? ": " : "", cause ? cause : "");
		*error = (struct error){ code, message };
	}
	free(head);
	return error ? error : &error_no_memory;
}

#define BUILD_FROM_ARGUMENTS(code, cause)                                                          \
	({                                                                                         \
		va_list args;                                                                      \
		va_start(args, format);                                                            \
		struct error *built = error_build(code, cause, format, args);                      \
		va_end(args);                                                                      \
		built;                                                                             \
	})

struct error *error_new(const char *format, ...)
{
	return BUILD_FROM_ARGUMENTS(0, NULL);
}

struct error *error_code(int code, const char *format, ...)
{
	return BUILD_FROM_ARGUMENTS(code, NULL);
}

struct error *error_errno(int code, const char *format, ...)
{
	char buffer[128];
	return BUILD_FROM_ARGUMENTS(code, strerror_r(code, buffer, sizeof(buffer)));
}

struct error *error_wrap(struct error *cause, const char *format, ...)
{
	struct error *error = BUILD_FROM_ARGUMENTS(cause->code, cause->message);
	error_free(cause);
	return error;
}

struct error *error_first(struct error *first, struct error *second)
{
	if (!first)
		return second;
	error_free(second);
	return first;
}

void error_free(struct error *error)
{
	if (error != &error_no_memory)
		free(error);
}
