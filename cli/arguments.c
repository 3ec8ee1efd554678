#include <assert.h>
#include <getopt.h>
#include <inttypes.h>

#include "base/cursor.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/message.h"

enum {
	MOST_OPTIONS = 40,
	FIRST_LONG_CODE = 256,
};

static const struct option_spec help_option = { "help", 'h', NULL, "show this help" };

/* A command's options in the forms that getopt_long wants. */
struct option_tables {
	const struct option_spec *specs[MOST_OPTIONS];
	const char *names[MOST_OPTIONS + 1];
	struct option longs[MOST_OPTIONS + 1];
	char letters[2 * MOST_OPTIONS + 3];
	int count;
};

static void add_option(struct option_tables *tables, const struct option_spec *spec)
{
	assert(tables->count < MOST_OPTIONS);
	int index = tables->count++;
	tables->specs[index] = spec;
	tables->names[index] = spec->name;
	tables->longs[index] = (struct option){
		.name = spec->name,
		.has_arg = spec->keywords ? optional_argument
			   : spec->value  ? required_argument
					  : no_argument,
		.val = spec->letter ? spec->letter : FIRST_LONG_CODE + index,
	};
	if (spec->letter) {
		char *end = strchr(tables->letters, 0);
		end[0] = spec->letter;
		end[1] = spec->value && !spec->keywords ? ':' : 0;
	}
}

static const struct option_spec *spec_for_code(const struct option_tables *tables, int code)
{
	for (int i = 0; i < tables->count; i++)
		if (tables->longs[i].val == code)
			return tables->specs[i];
	return NULL;
}

static struct error *refuse_option(const struct option_tables *tables, const char *word)
{
	const struct option_spec *spec = spec_for_code(tables, optopt);
	if (spec && spec->value)
		return error_new("--%s needs a value (%s)", spec->name, spec->value);
	if (spec)
		return error_new("--%s takes no value", spec->name);
	if (optopt)
		return error_new("unknown option -%c", optopt);
	word += strspn(word, "-");
	AUTO_FREE char *name = strndup(word, strcspn(word, "="));
	TRY_ALLOC(name);
	return message_unknown("option", "--", name, tables->names);
}

/* No option has a blank in its name or a second line, so such a word starts with a comment. */
static char *skip_sql_comment(char *word)
{
	bool is_comment = text_starts_with(word, "--") &&
			  (strcspn(word, " \t") < strcspn(word, "=") || strpbrk(word, "\r\n"));
	return is_comment ? word + strcspn(word, "\r\n") : word;
}

static bool takes_list(const struct option_spec *spec)
{
	return spec->value && text_ends_with(spec->value, ",...");
}

static struct error *add_given(struct arguments *arguments, const struct option_spec *spec,
			       const char *value)
{
	/* Without its optional value, an option keeps the one that it was given before. */
	if (spec->keywords && !*value)
		value = arguments_value(arguments, spec->name, "");
	const char *earlier =
		takes_list(spec) ? arguments_value(arguments, spec->name, NULL) : NULL;
	TRY_ALLOC(vec_push(&arguments->options, (struct given_option){ spec, value }));
	struct given_option *given = &arguments->options.items[arguments->options.count - 1];
	if (earlier)
		TRY_ALLOC(given->value = given->list = text_format("%s,%s", earlier, value));
	return NULL;
}

/* The value of the option that getopt_long has just returned. */
static const char *take_value(const struct option_spec *spec, char **argv, bool is_long)
{
	if (optarg || !spec->keywords || !is_long || !argv[optind])
		return optarg ?: "";
	size_t length = strcspn(argv[optind], ",");
	for (const char *const *word = spec->keywords; *word; word++)
		if (strlen(*word) == length && text_starts_with(argv[optind], *word))
			return argv[optind++];
	return "";
}

struct error *arguments_parse(const struct command *command, int argc, char **argv,
			      struct arguments *arguments)
{
	*arguments = (struct arguments){ .command = command };
	struct option_tables tables = { .letters = { command->runs_program ? '+' : 0 } };
	add_option(&tables, &help_option);
	for (const struct option_spec *spec = command->options; spec->name; spec++)
		add_option(&tables, spec);

	for (int i = 1; command->takes_sql && i < argc; i++)
		argv[i] = skip_sql_comment(argv[i]);
	opterr = 0;
	optind = 0;
	for (int code, index = -1;
	     (code = getopt_long(argc, argv, tables.letters, tables.longs, &index)) != -1;
	     index = -1) {
		const struct option_spec *spec = spec_for_code(&tables, code);
		if (!spec)
			return refuse_option(&tables, argv[optind - 1]);
		TRY(add_given(arguments, spec,
			      spec->value ? take_value(spec, argv, index >= 0) : ""));
	}
	arguments->operands = argv + optind;
	arguments->operand_count = argc - optind;
	if (!command->runs_program && arguments->operand_count > command->most_operands)
		return error_new("unexpected argument '%s'",
				 arguments->operands[command->most_operands]);
	return NULL;
}

void arguments_clear(struct arguments *arguments)
{
	VEC_FOREACH(option, &arguments->options)
		free(option->list);
	vec_free(&arguments->options);
}

void arguments_tell_replaced(const struct arguments *arguments)
{
	VEC_FOREACH(option, &arguments->options) {
		const struct option_spec *spec = option->spec;
		const char *last = arguments_value(arguments, spec->name, NULL);
		if (!spec->repeatable && !takes_list(spec) && (*option->value || !spec->keywords) &&
		    !text_equal(option->value, last))
			message_print("--%s takes one value: '%s' was used, and '%s' was not",
				      spec->name, last, option->value);
	}
}

const char *arguments_value(const struct arguments *arguments, const char *name,
			    const char *fallback)
{
	VEC_FOREACH(option, &arguments->options)
		if (text_equal(option->spec->name, name))
			fallback = option->value;
	return fallback;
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

struct error *arguments_integer(const struct arguments *arguments, const char *name, uint64_t least,
				uint64_t most, uint64_t *value)
{
	const char *text = arguments_value(arguments, name, NULL);
	if (!text)
		return NULL;
	struct cursor cursor = cursor_over(text, strlen(text));
	uint64_t number = cursor_number(&cursor, 0);
	if (cursor.failed || cursor_left(&cursor) || number < least || number > most)
		return error_new("--%s takes a whole number from %" PRIu64 " to %" PRIu64
				 ", not '%s'",
				 name, least, most, text);
	*value = number;
	return NULL;
}

struct error *arguments_real(const struct arguments *arguments, const char *name, double least,
			     double most, double *value)
{
	const char *text = arguments_value(arguments, name, NULL);
	if (!text)
		return NULL;
	char *end;
	double number = strtod(text, &end);
	if (end == text || *end || !(number >= least && number <= most))
		return error_new("--%s takes a number from %g to %g, such as 2.5, not '%s'", name,
				 least, most, text);
	*value = number;
	return NULL;
}
