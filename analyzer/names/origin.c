#include "analyzer/names/origin.h"

#include <assert.h>

#include "analyzer/names/image_spans.h"
#include "analyzer/names/origin.sql.h"
#include "base/number.h"
#include "base/sorted.h"
#include "base/text.h"

/* A kind is either one object throughout, or divided by its module's symbols. */
struct origin_kind {
	const char *name;
	struct object *(*whole)(struct naming *naming, const struct origin_map *origin);
	struct span (*part)(struct naming *naming, const struct origin_map *origin, int64_t offset);
};

struct object *origin_own_object(struct naming *naming, const struct origin_map *origin,
				 const char *kind, const char *name)
{
	struct arena *arena = &naming->arena;
	struct object model = { .kind = kind,
				.name = name,
				.processes = origin->likeness != NULL,
				.is_mixed = !origin->is_stack };
	model.identity = origin->likeness ? arena_format(arena, "%s:%s:%s:%s", kind, origin->scope,
							 origin->program, origin->likeness)
					  : arena_format(arena, "%s:%s:%lld", kind, origin->scope,
							 (long long)origin->id);
	struct object *object = object_intern(naming, model);
	if (!object)
		return NULL;
	object->size = MAX(object->size, origin->size);
	if (text_equal(kind, "heap"))
		object->mark = arena_format(arena, "of %s", text_basename(origin->program));
	else if (!object->mark)
		object->mark = arena_format(arena, "at 0x%llx", (unsigned long long)origin->base);
	return object;
}

static struct object *anon_object(struct naming *naming, const struct origin_map *origin)
{
	return origin_own_object(naming, origin, "anon", origin->name ?: "[anon]");
}

/* Shared memory has a path, such as /dev/zero or /memfd:x, but only its inode tells it apart. */
static bool is_nameless(const char *path)
{
	return path[0] != '/' || text_starts_with(path, "/dev/zero") ||
	       text_starts_with(path, "/SYSV") || text_starts_with(path, "/memfd:") ||
	       text_starts_with(path, "/anon_hugepage");
}

struct object *origin_file_object(struct naming *naming, const struct origin_map *origin)
{
	const struct named_module *module = origin->module;
	if (!module)
		return origin_own_object(naming, origin, "file", origin->name ?: "[shared memory]");
	struct object model = { .kind = "file", .name = module->path, .module = module->path };
	if (text_starts_with(module->path, "/dev/zero") ||
	    text_starts_with(module->path, "/anon_hugepage"))
		model = (struct object){ .kind = "anon", .name = "[shared anon]" };
	model.identity = is_nameless(module->path) && module->inode
				 ? arena_format(&naming->arena, "file:%s:%s:%lld", origin->scope,
						module->path, (long long)module->inode)
				 : arena_format(&naming->arena, "file:%s", module->path);
	struct object *object = object_intern(naming, model);
	if (!object)
		return NULL;
	object->size = MAX(object->size, module->size ?: origin->size);
	object->is_mixed = is_nameless(module->path) || text_starts_with(module->path, "/dev/shm/");
	object->mark = arena_format(&naming->arena, "inode %lld", (long long)module->inode);
	return object;
}

static struct span stack_span(struct naming *naming, const struct origin_map *origin,
			      int64_t offset)
{
	(void)offset;
	const char *name = origin->top ? "[stack of a thread]" : "[stack]";
	if (origin->likeness)
		name = arena_format(&naming->arena, "[stack of %s]", origin->name ?: "thread");
	else if (origin->tid)
		name = arena_format(&naming->arena, "[stack of %s, tid %lld]",
				    origin->name ?: "thread", (long long)origin->tid);
	return (struct span){ INT64_MIN, INT64_MAX, origin->top,
			      origin_own_object(naming, origin, "stack", name) };
}

static struct object *brk_object(struct naming *naming, const struct origin_map *origin)
{
	return origin_own_object(naming, origin, "heap", "[heap]");
}

static struct object *kernel_object(struct naming *naming, const struct origin_map *origin)
{
	struct object model = { .identity = "kernel", .kind = "kernel", .name = "[kernel]" };
	if (!origin->name)
		return object_intern(naming, model);
	/* Static variables can share a name. At each boot the kernel moves, but by whole pages. */
	model.identity = arena_format(&naming->arena, "kernel:%s:%llx", origin->name,
				      (unsigned long long)(origin->base & 0xfff));
	model.name = model.variable = origin->name;
	model.size = origin->size;
	return object_intern(naming, model);
}

static struct object *block_object(struct naming *naming, const struct origin_map *origin)
{
	return origin->site ?: brk_object(naming, origin);
}

static struct object *range_object(struct naming *naming, const struct origin_map *origin)
{
	struct object model = { .kind = "heap", .name = origin->name ?: "[range]" };
	model.identity =
		arena_format(&naming->arena, "range:%s:%s", model.name, origin->type_name ?: "");
	model.size = origin->size;
	struct object *object = object_intern(naming, model);
	if (!object || !origin->type_name || object->typing.layout)
		return object;
	object_declare(naming, object, modules_find_type(naming, origin->type_name), true);
	if (!object->typing.layout)
		object->typing =
			(struct typing){ layout_of_name(&naming->layouts, origin->type_name),
					 .declared = true, .confidence = 1, .hi = INT64_MAX };
	return object;
}

