#include "collector/process/proc/proc.h"

#include <dirent.h>
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/uio.h>

#include "base/cursor.h"
#include "base/file.h"
#include "collector/process/proc/module_file.h"

DEFINE_AUTO(DIR, closedir);

/* The kernel escapes newlines in names, and nothing else. */
static void unescape_name(char *name)
{
	while ((name = strstr(name, "\\012"))) {
		*name++ = '\n';
		memmove(name, name + 3, strlen(name + 3) + 1);
	}
}

static bool parse_maps_line(struct cursor line, struct mmap_record *map)
{
	*map = (struct mmap_record){ .start = cursor_number(&line, 16) };
	cursor_accept(&line, "-");
	uint64_t end = cursor_number(&line, 16);
	map->size = end - map->start;
	cursor_skip_spaces(&line);
	map->prot = cursor_u8(&line) == 'r' ? PROT_READ : 0;
	map->prot |= cursor_u8(&line) == 'w' ? PROT_WRITE : 0;
	map->prot |= cursor_u8(&line) == 'x' ? PROT_EXEC : 0;
	map->flags = cursor_u8(&line) == 's' ? MAP_SHARED : MAP_PRIVATE;
	cursor_skip_spaces(&line);
	map->offset = cursor_number(&line, 16);
	cursor_skip_spaces(&line);
	map->device = cursor_number(&line, 16) << 32;
	cursor_accept(&line, ":");
	map->device |= cursor_number(&line, 16);
	cursor_skip_spaces(&line);
	map->inode = cursor_number(&line, 10);
	cursor_skip_spaces(&line);
	map->name = cursor_left(&line) ? (const char *)line.at : "//anon";
	return !line.failed && end > map->start;
}

struct error *proc_maps_parse(char *text, size_t size, struct proc_maps *maps)
{
	*maps = (struct proc_maps){ .text = text };
	uint64_t covered = 0;
	for (struct cursor rest = cursor_over(text, size); cursor_left(&rest);) {
		struct cursor line = cursor_until(&rest, '\n');
		char *start = text + ((const char *)line.at - text);
		start[cursor_left(&line)] = 0;
		unescape_name(start);
		struct mmap_record map;
		/* Lines can overlap if the process changed while they were read. */
		if (!parse_maps_line(cursor_over(start, strlen(start)), &map) ||
		    map.start < covered)
			continue;
		covered = map.start + map.size;
		TRY_ALLOC(vec_push(&maps->lines, map));
	}
	return NULL;
}

struct error *proc_maps_read(pid_t tid, struct proc_maps *maps)
{
	char *text;
	size_t size;
	TRY(file_read(&text, &size, "/proc/%d/maps", tid));
	return proc_maps_parse(text, size, maps);
}

static struct error *read_maps_unless_gone(pid_t tid, struct proc_maps *maps)
{
	struct error *error = proc_maps_read(tid, maps);
	if (error == &error_no_memory)
		return error;
	maps->is_denied = error && error->code == EACCES;
	error_free(error);
	return NULL;
}

bool proc_stat_parse(const char *text, size_t size, struct proc_stat *stat)
{
	/* The name may hold parentheses and spaces of its own. */
	const char *open = memchr(text, '(', size), *close = memrchr(text, ')', size);
	if (!open || !close || close < open)
		return false;
	snprintf(stat->comm, sizeof(stat->comm), "%.*s", (int)(close - open - 1), open + 1);
	struct cursor rest = cursor_over(close + 1, size - (size_t)(close + 1 - text));
	cursor_skip_spaces(&rest);
	uint8_t state = cursor_u8(&rest);
	stat->has_exited = state == 'Z' || state == 'X';
	cursor_skip_spaces(&rest);
	stat->parent = (pid_t)cursor_number(&rest, 10);
	return !rest.failed;
}

bool proc_stat_read(pid_t pid, pid_t tid, struct proc_stat *stat)
{
	char path[64], text[1024];
	snprintf(path, sizeof(path), "/proc/%d/task/%d/stat", pid, tid);
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t size = fd < 0 ? -1 : read(fd, text, sizeof(text));
	return size > 0 && proc_stat_parse(text, (size_t)size, stat);
}

struct cursor proc_status_line(const char *status, const char *label)
{
	const char *line = strstr(status, label);
	return line ? cursor_over(line + strlen(label), strcspn(line + strlen(label), "\n"))
		    : cursor_over(NULL, 0);
}

struct error *proc_process_of(pid_t tid, pid_t *pid)
{
	AUTO_FREE char *text = NULL;
	TRY(file_read(&text, NULL, "/proc/%d/status", tid));
	struct cursor cursor = proc_status_line(text, "\nTgid:");
	cursor_skip_spaces(&cursor);
	*pid = (pid_t)cursor_number(&cursor, 10);
	return cursor.failed ? error_code(ESRCH, "task %d is gone", tid) : NULL;
}

