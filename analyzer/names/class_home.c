#include "analyzer/names/class_home.h"

#include "analyzer/names/dwarf/library.h"
#include "analyzer/names/wrapper.h"
#include "base/text.h"

enum {
	MOST_METHODS = 8 /* whose units are read, in one module */
};

/* How the symbols of its methods start: _ZN4shop5Order for shop::Order and shop::Order<T>. */
static const char *mangled_prefix(struct arena *arena, const char *name)
{
	const char *prefix = "_ZN";
	for (; prefix; name += strlen("::")) {
		int length = (int)strcspn(name, ":<");
		prefix = arena_format(arena, "%s%d%.*s", prefix, length, length, name);
		name += length;
		if (!text_starts_with(name, "::"))
			break;
	}
	return prefix;
}

static struct die *find_in(const struct binary *binary, const char *name, const char *prefix)
{
	size_t count = 0, tried = 0;
	const struct elf_symbol *symbols =
		elf_file_symbols(debug_info_symbols(binary->debug), ELF_FUNCTION, &count);
	struct die *found = NULL;
	for (size_t i = 0; !found && i < count && tried < MOST_METHODS; i++) {
		if (!text_starts_with(symbols[i].name, prefix) ||
		    !debug_info_function_at(binary->debug, symbols[i].address))
			continue;
		found = debug_info_type_named(binary->debug, name, DEBUG_AT_HAND);
		tried++;
	}
	return found || !tried ? found : debug_info_type_named(binary->debug, name, DEBUG_MODEST);
}

struct die *class_home_find(void *context, const char *name)
{
	struct naming *naming = context;
	bool added;
	struct class_home *home = library_has_function(name)
					  ? NULL
					  : naming_insert(naming, &naming->classes, name, &added);
	const char *prefix = home && added ? mangled_prefix(&naming->arena, name) : NULL;
	MAP_FOREACH(struct named_module, module, &naming->modules) {
		if (!prefix || home->definition)
			break;
		const struct binary *binary =
			wrapper_is_system_module(module) ? NULL : module_binary(naming, module);
		if (binary && binary->debug)
			home->definition = find_in(binary, name, prefix);
	}
	return home ? home->definition : NULL;
}
