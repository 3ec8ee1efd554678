#include "analyzer/names/dwarf/adapter_session.h"

#include "base/text.h"

/* Only the numbered releases define a version. */
#ifdef DW_LIBDWARF_VERSION_MAJOR
typedef Dwarf_Obj_Access_Interface_a access_interface;
typedef Dwarf_Obj_Access_Methods_a access_methods;
typedef Dwarf_Obj_Access_Section_a access_section;
#if DW_LIBDWARF_VERSION_MAJOR == 0 && DW_LIBDWARF_VERSION_MINOR < 7
typedef Dwarf_Half section_index;
#else
typedef Dwarf_Unsigned section_index;
#endif
typedef Dwarf_Small byte_order;
#define LITTLE_ENDIAN_ORDER DW_END_little
#define SECTION(member) as_##member
#define METHOD(member) om_##member
#define object_finish(debug, error) dwarf_object_finish(debug)
#else
typedef Dwarf_Obj_Access_Interface access_interface;
typedef Dwarf_Obj_Access_Methods access_methods;
typedef Dwarf_Obj_Access_Section access_section;
typedef Dwarf_Half section_index;
typedef Dwarf_Endianness byte_order;
#define LITTLE_ENDIAN_ORDER DW_OBJECT_LSB
#define SECTION(member) member
#define METHOD(member) member
#define object_finish(debug, error) dwarf_object_finish(debug, error)
#endif

/* libdwarf reads the sections through these, so it sees them mapped and decompressed. */

static struct debug_section *section_at(void *file, section_index index)
{
	struct debug_sections *sections = &((struct debug_file *)file)->sections;
	return index && index <= sections->list.count ? &sections->list.items[index - 1] : NULL;
}

static bool is_for_libdwarf(const char *name)
{
	return text_starts_with(name, ".debug_") && !text_starts_with(name, ".debug_loc") &&
	       !text_starts_with(name, ".debug_rnglists") && !text_starts_with(name, ".debug_mac");
}

static int describe_section(void *file, section_index index, access_section *out, int *error)
{
	(void)error;
	const struct debug_section *section = section_at(file, index);
	*out = (access_section){ .SECTION(name) = "" };
	if (section && is_for_libdwarf(section->name)) {
		out->SECTION(name) = section->name;
		out->SECTION(type) = SHT_PROGBITS;
		out->SECTION(size) = section->size;
	}
	return DW_DLV_OK;
}

/*
 * The old libdwarf follows DW_AT_sibling while it skips an entry's children, and never returns if a
 * damaged one leads backwards. So in our copy of the abbreviations the attribute gets another name.
 */
static void hide_siblings(uint8_t *bytes, uint64_t size)
{
#ifndef DW_LIBDWARF_VERSION_MAJOR
	for (struct cursor table = cursor_over(bytes, size); cursor_left(&table);) {
		if (!cursor_uleb(&table))
			continue;
		cursor_uleb(&table); /* the tag */
		cursor_u8(&table);   /* whether it has children */
		for (uint64_t name = 1, form = 1; name || form;) {
			uint8_t *at = bytes + (table.at - bytes);
			if ((name = cursor_uleb(&table)) == DW_AT_sibling)
				*at ^= DW_AT_sibling ^ HIDDEN_SIBLING;
			if ((form = cursor_uleb(&table)) == DW_FORM_implicit_const)
				cursor_sleb(&table);
		}
	}
#endif
	(void)bytes, (void)size;
}

static int load_section(void *file, section_index index, Dwarf_Small **bytes, int *error)
{
	struct debug_section *section = section_at(file, index);
	*bytes = section ? sections_load(&((struct debug_file *)file)->sections, section) : NULL;
	if (*bytes && text_starts_with(section->name, ".debug_abbrev"))
		hide_siblings(*bytes, section->size);
	*error = DW_DLE_ELF_SECT_ERR;
	return *bytes ? DW_DLV_OK : DW_DLV_ERROR;
}

static Dwarf_Unsigned count_sections(void *file)
{
	return ((struct debug_file *)file)->sections.list.count + 1;
}

static byte_order little_endian(void *file)
{
	(void)file;
	return LITTLE_ENDIAN_ORDER;
}

static Dwarf_Small eight_bytes(void *file)
{
	(void)file;
	return sizeof(uint64_t);
}

#ifdef DW_LIBDWARF_VERSION_MAJOR
static Dwarf_Unsigned decompressed_size(void *file)
{
	const struct debug_sections *sections = &((struct debug_file *)file)->sections;
	Dwarf_Unsigned size = sections->image_size;
	VEC_FOREACH(section, &sections->list)
		size += section->size;
	return size;
}
#endif

static const access_methods methods = {
	.METHOD(get_section_info) = describe_section,
	.METHOD(load_section) = load_section,
	.METHOD(get_section_count) = count_sections,
	.METHOD(get_byte_order) = little_endian,
	.METHOD(get_length_size) = eight_bytes,
	.METHOD(get_pointer_size) = eight_bytes,
#ifdef DW_LIBDWARF_VERSION_MAJOR
	.om_get_filesize = decompressed_size,
#endif
};

struct adapter *adapter_session_start(struct debug_file *file)
{
	struct adapter *adapter = ARENA_NEW(file->arena, struct adapter);
	access_interface *interface = ARENA_NEW(file->arena, access_interface);
	if (!adapter || !interface)
		return NULL;
	*interface = (access_interface){ file, &methods };
	if (OK(dwarf_object_init_b(interface, NULL, NULL, DW_GROUPNUMBER_ANY, &adapter->debug,
				   &adapter->error)))
		return adapter;
	if (adapter->error)
		dwarf_dealloc_error(NULL, adapter->error);
	return NULL;
}

void adapter_session_end(struct adapter *adapter)
{
	object_finish(adapter->debug, &adapter->error);
}
