#include "analyzer/names/dwarf/die.h"

#include "analyzer/names/dwarf/adapter.h"
#include "base/elf/demangle.h"
#include "base/sorted.h"
#include "base/text.h"

/* Damaged references can form cycles. */
enum {
	MOST_ORIGINS = 8,
	MOST_SCOPES = 32,
};

struct signed_unit {
	uint64_t signature;
	struct unit *unit;
};

static void index_signature(struct debug_file *file, struct unit *unit)
{
	const struct attribute *id = die_attribute(&unit->root, DW_AT_GNU_dwo_id);
	if (id)
		unit->signature = id->number;
	if (!unit->signature)
		return;
	struct signed_unit *entry = map_insert(&file->signatures, &unit->signature, NULL);
	if (arena_check(file->arena, entry))
		entry->unit = unit;
}

struct debug_file *debug_file_open(struct debug_info *info, struct debug_sections *sections)
{
	struct debug_file *file = ARENA_NEW(sections->arena, struct debug_file);
	if (!file) {
		sections_close(sections);
		return NULL;
	}
	*file = (struct debug_file){ sections->arena, info, *sections };
	file->signatures = MAP_OF(struct signed_unit, signature);
	if (sections_find(&file->sections, ".debug_info"))
		adapter_open(file);
	VEC_FOREACH(unit, &file->units)
		index_signature(file, *unit);
	if (file->units.count)
		return file;
	debug_file_close(file);
	return NULL;
}

void debug_file_close(struct debug_file *file)
{
	if (!file)
		return;
	adapter_close(file);
	sections_close(&file->sections);
	vec_free(&file->units);
	map_clear(&file->signatures);
	map_clear(&file->scopes);
}

struct unit *debug_file_unit(const struct debug_file *file, uint64_t signature)
{
	const struct signed_unit *entry = file ? map_find(&file->signatures, &signature) : NULL;
	return entry ? entry->unit : NULL;
}

static struct unit *unit_around(const struct debug_file *file, uint64_t offset)
{
	size_t count = file ? file->info_unit_count : 0;
	size_t before = SORTED_COUNT(i, count, file->units.items[i]->end <= offset);
	return before < count ? file->units.items[before] : NULL;
}

struct die *die_first_child(struct die *die)
{
	if (die && !die->children_read) {
		die->children_read = true;
		adapter_read_children(die);
	}
	return die && die->child_count ? die->children : NULL;
}

struct die *die_next(struct die *die)
{
	const struct die *parent = die->parent;
	return parent && die + 1 < parent->children + parent->child_count ? die + 1 : NULL;
}

/* Descends from the root, which is how an entry comes to know its parents. */
struct die *die_at(struct unit *unit, uint64_t offset)
{
	struct die *die = unit ? &unit->root : NULL;
	while (die && die->offset != offset) {
		struct die *children = die_first_child(die);
		size_t before = SORTED_COUNT(i, die->child_count, children[i].offset <= offset);
		die = before ? &children[before - 1] : NULL;
	}
	return die;
}

const struct attribute *die_attribute(const struct die *die, uint16_t name)
{
	for (size_t i = 0; die && i < die->attribute_count; i++)
		if (die->attributes[i].name == name)
			return &die->attributes[i];
	return NULL;
}

static int64_t language_of(const struct unit *unit)
{
	const struct attribute *stated = die_attribute(&unit->root, DW_AT_language);
	return stated && stated->kind == ATTRIBUTE_NUMBER ? (int64_t)stated->number
							  : unit->user_language;
}

static struct die *cross_into(struct unit *unit, uint64_t offset, const struct die *from)
{
	if (unit && !unit->user_language)
		unit->user_language = language_of(from->unit);
	return die_at(unit, offset);
}

static struct die *follow_own(const struct die *die, uint16_t name)
{
	const struct attribute *reference = die_attribute(die, name);
	if (!reference)
		return NULL;
	const struct debug_file *file = die->unit->file;
	uint64_t offset = reference->number;
	struct unit *unit;
	switch (reference->kind) {
	case ATTRIBUTE_IN_UNIT:
		return die_at(die->unit, offset);
	case ATTRIBUTE_IN_FILE:
		return cross_into(unit_around(file, offset), offset, die);
	case ATTRIBUTE_IN_ALTERNATE:
		return cross_into(unit_around(file->alternate, offset), offset, die);
	case ATTRIBUTE_SIGNATURE:
		unit = debug_file_unit(file, reference->number);
		return unit ? die_at(unit, unit->type_offset) : NULL;
	default:
		return NULL;
	}
}

struct die *die_origin(const struct die *die)
{
	return follow_own(die, DW_AT_abstract_origin) ?: follow_own(die, DW_AT_specification)
		       ?: follow_own(die, DW_AT_signature);
}

const struct die *die_with(const struct die *die, uint16_t name)
{
	for (int i = 0; die && i < MOST_ORIGINS; i++, die = die_origin(die))
		if (die_attribute(die, name))
			return die;
	return NULL;
}

int64_t die_number(const struct die *die, uint16_t name, int64_t fallback)
{
	const struct attribute *value = die_attribute(die_with(die, name), name);
	return value && value->kind == ATTRIBUTE_NUMBER ? (int64_t)value->number : fallback;
}

