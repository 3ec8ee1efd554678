#include "analyzer/naming/object.h"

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
