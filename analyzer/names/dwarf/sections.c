#include "analyzer/names/dwarf/sections.h"

#include <endian.h>
#include <errno.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <zstd.h>

#include "base/shortage.h"
#include "base/text.h"

enum {
	/* The first three are ELF's ch_type. */
	COMPRESSION_NONE,
	COMPRESSION_ZLIB,
	COMPRESSION_ZSTD,
	COMPRESSION_GNU = -1,
	LARGEST_RATIO = 1024, /* zlib's limit; a header that claims more is damaged */
};

static struct cursor stored_bytes(const struct debug_sections *sections, Elf_Scn *section)
{
	const Elf64_Shdr *header = elf64_getshdr(section);
	struct cursor image = cursor_over(sections->image, sections->image_size);
	cursor_take(&image, header->sh_offset);
	return cursor_slice(&image, header->sh_size);
}

static bool describe(const struct debug_sections *sections, const char *name,
		     struct debug_section *section)
{
	const Elf64_Shdr *header = elf64_getshdr(section->stored);
	struct cursor bytes = stored_bytes(sections, section->stored);
	section->size = header->sh_size;
	if (text_starts_with(name, ".zdebug_")) {
		name++;
		section->compression = COMPRESSION_GNU;
		cursor_take(&bytes, strlen("ZLIB"));
		section->size = be64toh(cursor_u64(&bytes));
	} else if (header->sh_flags & SHF_COMPRESSED) {
		Elf64_Chdr compressed;
		cursor_copy(&bytes, &compressed, sizeof(compressed));
		section->compression = (int)compressed.ch_type;
		section->size = compressed.ch_size;
	}
	snprintf(section->name, sizeof(section->name), ".%s", name + 1);
	return !bytes.failed && section->size && section->size / LARGEST_RATIO <= header->sh_size &&
	       header->sh_type != SHT_NOBITS &&
	       (text_starts_with(section->name, ".debug_") ||
		text_starts_with(section->name, ".gnu_debug"));
}

void sections_open(struct debug_sections *sections, struct arena *arena, int fd)
{
	*sections = (struct debug_sections){ .arena = arena };
	struct stat status;
	/* Writable because libelf updates a section's header when it decompresses it. */
	void *image = fstat(fd, &status)
			      ? MAP_FAILED
			      : mmap(NULL, (size_t)status.st_size, PROT_READ | PROT_WRITE,
				     MAP_PRIVATE | MAP_NORESERVE, fd, 0);
	if (image == MAP_FAILED) {
		shortage_note(errno);
		return;
	}
	sections->image = image;
	sections->image_size = (size_t)status.st_size;
	sections->elf = elf_memory(image, sections->image_size);
	const Elf64_Ehdr *file = elf64_getehdr(sections->elf);
	size_t names;
	if (!file || file->e_ident[EI_DATA] != ELFDATA2LSB || file->e_shoff % sizeof(uint64_t) ||
	    elf_getshdrstrndx(sections->elf, &names))
		return;
	for (Elf_Scn *stored = NULL; (stored = elf_nextscn(sections->elf, stored));) {
		const Elf64_Shdr *header = elf64_getshdr(stored);
		const char *name =
			header ? elf_strptr(sections->elf, names, header->sh_name) : NULL;
		struct debug_section section = { .stored = stored };
		if (name && *name && describe(sections, name, &section))
			arena_check(arena, vec_push(&sections->list, section));
	}
}

void sections_close(struct debug_sections *sections)
{
	VEC_FOREACH(section, &sections->list)
		if (section->compression == COMPRESSION_ZSTD)
			free(section->bytes);
	vec_free(&sections->list);
	elf_end(sections->elf);
	if (sections->image)
		munmap(sections->image, sections->image_size);
	*sections = (struct debug_sections){ 0 };
}

uint64_t sections_measure(struct arena *arena, int fd)
{
	CLEANUP(sections_close) struct debug_sections sections;
	sections_open(&sections, arena, fd);
	uint64_t bytes = 0;
	VEC_FOREACH(section, &sections.list)
		if (!text_starts_with(section->name, ".debug_mac")) /* macros are never read */
			bytes += section->size;
	return bytes;
}

struct debug_section *sections_find(const struct debug_sections *sections, const char *name)
{
	VEC_FOREACH(section, &sections->list) {
		if (!text_starts_with(section->name, name))
			continue;
		const char *rest = section->name + strlen(name);
		if (!*rest || text_equal(rest, ".dwo"))
			return section;
	}
	return NULL;
}

static uint8_t *unpack_zstd(struct debug_sections *sections, const struct debug_section *section)
{
	struct cursor stored = stored_bytes(sections, section->stored);
	cursor_take(&stored, sizeof(Elf64_Chdr));
	AUTO_FREE uint8_t *bytes = malloc(section->size);
	if (!arena_check(sections->arena, bytes) ||
	    ZSTD_decompress(bytes, section->size, stored.at, cursor_left(&stored)) != section->size)
		return NULL;
	return TAKE(bytes);
}

static uint8_t *unpack_zlib(const struct debug_section *section)
{
	int done = section->compression == COMPRESSION_GNU ? elf_compress_gnu(section->stored, 0, 0)
							   : elf_compress(section->stored, 0, 0);
	const Elf_Data *data = done > 0 ? elf_getdata(section->stored, NULL) : NULL;
	return data && data->d_size == section->size ? data->d_buf : NULL;
}

uint8_t *sections_load(struct debug_sections *sections, struct debug_section *section)
{
	if (section->loaded)
		return section->bytes;
	section->loaded = true;
	if (section->compression == COMPRESSION_NONE)
		section->bytes = (uint8_t *)stored_bytes(sections, section->stored).at;
	else if (section->compression == COMPRESSION_ZSTD)
		section->bytes = unpack_zstd(sections, section);
	else
		section->bytes = unpack_zlib(section);
	return section->bytes;
}

struct cursor sections_read(struct debug_sections *sections, const char *name, uint64_t offset)
{
	struct debug_section *section = sections_find(sections, name);
	const uint8_t *bytes = section ? sections_load(sections, section) : NULL;
	struct cursor cursor = cursor_over(bytes, bytes ? section->size : 0);
	cursor.failed = !cursor_take(&cursor, offset);
	return cursor;
}
