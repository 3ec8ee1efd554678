#include "analyzer/names/object.h"

#include "analyzer/names/dwarf/lines.h"
#include "analyzer/names/object.sql.h"
#include "base/number.h"

struct object *object_intern(struct naming *naming, struct object model)
{
	bool added;
	struct object *object = naming_insert(naming, &naming->objects, model.identity, &added);
	if (object && added) {
		model.identity = object->identity;
		model.id = (int64_t)map_count(&naming->objects);
		*object = model;
	}
	return object;
}

void object_declare(struct naming *naming, struct object *object, struct type *type, bool repeats)
{
	struct type *element = type_element(type);
	if (!element || !element->size)
		return;
	object->typing = (struct typing){
		.layout = layout_of(&naming->layouts, element),
		.declared = true,
		.sure = true,
		.confidence = 1,
		.element_size = repeats || element != type ? element->size : 0,
	};
}

void object_describe(struct naming *naming, struct object *object, const struct die *variable)
{
	struct source_line declared = lines_declared(variable);
	const struct die *scope = die_scope(variable);
	object->file = declared.file;
	object->line = declared.line;
	if (die_is(scope, DW_TAG_subprogram))
		object->function = die_function_name(scope);
	object_declare(naming, object, type_of_value(variable), false);
}

struct brood *object_brood(struct naming *naming, struct object *object, struct type *receiver,
			   int64_t max_size, int64_t size_gcd)
{
	receiver = type_element(receiver);
	if (receiver && !receiver->size)
		receiver = NULL;
	struct brood **link = &object->broods;
	int64_t number = 0;
	for (; *link && !type_alike((*link)->receiver, receiver); link = &(*link)->next)
		number++;
	if (!*link && (*link = ARENA_NEW(&naming->arena, struct brood)))
		**link = (struct brood){ .object = object, .number = number, .receiver = receiver };
	struct brood *brood = *link;
	if (brood) {
		brood->max_size = MAX(brood->max_size, max_size);
		brood->size_gcd =
			(int64_t)gcd((uint64_t)brood->size_gcd, (uint64_t)MAX(size_gcd, 1));
	}
	return brood;
}

static struct error *store(struct naming *naming, const struct object *object)
{
	const struct typing *typing = &object->typing;
	const struct layout *layout = typing->layout;
	const char *source = typing->declared ? "declared" : "inferred";
	return db_run(naming->db, sql_add_object, DB_INT(object->id), DB_TEXT(object->identity),
		      DB_TEXT(object->kind), DB_TEXT(object->name), DB_TEXT(object->variable),
		      DB_TEXT(object->module), DB_TEXT(object->function), DB_TEXT(object->file),
		      DB_ID(object->line), DB_ID(object->size), DB_ID(object->blocks),
		      DB_ID(object->bytes), DB_ID(object->frame_id), ID_OF(layout),
		      DB_TEXT(layout ? source : NULL),
		      layout ? DB_REAL(typing->confidence) : DB_NULL, DB_ID(typing->element_size));
}

struct error *objects_store(struct naming *naming)
{
	MAP_FOREACH(struct object, object, &naming->objects)
		TRY(store(naming, object));
	return NULL;
}