static struct error *list_numbered(const char *path, pid_list *ids)
{
	AUTO(closedir) DIR *folder = opendir(path);
	if (!folder && (errno == ENOENT || errno == ESRCH))
		return NULL;
	if (!folder)
		return error_errno(errno, "cannot list %s", path);
	for (struct dirent *entry; (entry = readdir(folder));) {
		struct cursor name = cursor_over(entry->d_name, strlen(entry->d_name));
		pid_t id = (pid_t)cursor_number(&name, 10);
		if (!name.failed)
			TRY_ALLOC(vec_push(ids, id));
	}
	return NULL;
}

struct error *proc_threads(pid_t pid, pid_list *tids)
{
	char path[32];
	snprintf(path, sizeof(path), "/proc/%d/task", pid);
	return list_numbered(path, tids);
}

struct error *proc_processes(pid_list *pids)
{
	TRY(list_numbered("/proc", pids));
	pid_t own = getpid();
	for (size_t i = pids->count; i--;)
		if (pids->items[i] == own)
			vec_remove(pids, i, 1);
	return NULL;
}

static bool read_status(struct stat *status, pid_t pid, const char *file)
{
	char path[48];
	snprintf(path, sizeof(path), "/proc/%d/%s", pid, file);
	return stat(path, status) == 0;
}

bool proc_belongs_to(pid_t pid, uid_t user)
{
	struct stat status;
	return read_status(&status, pid, "") && status.st_uid == user;
}

bool proc_sees_all_processes(void)
{
	const ino_t first_namespace = 0xeffffffc; /* the kernel's PROC_PID_INIT_INO */
	struct stat status;
	return !read_status(&status, getpid(), "ns/pid") || status.st_ino == first_namespace;
}

struct kinship {
	pid_t parent, child;
};

struct error *proc_add_descendants(pid_list *pids)
{
	AUTO_VEC pid_list all = { 0 };
	TRY(proc_processes(&all));
	AUTO_VEC VEC(struct kinship) family = { 0 };
	VEC_FOREACH(pid, &all) {
		struct proc_stat stat;
		if (proc_stat_read(*pid, *pid, &stat))
			TRY_ALLOC(vec_push(&family, (struct kinship){ stat.parent, *pid }));
	}
	for (size_t i = 0; i < pids->count; i++) {
		VEC_FOREACH(link, &family) {
			if (link->parent != pids->items[i])
				continue;
			link->parent = 0; /* so that reused ids cannot make a cycle */
			TRY_ALLOC(vec_push(pids, link->child));
		}
	}
	return NULL;
}

void proc_add_allowed_cpus(pid_t tid, struct id_set *cpus)
{
	struct id_set allowed;
	if (!sched_getaffinity(tid, sizeof(allowed.words), (cpu_set_t *)allowed.words))
		ID_SET_FOREACH(cpu, &allowed)
			id_set_add(cpus, cpu);
}

bool proc_program_path(pid_t tid, char *path, size_t size)
{
	char link[32];
	snprintf(link, sizeof(link), "/proc/%d/exe", tid);
	ssize_t length = readlink(link, path, size - 1);
	path[length > 0 ? length : 0] = 0;
	return length > 0;
}

struct error *proc_command_line(pid_t pid, char **words, size_t *size)
{
	return file_read(words, size, "/proc/%d/cmdline", pid);
}

struct error *proc_entry_point(pid_t pid, uint64_t *entry)
{
	AUTO_FREE char *bytes = NULL;
	size_t size;
	TRY(file_read(&bytes, &size, "/proc/%d/auxv", pid));
	for (struct cursor vector = cursor_over(bytes, size); cursor_left(&vector);) {
		uint64_t type = cursor_u64(&vector), value = cursor_u64(&vector);
		if (type == AT_ENTRY)
			*entry = value;
	}
	return NULL;
}

size_t proc_read_memory(pid_t tid, uint64_t address, void *buffer, size_t size)
{
	struct iovec local = { buffer, size }, remote = { (void *)(uintptr_t)address, size };
	ssize_t got = process_vm_readv(tid, &local, 1, &remote, 1, 0);
	return got > 0 ? (size_t)got : 0;
}

const struct inspector proc_inspector = {
	.list_threads = proc_threads,
	.read_stat = proc_stat_read,
	.read_times = proc_process_times,
	.read_identity = proc_read_identity,
	.stolen_ns = proc_stolen_ns,
	.read_maps = read_maps_unless_gone,
	.program_path = proc_program_path,
	.read_memory = proc_read_memory,
	.thread_pointer = proc_thread_pointer,
	.open_file = module_file_open,
	.name_is_path = module_file_name_is_path,
	.open_temporary_folder = proc_open_temporary_folder,
	.read_areas = proc_read_areas,
	.count_huge_pages = proc_count_huge_pages,
	.borrows_memory = proc_borrows_memory,
	.read_settings = proc_read_settings,
};
