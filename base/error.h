/* The one error type. A function that can fail returns NULL or an error that its caller owns. */
#pragma once

#include "base/attributes.h"

#define MAKES_ERROR __attribute__((warn_unused_result, returns_nonnull))

struct error {
	int code;	     /* an errno value, or 0 */
	const char *message; /* one line that names the cause and, where known, the fix */
};

/* Static, so that it can be reported when nothing can be allocated. */
extern struct error error_no_memory;

MAKES_ERROR PRINTF_LIKE(1, 2) struct error *error_new(const char *format, ...);
/* Keeps `code` without adding to the message. */
MAKES_ERROR PRINTF_LIKE(2, 3) struct error *error_code(int code, const char *format, ...);
/* "MESSAGE: strerror(code)". */
MAKES_ERROR PRINTF_LIKE(2, 3) struct error *error_errno(int code, const char *format, ...);
/* "MESSAGE: cause's message", with the cause's code. Consumes `cause`. */
MAKES_ERROR PRINTF_LIKE(2, 3) struct error *error_wrap(struct error *cause, const char *format,
						       ...);
/* Returns the first error that is not NULL and frees the other. */
MUST_CHECK struct error *error_first(struct error *first, struct error *second);
void error_free(struct error *error);

#define TRY(call)                                                                                  \
	do {                                                                                       \
		struct error *try_error = (call);                                                  \
		if (try_error)                                                                     \
			return try_error;                                                          \
	} while (0)

/* TRY for an expression that is NULL or false when memory ran out. */
#define TRY_ALLOC(expression)                                                                      \
	do {                                                                                       \
		if (!(expression))                                                                 \
			return &error_no_memory;                                                   \
	} while (0)
