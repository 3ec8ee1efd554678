#include "collector/preload/own_status.h"

#include "collector/preload/system.h"

static void read_field(const char *line, const char *label, uint64_t unit, uint64_t *value)
{
	const char *text = after_prefix(line, label);
	if (!text)
		return;
	while (*text == '\t' || *text == ' ')
		text++;
	*value = read_number(&text, 10) * unit;
}

static void read_line(const char *line, struct own_status *status)
{
	uint64_t seccomp_mode = 0;
	read_field(line, "Seccomp:", 1, &seccomp_mode);
	if (seccomp_mode) /* the count comes on the next line, if at all */
		status->seccomp_filters = 1;
	read_field(line, "Seccomp_filters:", 1, &status->seccomp_filters);
	read_field(line, "Threads:", 1, &status->threads);
	read_field(line, "VmSize:", 1024, &status->mapped_bytes);
}

bool own_status_read(struct own_status *status)
{
	*status = (struct own_status){ 0 };
	long fd = system_open("/proc/self/status");
	if (fd < 0)
		return false;
	/* The stack may be small, and the list of groups has no bound. */
	char buffer[512], line[40];
	size_t length = 0;
	long count;
	while ((count = system_call(SYS_read, fd, (long)buffer, sizeof(buffer), 0)) > 0) {
		for (long i = 0; i < count; i++) {
			/* NOLINTNEXTLINE(clang-analyzer-core.Undefined*): the kernel filled it */
			if (buffer[i] == '\n') {
				line[length] = '\0';
				read_line(line, status);
				length = 0;
			} else if (length < sizeof(line) - 1) {
				line[length++] = buffer[i];
			}
		}
	}
	system_call(SYS_close, fd, 0, 0, 0);
	return count == 0 && status->threads;
}
