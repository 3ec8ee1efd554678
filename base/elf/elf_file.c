/* Opening a file, its segments and its build id. */
#include "base/elf/elf_file.h"

#include <errno.h>

#include "base/elf/internal.h"
#include "base/number.h"
#include "base/shortage.h"
#include "base/text.h"

enum {
	SMALLEST_PAGE_BYTES = 4096,
	LONGEST_BUILD_ID_BYTES = 256,
	LARGEST_NOTES_BYTES = 1 << 20,
};

static int compare_segments(const void *left, const void *right)
{
	const struct elf_segment *a = left, *b = right;
	return COMPARE(a->address, b->address);
}

static struct error *take_build_id(struct elf_file *file, Elf_Data *notes)
{
	GElf_Nhdr note;
	size_t at = 0, name, value;
	while (notes && !file->build_id && (at = gelf_getnote(notes, at, &note, &name, &value))) {
		const char *bytes = notes->d_buf;
		if (note.n_type != NT_GNU_BUILD_ID || note.n_namesz != sizeof(ELF_NOTE_GNU) ||
		    memcmp(bytes + name, ELF_NOTE_GNU, sizeof(ELF_NOTE_GNU)) != 0 ||
		    !note.n_descsz || note.n_descsz > LONGEST_BUILD_ID_BYTES)
			continue;
		TRY_ALLOC(file->build_id = malloc(2 * note.n_descsz + 1));
		text_hex(file->build_id, bytes + value, note.n_descsz);
	}
	return NULL;
}

/* Sections come first: in a separate debug file the segments' offsets mean nothing. */
static struct error *read_note_sections(struct elf_file *file)
{
	for (Elf_Scn *section = NULL;
	     !file->build_id && (section = elf_nextscn(file->elf, section));) {
		GElf_Shdr header;
		if (gelf_getshdr(section, &header) && header.sh_type == SHT_NOTE &&
		    header.sh_size <= LARGEST_NOTES_BYTES)
			TRY(take_build_id(file, elf_getdata(section, NULL)));
	}
	return NULL;
}

static struct error *read_note_segment(struct elf_file *file, const GElf_Phdr *header)
{
	if (file->build_id || header->p_filesz > LARGEST_NOTES_BYTES)
		return NULL;
	Elf_Type type = header->p_align == 8 ? ELF_T_NHDR8 : ELF_T_NHDR;
	return take_build_id(file, elf_getdata_rawchunk(file->elf, (int64_t)header->p_offset,
							header->p_filesz, type));
}

static struct error *add_segment(struct elf_file *file, const GElf_Phdr *header)
{
	if (MAX(header->p_memsz, header->p_filesz) > UINT64_MAX - header->p_vaddr ||
	    header->p_filesz > INT64_MAX || header->p_offset > INT64_MAX - header->p_filesz)
		return NULL;
	struct elf_segment segment = {
		.address = header->p_vaddr,
		.memory_size = header->p_memsz,
		.offset = header->p_offset,
		.file_size = header->p_filesz,
		.alignment = __builtin_popcountll(header->p_align) == 1 ? header->p_align : 1,
		.executable = header->p_flags & PF_X,
		.writable = header->p_flags & PF_W,
	};
	switch (header->p_type) {
	case PT_LOAD:
		TRY_ALLOC(vec_push(&file->segments, segment));
		return NULL;
	case PT_TLS:
		file->tls = segment;
		file->has_tls = true;
		return NULL;
	case PT_GNU_EH_FRAME:
		file->frame_header = segment;
		return NULL;
	case PT_NOTE:
		return read_note_segment(file, header);
	default:
		return NULL;
	}
}

static struct error *read_headers(struct elf_file *file)
{
	elf_version(EV_CURRENT);
	errno = 0;
	/* Not ELF_C_READ_MMAP: touching a mapping of a file that has since shrunk is fatal. */
	file->elf = file->image ? elf_memory(file->image, file->image_size)
				: elf_begin(file->fd, ELF_C_READ, NULL);
	if (!file->elf && errno == ENOMEM)
		return &error_no_memory;
	if (elf_kind(file->elf) != ELF_K_ELF || !gelf_getehdr(file->elf, &file->header))
		return error_code(ENOEXEC, "not an ELF file");
	TRY(read_note_sections(file));

	GElf_Phdr header;
	for (int i = 0; gelf_getphdr(file->elf, i, &header); i++)
		TRY(add_segment(file, &header));
	vec_sort(&file->segments, compare_segments);
	return NULL;
}

static struct error *open_descriptor(int fd, struct elf_file **file)
{
	AUTO_CLOSE int owned = fd;
	AUTO(elf_file_close) struct elf_file *opened = calloc(1, sizeof(*opened));
	TRY_ALLOC(opened);
	opened->fd = TAKE_FD(owned);
	if (fstat(fd, &opened->opened))
		return error_errno(errno, "cannot examine the file");
	TRY(read_headers(opened));
	*file = TAKE(opened);
	return NULL;
}

