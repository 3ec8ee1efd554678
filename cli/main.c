#include <errno.h>
#include <fcntl.h>
#include <jansson.h>
#include <sqlite3.h>

#include "analyzer/present/view.h"
#include "base/number.h"
#include "base/progress.h"
#include "base/text.h"
#include "cli/help.h"
#include "cli/manual.h"
#include "cli/message.h"
#include "cli/pager.h"
#include "cli/perf_commands.h"
#include "cli/temporary_file.h"

#define COMMAND(name) extern const struct command command_##name;
#include "cli/commands.inc"
#undef COMMAND

const struct command *const commands[] = {
#define COMMAND(name) &command_##name,
#include "cli/commands.inc"
	NULL,
};

static struct error *find_command(struct invocation *invocation)
{
	const char *names[COUNT_OF(commands)] = { 0 };
	for (size_t i = 0; commands[i]; i++)
		names[i] = commands[i]->name;
	const char *name = invocation->argv[0];
	TRY(perf_command_translate(invocation, &name));
	for (size_t i = 0; commands[i]; i++) {
		invocation->command = commands[i];
		if (strcasecmp(commands[i]->name, name) == 0)
			return NULL;
	}
	if (view_find(name))
		return error_new("'%s' is a view: write 'loadstone report %s'", name, name);
	return message_unknown("command", "", name, names);
}

static int run_command(const struct invocation *invocation, bool help, bool may_page)
{
	const struct command *command = invocation->command;
	CLEANUP(arguments_clear) struct arguments arguments;
	struct error *error = arguments_parse(invocation, &arguments);
	if (error)
		return message_usage(&arguments, error);
	help |= arguments_has(&arguments, "help");
	if (arguments_has(&arguments, "quiet"))
		message_be_quiet();
	if (may_page && (help || command->pages) && !arguments_has(&arguments, "no-pager"))
		pager_start();
	if (help) {
		help_print_command(stdout, command);
		return STATUS_OK;
	}
	int status = command->run(&arguments);
	/* A mistake gets one line, which is about that mistake. */
	if (!message_told_failure())
		arguments_tell_replaced(&arguments);
	return status;
}

/* Steps over the next word if it is one of these. */
static bool accept_word(struct invocation *invocation, const char *words)
{
	if (!invocation->argc || !text_lists(words, *invocation->argv, strlen(*invocation->argv)))
		return false;
	invocation->argc--;
	invocation->argv++;
	return true;
}

/* Reads the options that may come before the command too. Returns whether paging is allowed. */
static bool read_leading_options(struct invocation *invocation)
{
	for (bool may_page = true;;) {
		if (accept_word(invocation, "--no-pager"))
			may_page = false;
		else if (accept_word(invocation, "-q --quiet"))
			message_be_quiet();
		else
			return may_page;
	}
}

static int dispatch(int argc, char **argv)
{
	struct invocation invocation = { .argc = MAX(argc - 1, 0), .argv = argv + 1 };
	bool may_page = read_leading_options(&invocation);
	if (!invocation.argc) {
		help_print_overview(stderr);
		return STATUS_USAGE;
	}
	if (accept_word(&invocation, "--version -v version")) {
		puts("loadstone " LOADSTONE_VERSION);
		return STATUS_OK;
	}
	bool help = accept_word(&invocation, "--help -h help");
	bool manual = help && accept_word(&invocation, "--man");
	may_page &= read_leading_options(&invocation);
	struct error *error = invocation.argc ? find_command(&invocation) : NULL;
	if (error) {
		message_error("%s", error->message);
		error_free(error);
		return STATUS_USAGE;
	}
	if (manual) {
		manual_print(stdout, invocation.command);
		return STATUS_OK;
	}
	if (invocation.command)
		return run_command(&invocation, help, may_page);
	if (may_page)
		pager_start();
	help_print_overview(stdout);
	return STATUS_OK;
}

/*
 * Else a capture could become descriptor 2, and our messages overwrite it. The stand-ins refuse
 * reads and writes as a closed descriptor does, and a program does not inherit them.
 */
static void occupy_closed_streams(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 && open("/", O_PATH | O_CLOEXEC) < 0)
			return;
}

/* After a failed allocation, Jansson may go on and drop parts of what it reads or writes. */
static void *allocate_or_exit(size_t size)
{
	void *block = malloc(size);
	if (block)
		return block;
	temporary_file_remove();
	pager_finish();
	message_error("%s", error_no_memory.message);
	exit(STATUS_FAILURE);
}

static void show_progress(const char *line)
{
	if (line)
		message_status("loadstone: %s", line);
	else
		message_clear_status();
}

int main(int argc, char **argv)
{
	occupy_closed_streams();
	/* SQLite's allocation statistics take a global lock. */
	sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
	json_set_alloc_funcs(allocate_or_exit, free);
	progress_listen(show_progress);
	int status = dispatch(argc, argv);
	pager_finish();
	message_shortage();
	if ((fflush(stdout) || ferror(stdout)) && status == STATUS_OK) {
		message_error("cannot write the output: %s", strerror(errno));
		return STATUS_FAILURE;
	}
	return status;
}
