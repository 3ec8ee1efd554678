#include "cli/top/program_output.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <termios.h>

#include "analyzer/query/units.h"
#include "base/number.h"
#include "cli/message.h"

enum {
	KEPT_BYTES = 1 << 20, /* at least; twice as much at most */
	TAIL_BYTES = 32 << 10,
	CHUNK_BYTES = 16 << 10,
	LAST_CHUNKS = 64, /* more than a terminal holds, yet a child that goes on cannot keep us */
};

static bool open_terminal(struct program_output *output)
{
	struct termios modes;
	struct winsize size;
	if ((output->master = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC | O_NONBLOCK)) < 0 ||
	    unlockpt(output->master) ||
	    (output->slave = ioctl(output->master, TIOCGPTPEER, O_RDWR | O_NOCTTY | O_CLOEXEC)) <
		    0 ||
	    tcgetattr(output->slave, &modes))
		return false;
	/* The user's terminal will add the carriage returns. */
	modes.c_oflag &= ~(tcflag_t)OPOST;
	return !tcsetattr(output->slave, TCSANOW, &modes) &&
	       !ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) && !ioctl(output->slave, TIOCSWINSZ, &size);
}

struct error *program_output_open(struct program_output **out)
{
	AUTO(program_output_close) struct program_output *output = malloc(sizeof(*output));
	TRY_ALLOC(output);
	*output = (struct program_output){ { -1 }, -1, -1, -1, .mutex = PTHREAD_MUTEX_INITIALIZER };
	if (!open_terminal(output) || (output->stop = eventfd(0, EFD_CLOEXEC)) < 0 ||
	    (output->streams[STDIN_FILENO] = isatty(STDIN_FILENO)
						     ? open("/dev/null", O_RDONLY | O_CLOEXEC)
						     : fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)) < 0)
		return error_errno(errno, "cannot make a terminal for the program's output");
	output->streams[STDOUT_FILENO] = output->slave;
	output->streams[STDERR_FILENO] = isatty(STDERR_FILENO) ? output->slave : STDERR_FILENO;
	*out = TAKE(output);
	return NULL;
}

static void keep(struct program_output *output, const char *bytes, size_t size)
{
	if (output->kept.count + size > 2 * (size_t)KEPT_BYTES) {
		size_t excess = output->kept.count - KEPT_BYTES;
		vec_remove(&output->kept, 0, excess);
		output->dropped_bytes += excess;
	}
	if (!vec_reserve(&output->kept, output->kept.count + size)) {
		output->dropped_bytes += size;
		return;
	}
	memcpy(output->kept.items + output->kept.count, bytes, size);
	output->kept.count += size;
}

static bool take_chunk(struct program_output *output)
{
	char bytes[CHUNK_BYTES];
	ssize_t size = read(output->master, bytes, sizeof(bytes));
	if (size <= 0)
		return false;
	pthread_mutex_lock(&output->mutex);
	if (output->passes_through) {
		fwrite(bytes, 1, (size_t)size, stdout);
		fflush(stdout);
	} else {
		keep(output, bytes, (size_t)size);
	}
	pthread_mutex_unlock(&output->mutex);
	return true;
}

static struct error *read_until_stopped(void *context)
{
	struct program_output *output = context;
	struct pollfd fds[] = { { output->stop, POLLIN }, { output->master, POLLIN } };
	while (poll(fds, COUNT_OF(fds), -1) < 0 || !fds[0].revents)
		take_chunk(output);
	for (int left = LAST_CHUNKS; left && take_chunk(output);)
		left--;
	return NULL;
}

struct error *program_output_start(struct program_output *output, int bell)
{
	return job_start(&output->reader, bell, read_until_stopped, output);
}

uint64_t program_output_size(struct program_output *output)
{
	pthread_mutex_lock(&output->mutex);
	uint64_t size = output->dropped_bytes + output->kept.count;
	pthread_mutex_unlock(&output->mutex);
	return size;
}

static char *copy_tail(struct program_output *output)
{
	pthread_mutex_lock(&output->mutex);
	size_t size = MIN(output->kept.count, (size_t)TAIL_BYTES);
	char *tail = calloc(size + 1, 1);
	for (size_t i = 0; tail && i < size; i++)
		tail[i] = output->kept.items[output->kept.count - size + i] ?: '?';
	pthread_mutex_unlock(&output->mutex);
	return tail;
}

/* The length of the escape sequence at `at`: a colour, a title or a choice of characters. */
static size_t sequence_length(const char *at)
{
	size_t length = at[1] == '['   ? 2 + strspn(at + 2, "0123456789;?")
			: at[1] == ']' ? strcspn(at + 1, "\a\033") + 1
				       : 1 + strspn(at + 1, "()");
	return length + (at[length] && at[length] != '\033');
}

/* What a terminal would leave of a line: no colours, and only what follows a carriage return. */
static void strip_controls(char *line)
{
	char *kept = line;
	for (const char *at = line; *at; at++) {
		if (*at == '\033')
			at += sequence_length(at) - 1;
		else if (*at == '\r')
			kept = at[1] ? line : kept;
		else
			*kept++ = (char)(*at == '\t' ? ' ' : *at);
	}
	*kept = 0;
}

struct error *program_output_describe(struct program_output *output, struct document *document)
{
	static const struct column columns[] = { { "line", COLUMN_PROSE, "" }, { 0 } };
	AUTO_FREE char *tail = copy_tail(output);
	TRY_ALLOC(tail);
	struct table *table;
	TRY(document_add_table(document, MAIN_TABLE, columns, &table));
	for (char *rest = tail, *line; (line = strsep(&rest, "\n")) && (rest || *line);) {
		strip_controls(line);
		TRY(table_add(table, { "line", DB_TEXT(line) }));
	}
	return table->row_count ? NULL
				: notes_add(&table->notes, "The program has printed nothing.");
}

void program_output_release(struct program_output *output)
{
	pthread_mutex_lock(&output->mutex);
	if (output->kept.count)
		fwrite(output->kept.items, 1, output->kept.count, stdout);
	fflush(stdout);
	if (output->dropped_bytes)
		message_print(
			"the first %s of the program's output are left out; to keep it all, write -- sh -c 'COMMAND > FILE'",
			format_bytes((double)output->dropped_bytes).text);
	output->passes_through = true;
	pthread_mutex_unlock(&output->mutex);
}

void program_output_close(struct program_output *output)
{
	if (output->reader.is_busy)
		job_ring(output->stop);
	error_free(job_wait(&output->reader));
	close_at_exit(&output->streams[STDIN_FILENO]);
	close_at_exit(&output->master);
	close_at_exit(&output->slave);
	close_at_exit(&output->stop);
	vec_free(&output->kept);
	free(output);
}
