#include "analyzer/names/source/quotation.h"

#include "analyzer/names/dwarf/library.h"
#include "analyzer/names/dwarf/lines.h"
#include "base/number.h"
#include "base/text.h"

enum {
	MOST_MEMBERS = 500,
	MOST_FILES = 300,	 /* to search for a type whose place the compiler does not state */
	MOST_LINES_AFTER = 3000, /* from a class's last data member to its end */
};

struct dialect {
	const char *language;
	bool (*quote)(struct quotation *quotation, const struct token *at);
	struct syntax syntax;
};

static const struct dialect dialects[] = {
	{ "c", quote_c, { "//", "\"'", .has_directives = true } },
	{ "c++", quote_c, { "//", "\"'", .has_directives = true } },
	{ "rust", quote_rust, { "//", "\"'", .has_lifetimes = true } },
	{ "go", quote_go, { "//", "\"'`" } },
	{ "fortran", quote_fortran, { "!", "\"'", .has_directives = true, .is_fortran = true } },
};

const char *quotation_text(const struct quotation *quotation, const struct token *first,
			   const struct token *last)
{
	return tokens_excerpt(quotation->arena, first->start, last->end);
}

void quotation_add(struct quotation *quotation, const char *text, const struct token *first,
		   const struct token *last)
{
	struct arena *arena = quotation->arena;
	struct quoted_member *member = &quotation->members[quotation->quoted++];
	const char *remark = last ? tokens_excerpt(arena, last->end, last->remark_end) : "";
	member->comment = first ? tokens_excerpt(arena, first[-1].remark_end, first->start) : "";
	member->text = arena_format(arena, "%s%s%s", text ?: "", *remark ? " " : "", remark);
}

static bool list_members(struct quotation *quotation)
{
	AUTO_VEC VEC(struct quoted_member) list = { 0 };
	DIE_FOREACH(child, quotation->type->die) {
		if (child->tag != DW_TAG_member || die_attribute(child, DW_AT_declaration) ||
		    die_attribute(child, DW_AT_artificial))
			continue;
		struct quoted_member member = { child, die_name(child) };
		member.line = die_number(member.name ? child : die_type(child), DW_AT_decl_line, 0);
		if (!arena_check(quotation->arena, vec_push(&list, member)))
			return false;
	}
	quotation->members =
		arena_copy(quotation->arena, list.items, list.count, sizeof(*list.items));
	quotation->count = list.count;
	return quotation->members && list.count && list.count <= MOST_MEMBERS;
}

static const struct dialect *dialect_of(const struct type *type)
{
	for (size_t i = 0; i < COUNT_OF(dialects); i++)
		if (text_equal(dialects[i].language, die_language_name(type->die)))
			return &dialects[i];
	return NULL;
}

int quotation_search(const struct source_text *source, size_t lines, const struct quotation *model,
		     struct quotation *found)
{
	const struct dialect *dialect = dialect_of(model->type);
	CLEANUP(tokens_clear) struct tokens tokens = { 0 };
	if (!arena_check(model->arena, tokens_read(source, lines, &dialect->syntax, &tokens)))
		return 0;
	int count = 0;
	VEC_FOREACH(token, &tokens.list) {
		struct quotation trial = *model;
		if (token->kind != TOKEN_WORD || !dialect->quote(&trial, token) ||
		    quotation_next(&trial))
			continue;
		trial.members = arena_copy(model->arena, trial.members, trial.count,
					   sizeof(*trial.members));
		if (trial.members && !count++)
			*found = trial;
	}
	return count;
}

static bool mentions(const struct source_text *source, const char *name)
{
	for (size_t i = 0; i < source->line_count; i++)
		if (strcasestr(source->lines[i], name))
			return true;
	return false;
}

/* Old Fortran gives columns a meaning, which a quotation would not keep. */
static bool is_fixed_form(const char *path)
{
	const char *extension = strrchr(path, '.') ?: "";
	return !strcasecmp(extension, ".f") || !strcasecmp(extension, ".for");
}

/* Go has a unit for each package. The others' units of one build share their folder. */
static bool may_declare(const struct unit *unit, const struct quotation *model)
{
	const struct die *type = model->type->die;
	if (die_language(&unit->root) != die_language(type))
		return false;
	if (die_language(type) != DW_LANG_Go)
		return text_equal(die_text(&unit->root, DW_AT_comp_dir),
				  die_text(&type->unit->root, DW_AT_comp_dir));
	const char *package = die_name(&unit->root);
	return package && text_starts_with(die_name(type), package) &&
	       die_name(type)[strlen(package)] == '.';
}

/* Only C and C++ compilers say where a type is. For the others, just one declaration must fit. */
static int search_build(struct naming *naming, struct named_module *module,
			const struct quotation *model, struct quotation *found)
{
	AUTO_VEC VEC(const char *) paths = { 0 };
	int count = 0;
	VEC_FOREACH(unit, &debug_info_main_file(module->binary->debug)->units) {
		size_t file_count = 0;
		const struct line_file *files =
			may_declare(*unit, model) ? lines_files(*unit, &file_count) : NULL;
		for (size_t i = 0; i < file_count && paths.count < MOST_FILES; i++) {
			const char *path = files[i].path;
			bool is_new = path && !library_has_file(path) && !is_fixed_form(path);
			VEC_FOREACH(seen, &paths)
				is_new &= !text_equal(*seen, path);
			if (!is_new || !arena_check(model->arena, vec_push(&paths, path)))
				continue;
			const struct source_text *source = source_text_of(naming, module, path);
			if (mentions(source, model->name))
				count += quotation_search(source, SIZE_MAX, model, found);
		}
	}
	return count;
}

static const char *bare_name(struct arena *arena, const struct die *type)
{
	const char *name = die_name(type);
	if (!name)
		return NULL;
	size_t length = strcspn(name, "<[");
	const char *dot = memrchr(name, '.', length), *start = dot ? dot + 1 : name;
	return arena_format(arena, "%.*s", (int)(name + length - start), start);
}

bool quotation_make(struct naming *naming, const struct type *type, struct quotation *quotation)
{
	struct quotation model = { &naming->arena, type, bare_name(&naming->arena, type->die) };
	const struct dialect *dialect = dialect_of(type);
	struct named_module *module = NULL;
	MAP_FOREACH(struct named_module, it, &naming->modules)
		if (it->binary && it->binary->debug == type->die->unit->file->info)
			module = module ?: it;
	if (!dialect || !module || type->kind != TYPE_STRUCT || !list_members(&model))
		return false;
	if (dialect->quote != quote_c)
		return model.name && search_build(naming, module, &model, quotation) == 1;
	const struct source_text *source =
		source_text_of(naming, module, lines_declared(type->die).file);
	size_t lines = (size_t)model.members[model.count - 1].line + MOST_LINES_AFTER;
	return quotation_search(source, lines, &model, quotation) == 1;
}
