#include "cli/manual.h"

#include <ctype.h>

/* Ends the line. Unfilled text keeps its breaks, but no line may read as a request. */
static void print_text(FILE *out, const char *text)
{
	for (bool line_start = true; *text; line_start = *text++ == '\n') {
		if (line_start && (*text == '.' || *text == '\''))
			fputs("\\&", out);
		if (*text == '-' || *text == '\\' || *text == '\'')
			fputs(*text == '-' ? "\\-" : (*text == '\\' ? "\\e" : "\\(aq"), out);
		else if (*text != '\n' || text[1])
			fputc(*text, out);
	}
	fputc('\n', out);
}

static void print_unfilled(FILE *out, const char *text)
{
	fputs(".nf\n", out);
	print_text(out, text);
	fputs(".fi\n", out);
}

static void print_title(FILE *out, const char *name, const char *summary)
{
	fputs(*name ? ".TH LOADSTONE-" : ".TH LOADSTONE", out);
	for (const char *letter = name; *letter; letter++)
		fputc(toupper(*letter), out);
	fprintf(out, " 1 \"\" \"loadstone " LOADSTONE_VERSION "\"\n.SH NAME\nloadstone%s%s \\- ",
		*name ? "\\-" : "", name);
	print_text(out, summary);
}

static void print_options(FILE *out, const struct option_spec *spec)
{
	for (; spec->name; spec++) {
		char label[128];
		int used = spec->letter ? snprintf(label, sizeof(label), "-%c, ", spec->letter) : 0;
		snprintf(label + used, sizeof(label) - (size_t)used, "--%s %s", spec->name,
			 spec->value ? spec->value : "");
		fputs(".TP\n.B ", out);
		print_text(out, label);
		print_text(out, spec->help);
	}
}

static void print_command(FILE *out, const struct command *command)
{
	print_title(out, command->name, command->summary);
	fprintf(out, ".SH SYNOPSIS\n.B loadstone %s\n", command->name);
	print_text(out, command->usage);
	if (command->details) {
		fputs(".SH DESCRIPTION\n", out);
		print_unfilled(out, command->details);
	}
	if (command->explain) {
		fputs(".nf\n", out);
		command->explain(out);
		fputs(".fi\n", out);
	}
	fputs(".SH OPTIONS\n", out);
	print_options(out, command->options);
	print_options(out, common_options);
	fputs(".SH EXAMPLES\n", out);
	print_unfilled(out, command->examples);
	fputs(".SH SEE ALSO\n.BR loadstone (1)\n", out);
}

static void print_overview(FILE *out)
{
	print_title(out, "", "Find the data that a program waits for");
	fputs(".SH SYNOPSIS\n.B loadstone\nCOMMAND [OPTION...]\n.SH DESCRIPTION\n"
	      "loadstone samples the loads and stores of every thread of a process, stores them in\n"
	      "one SQLite file, and names the hot object, field and NUMA node.\n.SH COMMANDS\n",
	      out);
	for (const struct command *const *command = commands; *command; command++) {
		fprintf(out, ".TP\n.BR loadstone\\-%s (1)\n", (*command)->name);
		print_text(out, (*command)->summary);
	}
	fputs(".SH EXIT STATUS\n"
	      "0 on success, 1 on failure, 2 for a usage error, and 3 when the gate of diff trips.\n"
	      "record exits with the status of its command, or 125 for its own failure.\n"
	      ".SH ENVIRONMENT\n"
	      ".TP\n.B DEBUGINFOD_URLS\nServers to ask for debug information.\n"
	      ".TP\n.B LOADSTONE_PAGER, PAGER\nThe pager for a terminal, by default less; cat for none.\n"
	      ".TP\n.B LOADSTONE_SYSFS\nA folder to read instead of /sys.\n"
	      ".TP\n.B NO_COLOR\nIf set, reports use no colour.\n"
	      ".SH SEE ALSO\n.BR perf\\-mem (1),\n.BR sqlite3 (1),\n"
	      "and the manual in share/doc/loadstone.\n",
	      out);
}

void manual_print(FILE *out, const struct command *command)
{
	if (command)
		print_command(out, command);
	else
		print_overview(out);
}
