#include "analyzer/names/dwarf/line_files.h"

struct entry {
	const char *name;
	uint64_t directory;
	const uint8_t *md5;
};

typedef VEC(struct entry) entry_list;

struct file_table_reader {
	struct debug_file *file;
	struct cursor bytes;
	bool is_64_bit;
};

static const char *read_text_in(struct file_table_reader *reader, const char *section)
{
	uint64_t offset =
		reader->is_64_bit ? cursor_u64(&reader->bytes) : cursor_u32(&reader->bytes);
	struct cursor text = sections_read(&reader->file->sections, section, offset);
	return cursor_string(&text);
}

/* A text goes to `name`, a number to `directory` and 16 bytes to `md5`. Each takes some bytes. */
static struct entry read_value(struct file_table_reader *reader, uint64_t form)
{
	struct cursor *bytes = &reader->bytes;
	switch (form) {
	case DW_FORM_string:
		return (struct entry){ cursor_string(bytes) };
	case DW_FORM_line_strp:
		return (struct entry){ read_text_in(reader, ".debug_line_str") };
	case DW_FORM_strp:
		return (struct entry){ read_text_in(reader, ".debug_str") };
	case DW_FORM_udata:
		return (struct entry){ .directory = cursor_uleb(bytes) };
	case DW_FORM_data1:
		return (struct entry){ .directory = cursor_u8(bytes) };
	case DW_FORM_data2:
		return (struct entry){ .directory = cursor_u16(bytes) };
	case DW_FORM_data4:
		return (struct entry){ .directory = cursor_u32(bytes) };
	case DW_FORM_data8:
		return (struct entry){ .directory = cursor_u64(bytes) };
	case DW_FORM_data16:
		return (struct entry){ .md5 = cursor_take(bytes, MD5_BYTES) };
	case DW_FORM_block:
		cursor_take(bytes, cursor_uleb(bytes));
		break;
	default:
		cursor_fail(bytes);
	}
	return (struct entry){ 0 };
}

static bool add(struct file_table_reader *reader, entry_list *list, struct entry entry)
{
	return !reader->bytes.failed && arena_check(reader->file->arena, vec_push(list, entry));
}

/* Since DWARF 5, a list starts by describing its columns. */
static void read_described_list(struct file_table_reader *reader, entry_list *list)
{
	struct {
		uint64_t content, form;
	} columns[UINT8_MAX];
	uint8_t column_count = cursor_u8(&reader->bytes);
	for (int i = 0; i < column_count; i++) {
		columns[i].content = cursor_uleb(&reader->bytes);
		columns[i].form = cursor_uleb(&reader->bytes);
	}
	for (uint64_t left = cursor_uleb(&reader->bytes); left && column_count; left--) {
		struct entry entry = { 0 };
		for (int i = 0; i < column_count; i++) {
			struct entry value = read_value(reader, columns[i].form);
			if (columns[i].content == DW_LNCT_path)
				entry.name = value.name;
			else if (columns[i].content == DW_LNCT_directory_index)
				entry.directory = value.directory;
			else if (columns[i].content == DW_LNCT_MD5)
				entry.md5 = value.md5;
		}
		if (!add(reader, list, entry))
			return;
	}
}

static void read_plain_list(struct file_table_reader *reader, bool of_files, entry_list *list)
{
	for (struct entry entry = { 0 };
	     (entry.name = cursor_string(&reader->bytes)) && *entry.name;) {
		if (of_files) {
			entry.directory = cursor_uleb(&reader->bytes);
			cursor_uleb(&reader->bytes); /* its time and size */
			cursor_uleb(&reader->bytes);
		}
		if (!add(reader, list, entry))
			return;
	}
}

static const char *join(struct arena *arena, const char *directory, const char *name)
{
	return name && *name != '/' && directory && *directory
		       ? arena_format(arena, "%s/%s", directory, name)
		       : name;
}

/* GNU as writes zeros for the files that it has no checksum of. */
static const uint8_t *known_md5(const uint8_t *md5)
{
	return md5 && memcmp(md5, (uint8_t[MD5_BYTES]){ 0 }, MD5_BYTES) != 0 ? md5 : NULL;
}

struct line_file *line_files_read(const struct unit *unit, struct cursor tables, uint16_t version,
				  bool is_64_bit, size_t *count)
{
	struct arena *arena = unit->file->arena;
	struct file_table_reader reader = { unit->file, tables, is_64_bit };
	AUTO_VEC entry_list directories = { 0 }, files = { 0 };
	if (version >= 5) {
		read_described_list(&reader, &directories);
		read_described_list(&reader, &files);
	} else {
		add(&reader, &directories, (struct entry){ die_text(&unit->root, DW_AT_comp_dir) });
		read_plain_list(&reader, false, &directories);
		read_plain_list(&reader, true, &files);
	}
	/* The first directory is the compiler's, and the others may be relative to it. */
	for (size_t i = 1; i < directories.count; i++)
		directories.items[i].name =
			join(arena, directories.items[0].name, directories.items[i].name);
	struct line_file *table = arena_allocate(arena, files.count, sizeof(*table));
	*count = table ? files.count : 0;
	for (size_t i = 0; i < *count; i++) {
		const struct entry *file = &files.items[i];
		if (file->directory < directories.count)
			table[i].path =
				join(arena, directories.items[file->directory].name, file->name);
		table[i].md5 = known_md5(file->md5);
	}
	return table;
}
