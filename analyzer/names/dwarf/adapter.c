#include "analyzer/names/dwarf/adapter.h"

#include "analyzer/names/dwarf/adapter_session.h"

enum {
	MOST_ATTRIBUTES = 24,
	DEEPEST_TREE = 128,
};

static bool is_wanted(Dwarf_Half name)
{
	static const Dwarf_Half unwanted[] = { DW_AT_sibling,	    HIDDEN_SIBLING,
					       DW_AT_decl_column,   DW_AT_call_column,
					       DW_AT_external,	    DW_AT_prototyped,
					       DW_AT_accessibility, DW_AT_const_value,
					       DW_AT_GNU_locviews };
	for (size_t i = 0; i < sizeof(unwanted) / sizeof(*unwanted); i++)
		if (name == unwanted[i])
			return false;
	return true;
}

static bool read_bytes(struct adapter *adapter, Dwarf_Attribute source, Dwarf_Half form,
		       struct attribute *out)
{
	Dwarf_Unsigned size;
	Dwarf_Ptr bytes;
	Dwarf_Block *block;
	if (form == DW_FORM_exprloc) {
		if (!OK(dwarf_formexprloc(source, &size, &bytes, &adapter->error)))
			return false;
	} else {
		if (!OK(dwarf_formblock(source, &block, &adapter->error)))
			return false;
		size = block->bl_len;
		bytes = block->bl_data;
		dwarf_dealloc(adapter->debug, block, DW_DLA_BLOCK);
	}
	out->kind = ATTRIBUTE_BYTES;
	out->bytes = bytes;
	out->size = (uint32_t)size;
	return true;
}

/* The form alone says which file a reference points into: libdwarf gives just an offset. */
static bool read_value(struct debug_file *file, Dwarf_Attribute source, Dwarf_Half form,
		       struct attribute *out)
{
	Dwarf_Error *error = &file->adapter->error;
	Dwarf_Unsigned number = 0;
	int status;
	switch (form) {
	case DW_FORM_GNU_strp_alt:
	case DW_FORM_strp_sup:
		if (!file->alternate)
			return false;
		/* fallthrough */
	case DW_FORM_string:
	case DW_FORM_strp:
	case DW_FORM_line_strp:
	case DW_FORM_strx:
	case DW_FORM_strx1 ... DW_FORM_strx4:
	case DW_FORM_GNU_str_index:
		out->kind = ATTRIBUTE_TEXT;
		return OK(dwarf_formstring(source, (char **)&out->text, error));
	case DW_FORM_exprloc:
	case DW_FORM_block:
	case DW_FORM_block1:
	case DW_FORM_block2:
	case DW_FORM_block4:
		return read_bytes(file->adapter, source, form, out);
	case DW_FORM_ref1 ... DW_FORM_ref_udata:
		out->kind = ATTRIBUTE_IN_UNIT;
		status = dwarf_global_formref(source, &number, error);
		break;
	case DW_FORM_ref_addr:
		out->kind = ATTRIBUTE_IN_FILE;
		status = dwarf_global_formref(source, &number, error);
		break;
	case DW_FORM_GNU_ref_alt:
	case DW_FORM_ref_sup4:
	case DW_FORM_ref_sup8:
		out->kind = ATTRIBUTE_IN_ALTERNATE;
		status = dwarf_global_formref(source, &number, error);
		break;
	case DW_FORM_ref_sig8:
		out->kind = ATTRIBUTE_SIGNATURE;
		status = dwarf_formsig8(source, (Dwarf_Sig8 *)&number, error);
		break;
	case DW_FORM_addr:
		out->kind = ATTRIBUTE_ADDRESS;
		status = dwarf_formaddr(source, &number, error);
		break;
	case DW_FORM_addrx:
	case DW_FORM_addrx1 ... DW_FORM_addrx4:
	case DW_FORM_GNU_addr_index:
		out->kind = ATTRIBUTE_ADDRESS_INDEX;
		status = dwarf_get_debug_addr_index(source, &number, error);
		break;
	case DW_FORM_sec_offset:
		out->kind = ATTRIBUTE_LIST_OFFSET;
		status = dwarf_global_formref(source, &number, error);
		break;
	case DW_FORM_loclistx:
	case DW_FORM_rnglistx:
		out->kind = ATTRIBUTE_LIST_INDEX;
		status = dwarf_formudata(source, &number, error);
		break;
	case DW_FORM_sdata:
	case DW_FORM_implicit_const:
		status = dwarf_formsdata(source, (Dwarf_Signed *)&number, error);
		break;
	case DW_FORM_data1:
	case DW_FORM_data2:
	case DW_FORM_data4:
	case DW_FORM_data8:
	case DW_FORM_udata:
	case DW_FORM_flag:
		status = dwarf_formudata(source, &number, error);
		break;
	case DW_FORM_flag_present:
		out->number = true;
		return true;
	default:
		return false;
	}
	out->number = number;
	return OK(status);
}

