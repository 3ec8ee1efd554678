/*
 * A command is one file, cli/commands/NAME.c, that defines `const struct command command_NAME`.
 * The build lists them. Parsing, --help and suggestions all come from this description.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include "base/error.h"
#include "base/vec.h"

enum {
	STATUS_OK = 0,
	STATUS_FAILURE = 1,
	STATUS_USAGE = 2,
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): in the order that tables of it read */
struct option_spec {
	const char *name;  /* without the dashes */
	char letter;	   /* or 0 */
	const char *value; /* the value's name in the help; NULL for a switch */
	const char *help;
	/* Each value counts. So it does if `value` ends in ",...": the values become one list. */
	bool repeatable;
	/*
	 * Makes the value optional, and the letter a switch. The next argument is the value if it
	 * is one of these words, alone or before a comma. Ends with NULL.
	 */
	const char *const *keywords;
};

struct given_option {
	const struct option_spec *spec;
	const char *value; /* "" for a switch */
	char *copy;	   /* owns `value`, if that is not as it was typed */
};

struct arguments {
	const struct command *command;
	VEC(struct given_option) options;
	char **operands; /* NULL-terminated */
	int operand_count;
};

/* A command line, from the command's name on. */
struct invocation {
	const struct command *command;
	int argc;
	char **argv;
	/* For one of perf's commands: the operand that it implies, and whose options it has. */
	const char *view, *dialect;
};

struct command {
	const char *name;
	const char *summary;  /* one line */
	const char *usage;    /* what follows "loadstone NAME" */
	const char *details;  /* lines of at most 80 columns; may be NULL */
	const char *examples; /* one a line */
	/* Prints more help, such as a list that the build makes; may be NULL. */
	void (*explain)(FILE *out);
	/* Ends with an empty entry. */
	const struct option_spec *options;
	int most_operands;
	bool runs_program; /* the first operand ends the options, and failures exit with 125 */
	bool takes_sql;	   /* so an argument that starts with -- may be a comment, not an option */
	bool pages;	   /* on a terminal, its output goes through the pager */
	int (*run)(const struct arguments *arguments);
};

#define DEFAULT_CAPTURE "loadstone.db"
#define OPTION_INPUT                                                                               \
	{                                                                                          \
		"input", 'i', "FILE", "the capture to read (default " DEFAULT_CAPTURE ")"          \
	}
#define OPTION_READ_DEBUG_INFO                                                                     \
	{                                                                                          \
		"read-debug-info", 0, NULL, "read even large debug info that few samples need"     \
	}

/* Ends with NULL. */
extern const struct command *const commands[];

/* What every command takes besides its own options. Ends with an empty entry. */
extern const struct option_spec common_options[];

MUST_CHECK struct error *arguments_parse(const struct invocation *invocation,
					 struct arguments *arguments);
void arguments_clear(struct arguments *arguments);
/* Prints a line for each value that a later one of the same option replaced. */
void arguments_tell_replaced(const struct arguments *arguments);

/* The last value given for an option, else `fallback`. */
const char *arguments_value(const struct arguments *arguments, const char *name,
			    const char *fallback);
bool arguments_has(const struct arguments *arguments, const char *name);
/* Every value of a repeatable option, in an array for the caller to free. */
MUST_CHECK struct error *arguments_values(const struct arguments *arguments, const char *name,
					  const char ***values, size_t *count);
/*
 * A count such as 500 or 4k, which the name of the option's value may follow, as in 4kHz. Leaves
 * *value alone if the option was not given.
 */
MUST_CHECK struct error *arguments_integer(const struct arguments *arguments, const char *name,
					   uint64_t least, uint64_t most, uint64_t *value);
/* The same for an option whose caller reads other forms too: `others` names them for the error. */
MUST_CHECK struct error *arguments_integer_or(const struct arguments *arguments, const char *name,
					      const char *others, uint64_t least, uint64_t most,
					      uint64_t *value);
