/*
 * Folding leaves one of three traces. lld and gcc keep each function's symbol. gold drops local
 * symbols, but keeps each function's DWARF entry. LLVM may leave only the callers: see callers.h.
 */
#include "analyzer/names/fold.h"

#include "analyzer/names/callers.h"
#include "analyzer/names/dwarf/lines.h"
#include "analyzer/names/dwarf/lists.h"
#include "base/elf/demangle.h"
#include "base/text.h"

enum {
	MOST_TWINS = 32, /* more change nothing */
};

/* The names of the source functions at one address. */
struct twins {
	const char *names[MOST_TWINS];
	size_t count;
};

/*
 * Two C symbols are usually aliases of one function, as malloc and __libc_malloc are. Only a
 * function that was written out has an entry of its own.
 */
static bool is_own_function(const struct binary *binary, const char *symbol, const char *name)
{
	return is_mangled(symbol) || strstr(name, "::") ||
	       (!text_starts_with(name, "__") && debug_info_defines(binary->debug, name));
}

/* Static functions of different files can share a name. */
static bool is_same_symbol(const struct elf_symbol *a, const struct elf_symbol *b)
{
	return !text_equal(a->name, b->name) && symbols_are_one_function(a->name, b->name);
}

static struct twins twins_by_symbols(struct arena *arena, struct binary *binary, uint64_t address)
{
	struct twins twins = { 0 };
	size_t count;
	const struct elf_symbol *aliases =
		elf_file_aliases_at(binary->debug_elf ?: binary->elf, address, &count);
	const struct elf_symbol *found[MOST_TWINS];
	for (size_t i = count; count > 1 && i-- > 0 && twins.count < MOST_TWINS;) {
		const char *name = demangle(arena, aliases[i].name);
		bool seen = false;
		for (size_t j = 0; j < twins.count; j++)
			seen |= is_same_symbol(&aliases[i], found[j]);
		if (!name || seen || !is_own_function(binary, aliases[i].name, name))
			continue;
		found[twins.count] = &aliases[i];
		twins.names[twins.count++] = name;
	}
	return twins;
}

/*
 * In C++, each unit that uses an inline function has an entry for it. In C they are different
 * functions, even of one line, which macros may have given different types.
 */
static bool is_same_entry(const struct die *a, const struct die *b)
{
	if (die_is_in_c(a))
		return false;
	const char *symbol = die_text(a, DW_AT_linkage_name);
	const char *other = die_text(b, DW_AT_linkage_name);
	if (symbol && other)
		return symbols_are_one_function(symbol, other);
	return text_equal(die_name(a), die_name(b)) &&
	       die_number(a, DW_AT_decl_line, 0) == die_number(b, DW_AT_decl_line, 0) &&
	       text_equal(lines_declared(a).file, lines_declared(b).file);
}

static struct twins twins_by_entries(struct binary *binary, uint64_t address)
{
	struct twins twins = { 0 };
	struct die *entries[MOST_TWINS];
	size_t count = debug_info_functions_at(binary->debug, address, entries, MOST_TWINS);
	for (size_t i = 0; count > 1 && i < count; i++) {
		bool seen = false;
		for (size_t j = 0; j < i; j++)
			seen |= is_same_entry(entries[i], entries[j]);
		const char *name = seen ? NULL : die_function_name(entries[i]);
		if (name)
			twins.names[twins.count++] = name;
	}
	return twins;
}

static struct twins twins_unnamed(struct arena *arena, const struct elf_symbol *kept)
{
	const char *name = demangle(arena, kept->name) ?: "";
	return (struct twins){ { name, name }, 2 };
}

/* Steps over template arguments, to the next character that is outside them. */
static const char *skip_arguments(const char *name)
{
	for (int depth = 0; *name && (depth || *name == '<'); name++)
		depth += (*name == '<') - (*name == '>');
	return name;
}

static bool is_one_template(const char *a, const char *b)
{
	if (a == b || !strchr(a, '<') || a[0] == '<')
		return false;
	while (*(a = skip_arguments(a)) == *(b = skip_arguments(b)) && *a)
		a++, b++;
	return *a == *b;
}

static void name_fold(struct arena *arena, const struct twins *twins, struct fold *fold)
{
	const char *first = twins->names[0];
	fold->one_source = true;
	for (size_t i = 1; i < twins->count; i++)
		fold->one_source &= is_one_template(first, twins->names[i]);
	fold->name = twins->count == 2 && !text_equal(first, twins->names[1])
			     ? arena_format(arena, "%s or %s", first, twins->names[1])
			     : arena_format(arena, "%s or a twin", first);
}

/* The entry for the function whose symbol covers an address. It has a name if it is folded. */
static struct fold *entry_at(struct naming *naming, struct binary *binary, uint64_t address)
{
	const struct elf_symbol *symbol = binary_symbol_at(binary, ELF_FUNCTION, address);
	bool added;
	struct fold *fold =
		symbol ? naming_insert(naming, &binary->folds, &symbol->address, &added) : NULL;
	/* An assembler writes an entry for each label, so its aliases would look like twins. */
	if (!fold || !added ||
	    die_language(debug_info_function_at(binary->debug, address)) == DW_LANG_Mips_Assembler)
		return fold;
	struct twins twins = twins_by_symbols(&naming->lasting, binary, fold->address);
	if (twins.count < 2)
		twins = twins_by_entries(binary, fold->address);
	if (twins.count < 2 && callers_disagree(naming, binary, fold->address))
		twins = twins_unnamed(&naming->lasting, symbol);
	if (twins.count > 1)
		name_fold(&naming->lasting, &twins, fold);
	return fold;
}

const struct fold *fold_at(struct naming *naming, struct binary *binary, uint64_t address)
{
	const struct fold *fold = entry_at(naming, binary, address);
	/* gcc gives the cold part of a function only one symbol. */
	const struct die *function = debug_info_function_at(binary->debug, address);
	if (fold && !fold->name && function) {
		struct list ranges = list_of_ranges(function);
		if (list_next(&ranges))
			fold = entry_at(naming, binary, ranges.lo);
	}
	return fold && fold->name ? fold : NULL;
}

void fold_add(struct naming *naming, struct binary *binary, uint64_t address)
{
	struct fold *fold = entry_at(naming, binary, address);
	if (!fold || fold->name)
		return;
	struct twins twins =
		twins_unnamed(&naming->lasting, binary_symbol_at(binary, ELF_FUNCTION, address));
	name_fold(&naming->lasting, &twins, fold);
}