static void read_attributes(Dwarf_Die source, struct die *die,
			    struct attribute room[static MOST_ATTRIBUTES])
{
	struct debug_file *file = die->unit->file;
	Dwarf_Error *error = &file->adapter->error;
	Dwarf_Attribute *list;
	Dwarf_Signed count;
	die->attributes = room;
	if (!OK(dwarf_attrlist(source, &list, &count, error)))
		return;
	for (Dwarf_Signed i = 0; i < count; i++) {
		struct attribute value = { 0 };
		Dwarf_Half form;
		if (die->attribute_count < MOST_ATTRIBUTES &&
		    OK(dwarf_whatattr(list[i], &value.name, error)) && is_wanted(value.name) &&
		    OK(dwarf_whatform(list[i], &form, error)) &&
		    read_value(file, list[i], form, &value))
			room[die->attribute_count++] = value;
		dwarf_dealloc_attribute(list[i]);
	}
	dwarf_dealloc(file->adapter->debug, list, DW_DLA_LIST);
}

static struct die identify(struct unit *unit, Dwarf_Die source)
{
	Dwarf_Error *error = &unit->file->adapter->error;
	Dwarf_Half tag = 0;
	Dwarf_Off offset = 0;
	dwarf_tag(source, &tag, error);
	dwarf_dieoffset(source, &offset, error);
	return (struct die){ .unit = unit, .tag = tag, .offset = offset };
}

static struct die read_die(struct unit *unit, Dwarf_Die source)
{
	struct die die = identify(unit, source);
	struct attribute room[MOST_ATTRIBUTES];
	read_attributes(source, &die, room);
	die.attributes = arena_copy(unit->file->arena, room, die.attribute_count, sizeof(*room));
	if (!die.attributes)
		die.attribute_count = 0;
	return die;
}

static Dwarf_Die open_die(const struct die *die)
{
	struct adapter *adapter = die->unit->file->adapter;
	Dwarf_Die source;
	return OK(dwarf_offdie_b(adapter->debug, die->offset, !die->unit->in_types_section, &source,
				 &adapter->error))
		       ? source
		       : NULL;
}

DEFINE_AUTO(struct Dwarf_Die_s, dwarf_dealloc_die);

static Dwarf_Die first_child(struct unit *unit, Dwarf_Die parent)
{
	Dwarf_Die child;
	return parent && OK(dwarf_child(parent, &child, &unit->file->adapter->error)) ? child
										      : NULL;
}

/* Releases `source`. A damaged DW_AT_sibling must not lead backwards. */
static Dwarf_Die step(struct unit *unit, Dwarf_Die source)
{
	struct adapter *adapter = unit->file->adapter;
	AUTO(dwarf_dealloc_die) Dwarf_Die previous = source, next = NULL;
	if (!OK(dwarf_siblingof_b(adapter->debug, previous, !unit->in_types_section, &next,
				  &adapter->error)) ||
	    identify(unit, next).offset <= identify(unit, previous).offset)
		return NULL;
	return TAKE(next);
}

