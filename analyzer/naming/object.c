#include "analyzer/naming/object.h"

#include "analyzer/dwarf/lines.h"
#include "analyzer/naming/demangle.h"
#include "analyzer/naming/object.sql.h"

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
	object->layout = layout_of(&naming->layouts, element);
	object->declared = object->sure = true;
	object->confidence = 1;
	object->element_size = repeats || element != type ? element->size : 0;
}

void object_describe(struct naming *naming, struct object *object, const struct die *variable)
{
	struct source_line declared = lines_declared(variable);
	const struct die *scope = die_scope(variable);
	object->file = declared.file;
	object->line = declared.line;
	if (die_is(scope, DW_TAG_subprogram))
		object->function = demangle_function(scope);
	object_declare(naming, object, type_of_value(variable), false);
}

static struct error *store(struct naming *naming, const struct object *object)
{
	const struct layout *layout = object->layout;
	const char *source = object->declared ? "declared" : "inferred";
	return db_run(naming->db, sql_add_object, DB_INT(object->id), DB_TEXT(object->identity),
		      DB_TEXT(object->kind), DB_TEXT(object->name), DB_TEXT(object->module),
		      DB_TEXT(object->function), DB_TEXT(object->file), DB_ID(object->line),
		      DB_ID(object->size), DB_ID(object->blocks), DB_ID(object->bytes),
		      DB_ID(object->frame_id), ID_OF(layout), DB_TEXT(layout ? source : NULL),
		      layout ? DB_REAL(object->confidence) : DB_NULL,
		      DB_INT_IF(layout, object->sure), DB_ID(object->element_size),
		      DB_ID(object->typed_bytes));
}

struct error *objects_store(struct naming *naming)
{
	MAP_FOREACH(struct object, object, &naming->objects)
		TRY(store(naming, object));
	return NULL;
}
