#include "analyzer/names/types/downcast.h"

#include "analyzer/names/dwarf/lines.h"
#include "analyzer/names/types/inside.h"
#include "base/text.h"

enum {
	DEEPEST_IMPORT = 3
};

struct quest {
	const char *header;
	const struct type *base;
	int64_t offset;
	struct type *found;
	bool ambiguous;
};

static void consider(struct quest *quest, struct type *type)
{
	if (!type_is_record(type) || (quest->offset >= type->size && !type->is_open) ||
	    inside_part(type, 0, quest->base) != 0)
		return;
	struct type *found = quest->found;
	/* Of a chain of ever longer structs, the shortest is all that is certain. */
	if (found && type->size > found->size)
		quest->ambiguous |= inside_part(type, 0, found) != 0;
	else if (found && inside_part(found, 0, type) != 0)
		quest->ambiguous = true;
	else if (!found || type->size < found->size || type->alias)
		quest->found = type;
}

static void search_unit(struct quest *quest, struct die *root, int depth)
{
	DIE_FOREACH(child, root) {
		if (child->tag == DW_TAG_imported_unit && depth < DEEPEST_IMPORT)
			search_unit(quest, die_follow(child, DW_AT_import), depth + 1);
		else if ((child->tag == DW_TAG_structure_type || child->tag == DW_TAG_typedef) &&
			 text_equal(lines_declared(child).file, quest->header))
			consider(quest, type_of(child));
	}
}

struct type *downcast_of(const struct die *function, const struct type *base, int64_t offset)
{
	const struct die *declaration = die_with(function, DW_AT_name);
	struct quest quest = { lines_declared(function).file, base, offset };
	if (!declaration || !quest.header || !text_ends_with(quest.header, ".h"))
		return NULL;
	search_unit(&quest, &declaration->unit->root, 0);
	if (function->unit != declaration->unit)
		search_unit(&quest, &function->unit->root, 0);
	return quest.ambiguous ? NULL : quest.found;
}