void adapter_read_children(struct die *parent)
{
	struct unit *unit = parent->unit;
	struct arena *arena = unit->file->arena;
	AUTO(dwarf_dealloc_die) Dwarf_Die source = open_die(parent);
	AUTO_VEC VEC(struct die) children = { 0 };
	for (Dwarf_Die child = first_child(unit, source); child; child = step(unit, child)) {
		struct die die = read_die(unit, child);
		die.parent = parent;
		arena_check(arena, vec_push(&children, die));
	}
	parent->children = arena_copy(arena, children.items, children.count, sizeof(struct die));
	parent->child_count = parent->children ? (uint32_t)children.count : 0;
}

/* Answered from the abbreviation, without decoding: most entries of most units are these. */
static bool is_prototype(const struct die *die, Dwarf_Die source)
{
	Dwarf_Bool declared = false;
	if (die->tag == DW_TAG_subprogram)
		dwarf_hasattr(source, DW_AT_declaration, &declared,
			      &die->unit->file->adapter->error);
	return declared;
}

static void scan_children(struct unit *unit, Dwarf_Die parent, struct adapter_visitor *visitor,
			  uint64_t scope, int depth, uint64_t *reached)
{
	for (Dwarf_Die child = first_child(unit, parent); child; child = step(unit, child)) {
		struct die die = identify(unit, child);
		if (die.offset <= *reached)
			continue;
		*reached = die.offset;
		uint64_t inner = scope;
		if (visitor->wants(die.tag) && !is_prototype(&die, child)) {
			struct attribute room[MOST_ATTRIBUTES];
			read_attributes(child, &die, room);
			inner = visitor->visit(visitor, &die, scope);
		} else if (die.tag != DW_TAG_lexical_block && die.tag != DW_TAG_module) {
			continue;
		}
		if (depth < DEEPEST_TREE)
			scan_children(unit, child, visitor, inner, depth + 1, reached);
	}
}

void adapter_scan(struct unit *unit, struct adapter_visitor *visitor, uint64_t scope)
{
	AUTO(dwarf_dealloc_die) Dwarf_Die root = open_die(&unit->root);
	scan_children(unit, root, visitor, scope, 0, &(uint64_t){ 0 });
}

static void read_units(struct debug_file *file, bool in_types_section)
{
	struct adapter *adapter = file->adapter;
	for (uint64_t start = 0;;) {
		Dwarf_Unsigned length, abbreviations, type_offset = 0, end, signature = 0;
		Dwarf_Half version, address_size, offset_size, extension_size, kind;
		if (!OK(dwarf_next_cu_header_d(adapter->debug, !in_types_section, &length, &version,
					       &abbreviations, &address_size, &offset_size,
					       &extension_size, (Dwarf_Sig8 *)&signature,
					       &type_offset, &end, &kind, &adapter->error)))
			return;
		AUTO(dwarf_dealloc_die) Dwarf_Die root = NULL;
		struct unit *unit = ARENA_NEW(file->arena, struct unit);
		if (!unit || end <= start ||
		    !OK(dwarf_siblingof_b(adapter->debug, NULL, !in_types_section, &root,
					  &adapter->error)))
			return;
		*unit = (struct unit){
			.file = file,
			.start = start,
			.end = end,
			.signature = signature,
			.type_offset = type_offset ? start + type_offset : 0,
			.version = version,
			.offset_size = offset_size,
			.in_types_section = in_types_section,
			.skeleton = unit,
		};
		unit->root = read_die(unit, root);
		arena_check(file->arena, vec_push(&file->units, unit));
		start = end;
	}
}

void adapter_open(struct debug_file *file)
{
	if (!(file->adapter = adapter_session_start(file)))
		return;
	read_units(file, false);
	file->info_unit_count = file->units.count;
	read_units(file, true);
}

void adapter_close(struct debug_file *file)
{
	if (file->adapter)
		adapter_session_end(file->adapter);
	file->adapter = NULL;
}

void adapter_set_alternate(struct debug_file *file, struct debug_file *alternate)
{
	if (OK(dwarf_set_tied_dbg(file->adapter->debug, alternate->adapter->debug,
				  &file->adapter->error)))
		file->alternate = alternate;
}
