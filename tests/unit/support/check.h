/* cmocka, and assertions for our error type. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <stdlib.h>

#include "base/error.h"

void check_error(struct error *error, const char *expected, const char *file, int line);

/* The aborts are never reached; they tell static analysis that a failed check does not return. */
#define assert_ok(call)                                                                            \
	do {                                                                                       \
		struct error *unexpected = (call);                                                 \
		if (unexpected) {                                                                  \
			check_error(unexpected, NULL, __FILE__, __LINE__);                         \
			abort();                                                                   \
		}                                                                                  \
	} while (0)
#define require(condition)                                                                         \
	do {                                                                                       \
		if (!(condition)) {                                                                \
			fail_msg("%s", #condition);                                                \
			abort();                                                                   \
		}                                                                                  \
	} while (0)
/* The call fails, and its message contains `expected`. */
#define assert_fails(call, expected) check_error(call, expected, __FILE__, __LINE__)

#define TEST(name) static void name(void **state __attribute__((unused)))

/* A new empty folder, removed when the test program ends. */
const char *check_scratch_folder(void);
/* A seeded generator, so that a failure can be repeated. */
uint64_t check_random(uint64_t *seed);
