/* The values of the options that arguments.c has read. */
#include <inttypes.h>
#include <stdio.h>

#include "base/quantity.h"
#include "base/text.h"
#include "cli/command.h"

static const struct given_option *last_given(const struct arguments *arguments, const char *name)
{
	const struct given_option *last = NULL;
	VEC_FOREACH(option, &arguments->options)
		if (text_equal(option->spec->name, name))
			last = option;
	return last;
}

const char *arguments_value(const struct arguments *arguments, const char *name,
			    const char *fallback)
{
	const struct given_option *option = last_given(arguments, name);
	return option ? option->value : fallback;
}

bool arguments_has(const struct arguments *arguments, const char *name)
{
	return arguments_value(arguments, name, NULL) != NULL;
}

struct error *arguments_values(const struct arguments *arguments, const char *name,
			       const char ***values, size_t *count)
{
	*count = 0;
	*values = calloc(arguments->options.count + 1, sizeof(**values));
	TRY_ALLOC(*values);
	VEC_FOREACH(option, &arguments->options)
		if (text_equal(option->spec->name, name))
			(*values)[(*count)++] = option->value;
	return NULL;
}

/* The length of the value without its unit. */
static size_t length_of_number(const struct given_option *option)
{
	size_t length = strlen(option->value), unit = strlen(option->spec->value);
	bool has_unit = length > unit &&
			strcasecmp(option->value + length - unit, option->spec->value) == 0;
	return has_unit ? length - unit : length;
}

struct error *arguments_integer_or(const struct arguments *arguments, const char *name,
				   const char *others, uint64_t least, uint64_t most,
				   uint64_t *value)
{
	const struct given_option *option = last_given(arguments, name);
	if (!option)
		return NULL;
	uint64_t number;
	if (quantity_count(option->value, length_of_number(option), &number) && number >= least &&
	    number <= most) {
		*value = number;
		return NULL;
	}
	char limit[32] = "up";
	if (most < INT64_MAX)
		snprintf(limit, sizeof(limit), "to %" PRIu64, most);
	return error_new("--%s takes a whole number from %" PRIu64 " %s%s%s%s, not '%s'", name,
			 least, limit, most > 1000000 ? " (4k is 4000)" : "", others ? ", or " : "",
			 others ?: "", option->value);
}

struct error *arguments_integer(const struct arguments *arguments, const char *name, uint64_t least,
				uint64_t most, uint64_t *value)
{
	return arguments_integer_or(arguments, name, NULL, least, most, value);
}
