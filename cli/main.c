#include <errno.h>
#include <fcntl.h>
#include <jansson.h>
#include <sqlite3.h>

#include "base/number.h"
#include "base/text.h"
#include "cli/help.h"
#include "cli/manual.h"
#include "cli/message.h"
#include "cli/temporary_file.h"

#define COMMAND(name) extern const struct command command_##name;
#include "cli/commands.inc"
#undef COMMAND

const struct command *const commands[] = {
#define COMMAND(name) &command_##name,
#include "cli/commands.inc"
	NULL,
};

static const struct command *find_command(const char *name)
{
	const char *names[COUNT_OF(commands)] = { 0 };
	for (size_t i = 0; commands[i]; i++) {
		if (text_equal(commands[i]->name, name))
			return commands[i];
		names[i] = commands[i]->name;
	}
	struct error *error = message_unknown("command", "", name, names);
	message_print("%s (see 'loadstone --help')", error->message);
	error_free(error);
	return NULL;
}

static int run_command(const struct command *command, int argc, char **argv, bool help)
{
	CLEANUP(arguments_clear) struct arguments arguments;
	struct error *error = arguments_parse(command, argc, argv, &arguments);
	if (error)
		return message_usage(&arguments, error);
	if (help || arguments_has(&arguments, "help")) {
		help_print_command(stdout, command);
		return STATUS_OK;
	}
	int status = command->run(&arguments);
	/* A mistake gets one line, which is about that mistake. */
	if (!message_told_failure())
		arguments_tell_replaced(&arguments);
	return status;
}

/* loadstone help --man [COMMAND] */
static int print_manual(const char *name)
{
	const struct command *command = name ? find_command(name) : NULL;
	if (name && !command)
		return STATUS_USAGE;
	manual_print(stdout, command);
	return STATUS_OK;
}

static int dispatch(int argc, char **argv)
{
	if (argc < 2) {
		help_print_overview(stderr);
		return STATUS_USAGE;
	}
	if (text_equal(argv[1], "--version") || text_equal(argv[1], "version")) {
		puts("loadstone " LOADSTONE_VERSION);
		return STATUS_OK;
	}
	bool help = text_equal(argv[1], "--help") || text_equal(argv[1], "-h") ||
		    text_equal(argv[1], "help");
	if (help && text_equal(argv[2], "--man"))
		return print_manual(argv[3]);
	if (help && argc == 2) {
		help_print_overview(stdout);
		return STATUS_OK;
	}
	int first = help ? 2 : 1;
	const struct command *command = find_command(argv[first]);
	return command ? run_command(command, argc - first, argv + first, help) : STATUS_USAGE;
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
	message_print("%s", error_no_memory.message);
	exit(STATUS_FAILURE);
}

int main(int argc, char **argv)
{
	occupy_closed_streams();
	/* SQLite's allocation statistics take a global lock. */
	sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
	json_set_alloc_funcs(allocate_or_exit, free);
	int status = dispatch(argc, argv);
	message_shortage();
	if ((fflush(stdout) || ferror(stdout)) && status == STATUS_OK) {
		message_print("cannot write the output: %s", strerror(errno));
		return STATUS_FAILURE;
	}
	return status;
}
