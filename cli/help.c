#include "cli/help.h"

#include "base/text.h"

void help_print_overview(FILE *out)
{
	fputs("Usage: loadstone COMMAND [OPTION...]\n\n"
	      "Finds the data that a program waits for: the object, the field, the thread and\n"
	      "the NUMA node.\n\nCommands:\n",
	      out);
	for (const struct command *const *command = commands; *command; command++)
		fprintf(out, "  %-9s %s\n", (*command)->name, (*command)->summary);
	fputs("\nOptions:\n"
	      "  -q, --quiet     print no progress or notes, only results and errors\n"
	      "      --no-pager  do not send long output through a pager\n"
	      "  -h, --help      show this help; each command has its own\n"
	      "      --version   show the version\n"
	      "\nperf's mem, c2c and annotate work too. Its other commands and options either\n"
	      "work, or say what to use instead.\n"
	      "\nExamples:\n"
	      "  loadstone record -- ./server\n"
	      "  loadstone report\n",
	      out);
}

static void print_option(FILE *out, const struct option_spec *spec)
{
	enum {
		HELP_COLUMN = 28
	};
	int used = spec->letter ? fprintf(out, "  -%c, ", spec->letter) : fprintf(out, "      ");
	used += fprintf(out, "--%s%s%s", spec->name, spec->value ? " " : "",
			spec->value ? spec->value : "");
	fprintf(out, "%*s%s\n", used + 2 < HELP_COLUMN ? HELP_COLUMN - used : 2, "", spec->help);
}

void help_print_command(FILE *out, const struct command *command)
{
	fprintf(out, "Usage: loadstone %s %s\n\n%s.\n", command->name, command->usage,
		command->summary);
	if (command->details)
		fprintf(out, "\n%s", command->details);
	if (command->explain)
		command->explain(out);
	fputs("\nOptions:\n", out);
	for (const struct option_spec *spec = command->options; spec->name; spec++)
		print_option(out, spec);
	for (const struct option_spec *spec = common_options; spec->name; spec++)
		if (command->pages || !text_equal(spec->name, "no-pager"))
			print_option(out, spec);
	fputs("\nExamples:\n", out);
	for (const char *line = command->examples; *line;) {
		int length = (int)strcspn(line, "\n");
		fprintf(out, "  %.*s\n", length, line);
		line += length + (line[length] != 0);
	}
}
