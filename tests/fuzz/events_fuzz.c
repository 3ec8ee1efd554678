/*
 * The input is an event string (empty for auto), and then any number of texts that replace a PMU's
 * sysfs files, with a NUL after each. The kernel accepts everything.
 */
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/cursor.h"
#include "base/number.h"
#include "collector/source/plan.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define DEVICES "bus/event_source/devices"
#define CPU DEVICES "/cpu"

static const char *const pmu_folders[] = {
	"bus", "bus/event_source", DEVICES, CPU, CPU "/format", CPU "/events",
};

static struct pmu_file {
	const char *path, *usual;
	bool is_usual;
} pmu_files[] = {
	{ CPU "/events/mem-loads", "event=0xcd,umask=0x1,ldlat=3" },
	{ CPU "/format/umask", "config:8-15,40-47" },
	{ CPU "/format/ldlat", "config1:0-15" },
	{ CPU "/format/event", "config:0-7" },
	{ CPU "/events/mem-loads-aux", "event=0x03,umask=0x82" },
	{ CPU "/cpus", "0-1" },
	{ CPU "/type", "4" },
};

static char sysfs[] = "/tmp/loadstone-fuzz-XXXXXX";

static int accept_event(const struct perf_event_attr *attr, pid_t pid, int cpu, int group_fd)
{
	(void)attr, (void)pid, (void)cpu, (void)group_fd;
	return dup(STDERR_FILENO);
}

static void give_facts(struct kernel_facts *facts)
{
	*facts = (struct kernel_facts){ .cpu.vendor = CPU_INTEL, .online.words = { 0xf } };
}

static const char *in_sysfs(const char *path)
{
	static char whole[128];
	snprintf(whole, sizeof(whole), "%s/%s", sysfs, path);
	return whole;
}

static void finish(void)
{
	for (size_t i = 0; i < COUNT_OF(pmu_files); i++)
		remove(in_sysfs(pmu_files[i].path));
	for (size_t left = COUNT_OF(pmu_folders); left; left--)
		remove(in_sysfs(pmu_folders[left - 1]));
	remove(sysfs);
}

static void start(void)
{
	static const struct kernel kernel = { accept_event, give_facts };
	kernel_use(&kernel);
	if (!mkdtemp(sysfs) || setenv("LOADSTONE_SYSFS", sysfs, 1) || atexit(finish))
		abort();
	for (size_t i = 0; i < COUNT_OF(pmu_folders); i++)
		mkdir(in_sysfs(pmu_folders[i]), 0700);
}

static void replace(struct pmu_file *file, struct cursor text)
{
	bool usual = !cursor_left(&text);
	if (TAKE_OR(file->is_usual, usual) && usual)
		return;
	if (usual)
		text = cursor_over(file->usual, strlen(file->usual));
	AUTO_CLOSE int fd = creat(in_sysfs(file->path), 0600);
	if (write(fd, text.at, cursor_left(&text)) < 0)
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static bool started;
	if (!TAKE_OR(started, true))
		start();
	AUTO_FREE const char *events = strndup(size ? (const char *)data : "", size);
	if (!events)
		return 0;
	struct cursor input = cursor_over(data, size);
	cursor_until(&input, 0);
	for (size_t i = 0; i < COUNT_OF(pmu_files); i++)
		replace(&pmu_files[i], cursor_until(&input, 0));

	cpu_parse(events);
	struct plan_request request = { .events = &events, .diagnostic = true };
	request.event_count = *events != 0;
	CLEANUP(notes_clear) struct notes notes = { 0 };
	CLEANUP(plan_clear) struct plan plan;
	error_free(plan_build(&request, &notes, &plan));
	return 0;
}
