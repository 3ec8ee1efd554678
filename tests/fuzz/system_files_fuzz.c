/*
 * The input stands for files of /proc, sysfs and a cgroup, with a form feed after each. A file's
 * first line is the end of its path's format, and the rest is its text. The linker sends file_read
 * here.
 */
#include <errno.h>

#include "base/file.h"
#include "base/text.h"
#include "collector/pages/caches.h"
#include "collector/pages/node_watch.h"
#include "collector/pages/paging.h"
#include "collector/process/kernel/running_kernel.h"
#include "collector/process/proc/proc.h"
#include "collector/process/proc/smaps.h"
#include "collector/session/cgroups.h"

static struct cursor input;

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names */
struct error *__wrap_file_read(char **text, size_t *size, const char *path_format, ...)
{
	for (struct cursor files = input; cursor_left(&files);) {
		struct cursor file = cursor_until(&files, '\f'), name = cursor_until(&file, '\n');
		char ending[32] = "";
		cursor_copy(&name, ending, cursor_left(&name) % sizeof(ending));
		if (!text_ends_with(path_format, ending))
			continue;
		TRY_ALLOC(*text = calloc(cursor_left(&file) + 1, 1));
		if (size)
			*size = cursor_left(&file);
		cursor_copy(&file, *text, cursor_left(&file));
		return NULL;
	}
	return error_code(ENOENT, "no such file");
}

struct error *__wrap_writer_put_values(struct writer *writer, const char *sql,
				       const struct db_value *values, size_t count)
{
	(void)writer, (void)sql, (void)values, (void)count;
	return NULL;
}
/* NOLINTEND(bugprone-reserved-identifier) */

static void ask_of_process(pid_t pid)
{
	proc_process_times(pid, false, &(struct process_times){ 0 });
	proc_read_identity(pid, &(struct process_identity){ 0 });
	proc_read_settings(pid, pid, &(struct thread_settings){ 0 });
	struct temporary_folder folder;
	proc_open_temporary_folder(pid, &folder);
	close_at_exit(&folder.fd);

	CLEANUP(area_list_clear) struct area_list list = { 0 };
	error_free(proc_read_areas(pid, &list));
	proc_count_huge_pages(pid, &list);
	CLEANUP(smaps_clear) struct smaps smaps = { 0 };
	const struct size_question question = { 1, pid, pid, 2 << 20, 4 << 20, 1 };
	smaps_page_size(&smaps, &question);
	smaps_huge_page_size(&smaps, &question, question.start);
}

static void ask_of_cgroup(pid_t pid)
{
	/* Any folder without folders in it will do. */
	struct cgroup cgroup = { -1, "/proc/self/fdinfo", "/system.slice" };
	const cgroup_list list = { .items = &cgroup, .count = 1 };
	AUTO_VEC pid_list pids = { 0 };
	error_free(cgroups_list_processes(&list, &pids));
	cgroups_ask_member(&list, pid, &(bool){ false });
}

static void ask_of_machine(void)
{
	proc_stolen_ns();
	paging_huge_mode();
	running_kernel_build_id((char[BUILD_ID_TEXT_BYTES]){ 0 });
	const struct id_set cpus = { .words = { 1 } };
	error_free(caches_read(&(struct caches){ 0 }, &cpus));
	AUTO(topology_free) struct topology *topology = NULL;
	if (topology_create(&topology) || topology_add_node(topology, 0, &cpus, 1) ||
	    node_watch_store(&(struct node_watch){ topology }, NULL))
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	input = cursor_over(data, size);
	ask_of_process(getpid());
	ask_of_cgroup(getpid());
	ask_of_machine();
	return 0;
}