static const struct origin_kind kinds[] = {
	{ "image", .part = image_span_at },
	{ "tls", .part = image_tls_span_at },
	{ "file", origin_file_object },
	{ "stack", .part = stack_span },
	{ "brk", brk_object },
	{ "anon", anon_object },
	{ "kernel", kernel_object },
	{ "block", block_object },
	{ "range", range_object },
};

static const struct origin_kind *kind_named(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(kinds); i++)
		if (text_equal(name, kinds[i].name))
			return &kinds[i];
	return NULL;
}

struct error *origins_load(struct naming *naming)
{
	struct arena *arena = &naming->arena;
	const char *scope = NULL;
	AUTO_ROWS struct db_rows rows = { 0 };
	TRY(db_query(naming->db, &rows, sql_origins));
	while (db_next(&rows)) {
		int64_t id = db_int(&rows, "id");
		struct origin_map *origin = map_insert(&naming->origins, &id, NULL);
		TRY_ALLOC(origin);
		if (!text_equal(scope, db_text(&rows, "scope")))
			scope = arena_text(arena, db_text(&rows, "scope"));
		TRY_ALLOC(scope);
		*origin = (struct origin_map){
			.id = id,
			.kind = kind_named(db_text(&rows, "kind")),
			.is_stack = text_equal(db_text(&rows, "kind"), "stack"),
			.module = naming_find(&naming->modules, &rows, "module_id"),
			.text_offset = (uint64_t)db_int(&rows, "text_offset"),
			.name = arena_text(arena, db_text(&rows, "name")),
			.type_name = arena_text(arena, db_text(&rows, "type_name")),
			.tid = db_int(&rows, "tid"),
			.size = db_int(&rows, "size"),
			.top = db_int(&rows, "top"),
			.base = (uint64_t)db_int(&rows, "base"),
			.program = arena_text(arena, db_text(&rows, "program")) ?: "",
			.likeness = arena_text(arena, db_text(&rows, "likeness")),
			.has_blocks = db_int(&rows, "has_blocks"),
			.shared = db_int(&rows, "shared"),
			.scope = scope,
		};
	}
	return db_rows_error(&rows);
}

/* How many spans start at or before the offset. */
static size_t count_up_to(const struct origin_map *origin, int64_t offset)
{
	return SORTED_COUNT(i, origin->spans.count, origin->spans.items[i].lo <= offset);
}

struct span origin_span_at(struct naming *naming, struct origin_map *origin, int64_t offset)
{
	size_t index = count_up_to(origin, offset);
	const struct span *known = origin->spans.items;
	if (index && offset < known[index - 1].hi)
		return known[index - 1];
	if (!origin->kind || offset == INT64_MAX)
		return span_everywhere(NULL);

	struct span span = origin->kind->whole
				   ? span_everywhere(origin->kind->whole(naming, origin))
				   : origin->kind->part(naming, origin, offset);
	if (offset < span.lo || offset >= span.hi) /* only damaged ELF headers lead here */
		span = (struct span){ offset, offset + 1, 0, NULL };
	if (index)
		span.lo = MAX(span.lo, known[index - 1].hi);
	if (index < origin->spans.count)
		span.hi = MIN(span.hi, known[index].lo);
	assert(span.lo <= offset && offset < span.hi);
	arena_check(&naming->arena, vec_insert(&origin->spans, index, span));
	return span;
}

/* Makes a span start at the offset. */
static void cut_at(struct naming *naming, struct origin_map *origin, int64_t offset)
{
	size_t index = count_up_to(origin, offset);
	if (!index || origin->spans.items[index - 1].lo == offset)
		return;
	struct span after = origin->spans.items[index - 1];
	origin->spans.items[index - 1].hi = after.lo = offset;
	arena_check(&naming->arena, vec_insert(&origin->spans, index, after));
}

void origin_divide(struct naming *naming, struct origin_map *origin)
{
	for (size_t i = 0; i < origin->brood->part_count; i++)
		if (origin->brood->parts[i].lo)
			cut_at(naming, origin, origin->brood->parts[i].lo);
}

void origin_assign(struct naming *naming, struct origin_map *origin, struct span span)
{
	cut_at(naming, origin, span.lo);
	cut_at(naming, origin, span.hi);
	VEC_FOREACH(each, &origin->spans) {
		if (each->lo < span.lo || each->hi > span.hi)
			continue;
		each->object = span.object;
		each->base = span.base;
	}
}

const struct typing *origin_typing(const struct origin_map *origin, const struct span *span)
{
	return origin->brood && !span->object->typing.declared
		       ? brood_part_at(origin->brood, MAX(span->lo, 0))
		       : &span->object->typing;
}

static struct error *store_span(struct db *db, const struct origin_map *origin,
				const struct span *span)
{
	const struct typing *typing = origin_typing(origin, span);
	return db_run(db, sql_add_span, DB_INT(origin->id), DB_INT(span->lo), DB_INT(span->hi),
		      DB_INT(span->base), DB_INT(span->object->id), ID_OF(typing->layout),
		      DB_ID(typing->element_size),
		      DB_INT_IF(typing->layout && typing->hi != INT64_MAX, typing->hi),
		      DB_ID(typing->start));
}

struct error *spans_store(struct naming *naming)
{
	MAP_FOREACH(struct origin_map, origin, &naming->origins)
		VEC_FOREACH(span, &origin->spans)
			if (span->object)
				TRY(store_span(naming->db, origin, span));
	return NULL;
}