const char *die_text(const struct die *die, uint16_t name)
{
	const struct attribute *value = die_attribute(die_with(die, name), name);
	return value && value->kind == ATTRIBUTE_TEXT ? value->text : NULL;
}

struct die *die_follow(const struct die *die, uint16_t name)
{
	return follow_own(die_with(die, name), name);
}

/* Link-time optimisation puts code of several languages in one unit, but not its origins. */
int64_t die_language(const struct die *die)
{
	return die ? language_of((follow_own(die, DW_AT_abstract_origin) ?: die)->unit) : 0;
}

const char *die_language_name(const struct die *die)
{
	/* Codes that are newer than some systems' dwarf.h. */
	enum {
		CXX_17 = 0x2a,
		CXX_20,
		C_17,
		FORTRAN_18,
		CXX_23 = 0x3a,
		C_23 = 0x3e,
		FORTRAN_23
	};
	switch (die_language(die)) {
	case DW_LANG_C:
	case DW_LANG_C89:
	case DW_LANG_C99:
	case DW_LANG_C11:
	case C_17:
	case C_23:
		return "c";
	case DW_LANG_C_plus_plus:
	case DW_LANG_C_plus_plus_03:
	case DW_LANG_C_plus_plus_11:
	case DW_LANG_C_plus_plus_14:
	case CXX_17:
	case CXX_20:
	case CXX_23:
		return "c++";
	case DW_LANG_Rust:
		return "rust";
	case DW_LANG_Go:
		return "go";
	case DW_LANG_Fortran77:
	case DW_LANG_Fortran90:
	case DW_LANG_Fortran95:
	case DW_LANG_Fortran03:
	case DW_LANG_Fortran08:
	case FORTRAN_18:
	case FORTRAN_23:
		return "fortran";
	default:
		return NULL;
	}
}

bool die_is_in_c(const struct die *die)
{
	return text_equal(die_language_name(die), "c");
}

bool die_is_self(const struct die *variable)
{
	return die_is(variable, DW_TAG_formal_parameter) &&
	       text_equal(die_name(variable),
			  die_language(variable) == DW_LANG_Rust ? "self" : "this") &&
	       (die_language(variable) == DW_LANG_Rust || die_with(variable, DW_AT_artificial));
}

/* Whether a block beside the variable's own declares another name on the same line. */
static bool shares_line(const struct die *variable)
{
	if (!die_is(variable->parent, DW_TAG_lexical_block))
		return false;
	int64_t line = die_number(variable, DW_AT_decl_line, 0);
	DIE_FOREACH(block, variable->parent->parent) {
		struct die *other =
			block->tag == DW_TAG_lexical_block ? die_first_child(block) : NULL;
		if (die_is(other, DW_TAG_variable) &&
		    die_number(other, DW_AT_decl_line, 0) == line &&
		    !text_equal(die_name(other), die_name(variable)))
			return true;
	}
	return false;
}

/*
 * rustc makes `iter` for each `for`, and `val` and `residual` for each `?`, without marking them as
 * artificial. Authors write `val` too, but seldom beside another variable of the same line.
 */
static bool is_made_by_rustc(const struct die *variable, const char *name)
{
	return die_is(variable, DW_TAG_variable) && die_language(variable) == DW_LANG_Rust &&
	       (text_equal(name, "iter") ||
		((text_equal(name, "val") || text_equal(name, "residual")) &&
		 shares_line(variable)));
}

bool die_is_from_source(const struct die *variable)
{
	/* The compiler's own have names such as __for_range, D.3012 or .omp_data_i. */
	const char *name = die_name(variable);
	return name && !text_starts_with(name, "__") && !strchr(name, '.') &&
	       (die_is_self(variable) || !die_with(variable, DW_AT_artificial)) &&
	       !is_made_by_rustc(variable, name);
}

const struct die *die_outside_blocks(const struct die *scope)
{
	while (die_is(scope, DW_TAG_lexical_block))
		scope = scope->parent;
	return scope;
}

const struct die *die_scope(const struct die *die)
{
	const struct die *origin;
	for (int i = 0; i < MOST_ORIGINS && (origin = die_origin(die)); i++)
		die = origin;
	const struct die *scope = die_outside_blocks(die ? die->parent : NULL);
	return scope && scope->parent ? scope : NULL;
}

const char *die_qualified_name(const struct die *die)
{
	const char *name = die_name(die);
	const struct die *scope = name ? die_scope(die) : NULL;
	for (int i = 0; name && scope && i < MOST_SCOPES; i++, scope = die_scope(scope)) {
		const char *outer = die_name(scope);
		if (die->tag != DW_TAG_subprogram && scope->tag == DW_TAG_subprogram)
			break; /* a local type or variable goes by its own name */
		if (strstr(name, "._omp_fn."))
			break; /* gcc has put its function's name in already */
		if (outer)
			name = arena_format(die->unit->file->arena, "%s::%s", outer, name);
	}
	return name;
}

const char *die_function_name(const struct die *function)
{
	const char *symbol = die_text(function, DW_AT_linkage_name)
				     ?: die_text(function, DW_AT_MIPS_linkage_name);
	return symbol && is_mangled(symbol) ? demangle(function->unit->file->arena, symbol)
					    : die_qualified_name(function);
}