struct error *elf_file_open(int fd, struct elf_file **file)
{
	struct error *error = open_descriptor(fd, file);
	if (error)
		shortage_note(error->code);
	return error;
}

struct error *elf_file_from_bytes(const void *bytes, size_t size, struct elf_file **file)
{
	if (size < EI_NIDENT)
		return error_code(ENOEXEC, "not an ELF file");
	AUTO(elf_file_close) struct elf_file *opened = calloc(1, sizeof(*opened));
	TRY_ALLOC(opened);
	opened->fd = -1;
	TRY_ALLOC(opened->image = malloc(size));
	memcpy(opened->image, bytes, size);
	opened->image_size = size;
	TRY(read_headers(opened));
	*file = TAKE(opened);
	return NULL;
}

void elf_file_close(struct elf_file *file)
{
	if (!file)
		return;
	elf_symbols_clear(file);
	vec_free(&file->frames);
	free(file->frame_bytes);
	vec_free(&file->segments);
	free(file->build_id);
	elf_end(file->elf);
	free(file->image);
	if (file->fd >= 0)
		close(file->fd);
	free(file);
}

int elf_file_fd(const struct elf_file *file)
{
	return file->fd;
}

Elf *elf_file_handle(const struct elf_file *file)
{
	return file->elf;
}

bool elf_file_is_x86_64(const struct elf_file *file)
{
	return file->header.e_machine == EM_X86_64 &&
	       file->header.e_ident[EI_CLASS] == ELFCLASS64 &&
	       file->header.e_ident[EI_DATA] == ELFDATA2LSB;
}

const char *elf_file_build_id(const struct elf_file *file)
{
	return file->build_id;
}

const struct elf_segment *elf_file_segments(const struct elf_file *file, size_t *count)
{
	*count = file->segments.count;
	return file->segments.items;
}

const struct elf_segment *elf_file_tls(const struct elf_file *file)
{
	return file->has_tls ? &file->tls : NULL;
}

bool elf_file_text_bias(const struct elf_file *file, uint64_t offset, uint64_t *bias)
{
	/* A mapping starts on a page, so it may start a little before its segment does. */
	const struct elf_segment *nearest = NULL;
	VEC_FOREACH(segment, &file->segments) {
		uint64_t page = MAX(segment->alignment, SMALLEST_PAGE_BYTES);
		if (segment->executable && offset >= align_down(segment->offset, page) &&
		    offset < segment->offset + segment->file_size &&
		    (!nearest || segment->offset < nearest->offset))
			nearest = segment;
	}
	if (nearest)
		*bias = nearest->address - nearest->offset;
	return nearest;
}

bool elf_file_is_intact(const struct elf_file *file)
{
	struct stat now;
	if (file->image)
		return true;
	if (fstat(file->fd, &now)) {
		shortage_note(errno);
		return false;
	}
	return now.st_size == file->opened.st_size &&
	       now.st_mtim.tv_sec == file->opened.st_mtim.tv_sec &&
	       now.st_mtim.tv_nsec == file->opened.st_mtim.tv_nsec;
}

static const struct elf_segment *segment_at(const struct elf_file *file, uint64_t address)
{
	VEC_FOREACH(segment, &file->segments)
		if (address - segment->address < segment->file_size)
			return segment;
	return NULL;
}

size_t elf_file_stored_size(const struct elf_file *file, uint64_t address)
{
	const struct elf_segment *segment = segment_at(file, address);
	if (!segment)
		return 0;
	uint64_t whole = file->image ? file->image_size : (uint64_t)file->opened.st_size;
	uint64_t offset = segment->offset + (address - segment->address);
	uint64_t end = MIN(segment->offset + segment->file_size, whole);
	return offset < end ? end - offset : 0;
}

size_t elf_file_read(const struct elf_file *file, uint64_t address, void *buffer, size_t size)
{
	size_t stored = elf_file_stored_size(file, address);
	size = MIN(size, stored);
	if (!size)
		return 0;
	const struct elf_segment *segment = segment_at(file, address);
	uint64_t offset = segment->offset + (address - segment->address);
	if (file->image) {
		memcpy(buffer, file->image + offset, size);
		return size;
	}
	ssize_t got = TEMP_FAILURE_RETRY(pread(file->fd, buffer, size, (off_t)offset));
	if (got < 0)
		shortage_note(errno);
	return got > 0 && elf_file_is_intact(file) ? (size_t)got : 0;
}

Elf_Scn *elf_file_section(const struct elf_file *file, const char *name, GElf_Shdr *header)
{
	size_t names;
	if (elf_getshdrstrndx(file->elf, &names))
		return NULL;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));)
		if (gelf_getshdr(section, header) && header->sh_type != SHT_NOBITS &&
		    text_equal(elf_strptr(file->elf, names, header->sh_name), name))
			return section;
	return NULL;
}

bool elf_file_is_linked_by_gold(const struct elf_file *file)
{
	GElf_Shdr header;
	return elf_file_section(file, ".note.gnu.gold-version", &header);
}
