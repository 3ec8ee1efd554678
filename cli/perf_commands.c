#include "cli/perf_commands.h"

#include <ctype.h>

#include "base/number.h"
#include "base/text.h"

static const struct {
	const char *name;
	const char *verbs; /* one of these must follow; may be NULL */
	const char *command, *view, *dialect;
} equivalents[] = {
	{ "mem", "record rec", "record", NULL, "mem-record" },
	{ "mem", "report rep", "report", NULL, "mem-report" },
	{ "c2c", "record rec", "record", NULL, "c2c-record" },
	{ "c2c", "report rep", "report", "sharing", "c2c-report" },
	{ "annotate", NULL, "report", "annotate", "annotate" },
	{ "evlist", NULL, "report", "captures" },
};

static const struct {
	const char *names, *answer;
} answers[] = {
	{ "mem", "it needs record or report, which are 'loadstone record' and 'loadstone report'" },
	{ "c2c", "it needs record or report, which are 'loadstone record' and"
		 " 'loadstone report sharing'" },
	{ "script data", "'loadstone export --format csv' prints every sample, '--format folded'"
			 " stacks for a flame graph, and 'loadstone sql' the columns you choose" },
	{ "stat", "loadstone samples and does not count; after 'loadstone record',"
		  " 'loadstone report' says how much of the time went to memory" },
	{ "list test", "'loadstone doctor' lists and tests what this machine can sample" },
	{ "buildid-list", "use loadstone sql 'SELECT build_id, path FROM modules'" },
	{ "archive buildid-cache",
	  "a capture holds its names, so copy just that file; 'loadstone analyze --symfs DIR'"
	  " names it again from other binaries" },
	{ "inject", "'loadstone record' itself stores build ids and reads a JIT's perf map" },
	{ "lock", "after 'loadstone record', 'loadstone report' names contended locks, and"
		  " 'loadstone report callers --object LOCK' who takes them" },
	{ "timechart", "'loadstone report timeline' shows when each object is hot" },
	{ "bench config daemon ftrace iostat kallsyms kmem kvm kwork probe sched trace",
	  "loadstone has nothing like it, and only samples accesses to memory; see"
	  " 'loadstone --help'" },
};

/* Options may come before the verb, as in `mem -t load record`. Returns whether there was one. */
static bool remove_verb(struct invocation *invocation, const char *verbs)
{
	char **argv = invocation->argv;
	int at = 1;
	while (argv[at] && !text_lists("record rec report rep --", argv[at], strlen(argv[at])))
		at++;
	if (!argv[at] || !text_lists(verbs, argv[at], strlen(argv[at])))
		return false;
	/* There, -p takes no pid. */
	for (int i = 1; i < at; i++)
		if (text_equal(argv[i], "-p") && !isdigit((unsigned char)*argv[i + 1]))
			argv[i] = "--phys-data";
	memmove(argv + 1, argv, (size_t)at * sizeof(*argv));
	invocation->argv++;
	invocation->argc--;
	return true;
}

struct error *perf_command_translate(struct invocation *invocation, const char **name)
{
	const char *word = invocation->argv[0];
	for (size_t i = 0; i < COUNT_OF(equivalents); i++) {
		if (!text_lists(equivalents[i].name, word, strlen(word)) ||
		    (equivalents[i].verbs && !remove_verb(invocation, equivalents[i].verbs)))
			continue;
		*name = equivalents[i].command;
		invocation->view = equivalents[i].view;
		invocation->dialect = equivalents[i].dialect;
		return NULL;
	}
	for (size_t i = 0; i < COUNT_OF(answers); i++)
		if (text_lists(answers[i].names, word, strlen(word)))
			return error_new("'%s' is perf's command: %s", word, answers[i].answer);
	return NULL;
}
