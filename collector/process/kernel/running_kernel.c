#include "collector/process/kernel/running_kernel.h"

#include <fcntl.h>
#include <gelf.h>

#include "base/file.h"
#include "base/number.h"
#include "base/text.h"

void running_kernel_build_id(char hex[BUILD_ID_TEXT_BYTES])
{
	AUTO_FREE char *bytes = NULL;
	size_t size = 0;
	*hex = 0;
	error_free(file_read(&bytes, &size, "/sys/kernel/notes"));
	for (struct cursor notes = cursor_over(bytes, size);
	     cursor_left(&notes) && !notes.failed;) {
		Elf64_Nhdr note;
		cursor_copy(&notes, &note, sizeof(note));
		const char *owner = cursor_take(&notes, align_up(note.n_namesz, 4));
		const void *body = cursor_take(&notes, align_up(note.n_descsz, 4));
		if (!notes.failed && note.n_type == NT_GNU_BUILD_ID &&
		    note.n_namesz == sizeof("GNU") && memcmp(owner, "GNU", sizeof("GNU")) == 0 &&
		    note.n_descsz <= BUILD_ID_TEXT_BYTES / 2)
			text_hex(hex, body, note.n_descsz);
	}
}

const char *running_kernel_why_hidden(void)
{
	int64_t level = 0;
	error_free(file_read_number(&level, 10, "/proc/sys/kernel/kptr_restrict"));
	if (access(RUNNING_KALLSYMS, R_OK))
		return RUNNING_KALLSYMS
			" cannot be read: use a kernel with CONFIG_KALLSYMS, outside any sandbox";
	if (level >= 2)
		return "kernel.kptr_restrict is 2: run `sudo sysctl kernel.kptr_restrict=1`, and record as root or with CAP_SYSLOG";
	if (level == 1)
		return "kernel.kptr_restrict is 1: give loadstone CAP_SYSLOG, or run `sudo sysctl kernel.kptr_restrict=0`";
	return RUNNING_KALLSYMS
		" hides their addresses: give loadstone CAP_SYSLOG, or run `sudo sysctl kernel.perf_event_paranoid=1`";
}

void kernel_memory_open(struct kernel_memory *memory)
{
	AUTO_CLOSE int fd = open("/proc/kcore", O_RDONLY | O_CLOEXEC);
	elf_version(EV_CURRENT);
	if (fd >= 0 && (memory->core = elf_begin(fd, ELF_C_READ, NULL)))
		memory->fd = TAKE_FD(fd);
}

void kernel_memory_close(struct kernel_memory *memory)
{
	if (!memory->core)
		return;
	elf_end(TAKE(memory->core));
	close(memory->fd);
}

bool kernel_memory_read(const struct kernel_memory *memory, uint64_t address, void *buffer,
			size_t size)
{
	GElf_Phdr part;
	for (int i = 0; gelf_getphdr(memory->core, i, &part); i++)
		if (part.p_type == PT_LOAD && address - part.p_vaddr < part.p_filesz)
			return pread(memory->fd, buffer, size,
				     (off_t)(part.p_offset + address - part.p_vaddr)) ==
			       (ssize_t)size;
	return false;
}
