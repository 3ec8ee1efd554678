#include "analyzer/names/types/layout.h"

#include <libiberty/hashtab.h>

#include "analyzer/names/types/flatten.h"
#include "analyzer/names/types/layout.sql.h"
#include "analyzer/names/types/spelling.h"
#include "base/number.h"
#include "base/sorted.h"

static struct layout *intern(struct layouts *layouts, struct layout model)
{
	hashval_t hash = 0;
	for (size_t i = 0; i < model.field_count; i++) {
		const struct field *field = model.fields[i];
		hash = iterative_hash(field->name, strlen(field->name), hash);
		hash = iterative_hash_object(field->offset, hash);
		hash = iterative_hash_object(field->size, hash);
	}
	const char *identity = model.name ? arena_format(layouts->arena, "%s:%lld:%x", model.name,
							 (long long)model.size, hash)
					  : NULL;
	bool added;
	struct layout *layout =
		identity ? map_insert(&layouts->by_identity, identity, &added) : NULL;
	if (!arena_check(layouts->arena, layout) || !added)
		return layout;
	model.identity = layout->identity;
	model.id = (int64_t)map_count(&layouts->by_identity);
	for (size_t i = 0; i < model.field_count; i++)
		model.fields[i]->id = ++layouts->field_count;
	*layout = model;
	return layout;
}

static struct layout *use(struct layout *layout)
{
	if (layout)
		layout->is_used = true;
	return layout;
}

struct layout *layout_of(struct layouts *layouts, struct type *type)
{
	if (type && !type->layout) {
		struct layout model = { .name = spelling_of_type(type),
					.type = type,
					.size = type->size,
					.alignment = type->alignment };
		flatten(layouts->arena, type, &model);
		type->layout = intern(layouts, model);
	}
	return use(type ? type->layout : NULL);
}

struct layout *layout_of_name(struct layouts *layouts, const char *name)
{
	return use(intern(layouts, (struct layout){ .name = arena_text(layouts->arena, name) }));
}

struct field *layout_add_member(struct layouts *layouts, struct field *whole, struct field model)
{
	struct field **link = &whole->members;
	while (*link && strcmp((*link)->name, model.name) != 0)
		link = &(*link)->next;
	if (!*link) {
		model.id = ++layouts->field_count;
		model.name = arena_text(layouts->arena, model.name);
		model.outermost = whole->outermost;
		*link = model.name ? arena_copy(layouts->arena, &model, 1, sizeof(model)) : NULL;
	}
	return *link;
}

/* `whole` is the field itself, or the union that it is in. */
static struct error *store_field(struct db *db, const struct layout *layout,
				 const struct field *field, const struct field *whole)
{
	const struct member *leaf = field->leaf, *outer = field->outermost;
	const char *outer_type = spelling_as_declared(outer->declared);
	const char *outer_name = outer->name ?: outer == whole->leaf ? whole->name : outer_type;
	/* In a packed struct or among bit fields, a member has only the alignment it was given. */
	int64_t alignment = MIN(outer->alignment, layout->alignment);
	if (outer->offset % alignment || (outer->bit_size && outer->size % alignment))
		alignment = 1;
	bool is_flexible = outer->type->is_open &&
			   outer->offset + outer->size + layout->alignment > layout->size;
	TRY_ALLOC(outer_name);
	return db_run(db, sql_add_field, DB_INT(field->id), DB_INT(layout->id),
		      DB_TEXT(field->name), DB_TEXT(spelling_as_declared(leaf->declared)),
		      DB_INT(field->offset), DB_INT(field->size),
		      DB_INT_IF(leaf->bit_size, leaf->bit_offset), DB_ID(leaf->bit_size),
		      DB_TEXT(outer_name), DB_TEXT(outer_type), DB_INT(outer->offset),
		      DB_INT(outer->size), DB_INT(alignment),
		      DB_INT(!outer->is_base && !outer->is_vtable && !is_flexible),
		      DB_ID(field != whole));
}

struct error *layouts_store(const struct layouts *layouts, struct db *db)
{
	MAP_FOREACH(struct layout, layout, &layouts->by_identity) {
		if (!layout->is_used)
			continue;
		TRY(db_run(db, sql_add_type, DB_INT(layout->id), DB_TEXT(layout->identity),
			   DB_TEXT(layout->name), DB_ID(layout->size), DB_ID(layout->alignment),
			   DB_TEXT(layout->type ? die_language_name(layout->type->die) : NULL),
			   DB_INT(type_is_own(layout->type)),
			   DB_ID(layout->type && layout->type->is_partial)));
		for (size_t i = 0; i < layout->field_count; i++) {
			const struct field *field = layout->fields[i];
			TRY(store_field(db, layout, field, field));
			for (const struct field *member = field->members; member;
			     member = member->next)
				TRY(store_field(db, layout, member, field));
		}
		for (size_t i = 0; i < layout->range_count; i++) {
			const struct field_range *range = &layout->ranges[i];
			TRY(db_run(db, sql_add_field_range, DB_INT(layout->id), DB_INT(range->lo),
				   DB_INT(range->hi), DB_INT(range->stride), DB_INT(range->width),
				   DB_INT(range->field->id)));
		}
	}
	return NULL;
}

const struct field_range *layout_range_at(const struct layout *layout, int64_t offset)
{
	size_t before = SORTED_COUNT(i, layout->range_count, layout->ranges[i].lo <= offset);
	/* The ranges of an array's element interleave. */
	while (before--) {
		const struct field_range *range = &layout->ranges[before];
		if (offset < range->hi && (offset - range->lo) % range->stride < range->width)
			return range;
	}
	return NULL;
}

struct field *layout_field_at(const struct layout *layout, int64_t offset)
{
	const struct field_range *range = layout ? layout_range_at(layout, offset) : NULL;
	return range ? range->field : NULL;
}
