#include <assert.h>
#include <ctype.h>
#include <getopt.h>

#include "base/text.h"
#include "cli/command.h"
#include "cli/message.h"
#include "cli/perf_options.h"

enum {
	MOST_OPTIONS = 40,
	FIRST_LONG_CODE = 256,
	LETTERS = 128,
	LONGEST_SPELLING = 40,
};

/* In every command, the values of these options are words of ours, which may come in any case. */
#define KEYWORD_OPTIONS "by call-graph format frequency source table top"

const struct option_spec common_options[] = {
	{ "quiet", 'q', NULL, "print no progress or notes, only results and errors" },
	{ "no-pager", 0, NULL, "do not send long output through a pager" },
	{ "help", 'h', NULL, "show this help" },
	{ 0 },
};

/* A command's options in the forms that getopt_long wants. */
struct option_tables {
	const struct option_spec *specs[MOST_OPTIONS];
	const char *names[MOST_OPTIONS + 1];
	struct option longs[MOST_OPTIONS + 1];
	/* getopt takes the first entry for a letter: the dialect's, then ours, then perf's. */
	char letters[3 * 3 * LETTERS];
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

static void add_perf_letters(struct option_tables *tables, const char *scope)
{
	for (int letter = 0; letter < LETTERS; letter++) {
		char spelling[] = { '-', (char)letter, 0 }, mark;
		if (!isalpha(letter) || !perf_option_find(scope, spelling, NULL, &mark))
			continue;
		char *end = strchr(tables->letters, 0);
		end[0] = (char)letter;
		end[1] = mark == '=' || mark == '?' ? ':' : 0;
		end[2] = mark == '?' ? ':' : 0;
	}
}

static void fill_tables(struct option_tables *tables, const struct command *command,
			const char *dialect)
{
	*tables = (struct option_tables){ .letters = { command->runs_program ? '+' : 0 } };
	add_perf_letters(tables, dialect);
	for (const struct option_spec *spec = common_options; spec->name; spec++)
		add_option(tables, spec);
	for (const struct option_spec *spec = command->options; spec->name; spec++)
		add_option(tables, spec);
	add_perf_letters(tables, command->name);
}

static const struct option_spec *spec_named(const struct option_tables *tables, const char *name)
{
	for (int i = 0; i < tables->count; i++)
		if (text_equal(tables->names[i], name))
			return tables->specs[i];
	return NULL;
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
		TRY_ALLOC(given->value = given->copy = text_format("%s,%s", earlier, value));
	else if (text_lists(KEYWORD_OPTIONS, spec->name, strlen(spec->name)))
		TRY_ALLOC(given->value = given->copy = text_lower(strdup(value)));
	return NULL;
}

/* The value of the option that getopt_long has just returned. */
static const char *take_value(const struct option_spec *spec, char **argv, bool is_long)
{
	if (optarg || !spec->keywords || !is_long || !argv[optind])
		return optarg ?: "";
	size_t length = strcspn(argv[optind], ",");
	for (const char *const *word = spec->keywords; *word; word++)
		if (text_lists(*word, argv[optind], length))
			return argv[optind++];
	return "";
}

/* An option as getopt_long has found it, whether it knows it or not. */
struct typed_option {
	const struct option_spec *spec; /* if it is ours */
	char spelling[LONGEST_SPELLING];
	const char *value;  /* NULL if there is none so far */
	bool may_take_next; /* getopt_long does not know whether the next argument is its value */
};

/*
 * perf's long names are kept from getopt_long, because they would make abbreviations of ours
 * ambiguous. So they arrive as unknown options.
 */
static struct typed_option read_option(const struct option_tables *tables, int code, int index,
				       char **argv)
{
	struct typed_option typed = { spec_for_code(tables, code), .value = optarg };
	if (code == '?' && !optopt) {
		const char *word = argv[optind - 1], *equals = strchr(word, '=');
		snprintf(typed.spelling, sizeof(typed.spelling), "%.*s", (int)strcspn(word, "="),
			 word);
		typed.value = equals ? equals + 1 : NULL;
		typed.may_take_next = !equals;
	} else if (index >= 0) {
		snprintf(typed.spelling, sizeof(typed.spelling), "--%s", tables->names[index]);
	} else if (code != '?' || !spec_for_code(tables, optopt)) {
		snprintf(typed.spelling, sizeof(typed.spelling), "-%c",
			 code == '?' ? optopt : code);
	}
	return typed;
}

/* Sets *is_perfs if the option is one of perf's in this scope. */
static struct error *take_perf_option(const struct option_tables *tables, const char *scope,
				      struct typed_option *typed, char **argv,
				      struct arguments *arguments, bool *is_perfs)
{
	char mark;
	if (!perf_option_find(scope, typed->spelling, NULL, &mark))
		return NULL;
	bool needs_value = mark == '=', takes_value = needs_value || mark == '?';
	if (needs_value && TAKE_OR(typed->may_take_next, false) && argv[optind])
		typed->value = argv[optind++];
	const struct perf_option *option =
		perf_option_find(scope, typed->spelling, typed->value ?: "", &mark);
	*is_perfs = option != NULL;
	if (!option)
		return NULL;
	if (option->answer)
		return error_new("%s%s%s is perf's option: %s", typed->spelling,
				 option->values ? " " : "", option->values ? typed->value : "",
				 option->answer);
	if (typed->value ? !takes_value : needs_value)
		return error_new("%s %s", typed->spelling,
				 needs_value ? "needs a value" : "takes no value");
	return option->same_as
		       ? add_given(arguments, spec_named(tables, option->same_as), typed->value)
		       : NULL;
}

/* Leaves optind at the first operand. */
static struct error *read_options(const char *dialect, int argc, char **argv,
				  struct arguments *arguments)
{
	struct option_tables tables;
	fill_tables(&tables, arguments->command, dialect);
	opterr = 0;
	optind = 0;
	for (int code, index = -1;
	     (code = getopt_long(argc, argv, tables.letters, tables.longs, &index)) != -1;
	     index = -1) {
		const char *word = argv[optind - 1];
		struct typed_option typed = read_option(&tables, code, index, argv);
		bool is_perfs = false;
		TRY(take_perf_option(&tables, dialect, &typed, argv, arguments, &is_perfs));
		if (!is_perfs && !typed.spec)
			TRY(take_perf_option(&tables, arguments->command->name, &typed, argv,
					     arguments, &is_perfs));
		if (is_perfs)
			continue;
		if (!typed.spec && code != '?')
			return error_new("%s cannot take '%s'", typed.spelling, typed.value);
		if (!typed.spec)
			return refuse_option(&tables, word);
		TRY(add_given(arguments, typed.spec,
			      typed.spec->value ? take_value(typed.spec, argv, index >= 0) : ""));
	}
	return NULL;
}

struct error *arguments_parse(const struct invocation *invocation, struct arguments *arguments)
{
	const struct command *command = invocation->command;
	int argc = invocation->argc;
	char **argv = invocation->argv;
	*arguments = (struct arguments){ .command = command };
	for (int i = 1; command->takes_sql && i < argc; i++)
		argv[i] = skip_sql_comment(argv[i]);
	TRY(read_options(invocation->dialect, argc, argv, arguments));
	/* perf's mem and c2c take record's own options after a --. */
	if (invocation->dialect && command->runs_program && optind < argc && *argv[optind] == '-') {
		argc -= optind - 1;
		argv += optind - 1;
		TRY(read_options(NULL, argc, argv, arguments));
	}
	if (invocation->view)
		argv[--optind] = (char *)invocation->view;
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
		free(option->copy);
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
