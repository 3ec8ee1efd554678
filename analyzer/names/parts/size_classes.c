#include "analyzer/names/parts/size_classes.h"

#include "analyzer/names/origin_parts.h"
#include "analyzer/names/parts/size_classes.sql.h"
#include "base/number.h"
#include "base/text.h"

enum {
	MOST_CLASSES = 16 /* with more, they are buffers of any size */
};

/* Of a block's life. An array that grows is replaced after about half of it. */
static const double LEAST_OVERLAP = 0.9;

struct size_class {
	const struct stack_blocks *stack; /* the first of its own */
	int64_t size;
	double born_ns, died_ns; /* of the block that lasts longest, so far */
	bool repeats;		 /* it has several blocks */
	bool is_outgrown;	 /* a larger block took over from it */
};

struct classed_site {
	struct object *whole;
	struct size_class classes[MOST_CLASSES];
	size_t count; /* above MOST_CLASSES, it is not divided */
	bool coexist, sizes_differ;
};

/* The sampled blocks of one size from one stack. */
struct classed_blocks {
	struct part_key key;
	struct classed_site *site;
	struct origin_map *origin;
	int64_t count;
	struct object *part; /* once it has been given one by its size */
};

static const struct named_instruction *caller_of(const struct stack_blocks *stack)
{
	return stack->caller ? stack->caller->instruction : NULL;
}

static bool can_hide_several(const struct object *object)
{
	return object && !object->is_pool &&
	       (!object->variable ||
		(object->has_fleeting_variable && !object->has_plain_variable &&
		 !strchr(object->variable, '[')));
}

static bool is_in_class(const struct size_class *class, const struct stack_blocks *stack,
			int64_t size)
{
	return class->size == size && class->stack->call == stack->call &&
	       caller_of(class->stack) == caller_of(stack);
}

/* Blocks come in the order of their births. */
static void add_block(struct classed_site *site, struct size_class block)
{
	struct size_class *own = NULL;
	for (struct size_class *each = site->classes; each < site->classes + site->count; each++) {
		double shorter = MIN(each->died_ns - each->born_ns, block.died_ns - block.born_ns);
		double overlap = MIN(each->died_ns, block.died_ns) - block.born_ns;
		site->sizes_differ |= each->size != block.size;
		if (is_in_class(each, block.stack, block.size))
			own = each;
		else if (overlap > 0 && overlap >= LEAST_OVERLAP * shorter)
			site->coexist = true;
		else if (overlap > 0 && block.size > each->size &&
			 overlap < (each->died_ns - each->born_ns) / 2)
			each->is_outgrown = true;
	}
	if (!own && site->count++ < MOST_CLASSES)
		site->classes[site->count - 1] = block;
	else if (own && block.died_ns > own->died_ns)
		*own = block;
	if (own)
		own->repeats = true;
}

/* The earlier blocks of an array that grew stay together, as what is left of the site. */
static bool stands_apart(const struct classed_blocks *blocks)
{
	const struct classed_site *site = blocks->site;
	for (size_t i = 0; site->coexist && site->count <= MOST_CLASSES && i < site->count; i++)
		if (is_in_class(&site->classes[i], &blocks->origin->blocks, blocks->key.size))
			return site->classes[i].repeats || !site->classes[i].is_outgrown;
	return false;
}

/* Exact, since two sizes may be close. */
static const char *size_mark(struct arena *arena, int64_t size)
{
	static const char *const units[] = { "bytes", "KiB", "MiB", "GiB" };
	size_t unit = 0;
	for (; unit + 1 < COUNT_OF(units) && size % 1024 == 0; unit++)
		size /= 1024;
	return arena_format(arena, "blocks of %lld %s", (long long)size, units[unit]);
}

static const char *mark_of(struct arena *arena, const struct classed_blocks *blocks)
{
	const struct stack_call *caller = blocks->origin->blocks.caller;
	const struct named_instruction *call = blocks->origin->blocks.call;
	if (!blocks->site->sizes_differ && !caller && call)
		return arena_format(arena, "call at 0x%llx", (unsigned long long)call->address);
	if (blocks->site->sizes_differ || !caller)
		return size_mark(arena, blocks->key.size);
	const struct source_frame *frame = caller->frame;
	if (frame->file && frame->line)
		return arena_format(arena, "from %s:%lld", text_basename(frame->file),
				    (long long)frame->line);
	return arena_format(arena, "from %s at 0x%llx", frame->function ?: "code",
			    (unsigned long long)caller->instruction->address);
}

static void place(struct naming *naming, struct classed_blocks *blocks)
{
	struct origin_map *origin = blocks->origin;
	struct object *whole = blocks->site->whole;
	const struct stack_blocks *stack = &origin->blocks;
	int64_t size = blocks->key.size;
	const char *identity =
		arena_format(&naming->arena, "%s:%lld:%llx:%llx", whole->identity, (long long)size,
			     (unsigned long long)(stack->call ? stack->call->address : 0),
			     (unsigned long long)(stack->caller ? caller_of(stack)->address : 0));
	struct object *part = object_part(naming, whole, identity);
	if (!part)
		return;
	part->variable = whole->variable;
	part->mark = mark_of(&naming->arena, blocks);
	if (!whole->broods || !whole->broods->next)
		part->typing = whole->typing;
	if (stack->sizes.min == stack->sizes.max) {
		origin_give_blocks(origin, part);
		return;
	}
	/* Of a stack with other sizes too, only the blocks that were sampled are known. */
	origin_add_part(naming, origin, blocks->key, part);
	blocks->part = part;
	int64_t bytes = MIN(blocks->count, INT32_MAX >> 16) * size;
	part->frame_id = stack->frame_id;
	part->stacks++;
	part->blocks += blocks->count;
	part->bytes += bytes;
	part->size = MAX(part->size, size);
	whole->blocks = MAX(whole->blocks - blocks->count, 0);
	whole->bytes = MAX(whole->bytes - bytes, 0);
	whole->size = MAX(whole->size - size, 0);
}

/* If the parts have taken all of its blocks, the site's own object is no more. */
static void dissolve_whole(const struct classed_blocks *blocks)
{
	struct object *whole = blocks->site->whole;
	if (!blocks->part || whole->blocks || blocks->origin->site != whole)
		return;
	whole->is_empty = true;
	blocks->origin->site = blocks->part;
	VEC_FOREACH(span, &blocks->origin->spans)
		span->object = blocks->part;
}

struct error *size_classes_divide(struct naming *naming)
{
	CLEANUP(map_clear) struct map sites = { sizeof(void *), sizeof(struct classed_site) };
	AUTO_VEC VEC(struct classed_blocks *) in_order = { 0 };
	CLEANUP(map_clear) struct map all = MAP_OF(struct classed_blocks, key);
	AUTO_ROWS struct db_rows rows = { 0 };
	TRY(db_query(naming->db, &rows, sql_large_blocks, DB_INT(LARGE_BLOCK_BYTES)));
	while (db_next(&rows)) {
		struct origin_map *origin = naming_find(&naming->origins, &rows, "origin_id");
		if (!origin || !can_hide_several(origin->site))
			continue;
		struct classed_site *site = map_insert(&sites, &origin->site, NULL);
		TRY_ALLOC(site);
		if (site->count > MOST_CLASSES)
			continue;
		struct part_key key = { origin->id, .size = db_int(&rows, "size") };
		add_block(site,
			  (struct size_class){ &origin->blocks, key.size, db_real(&rows, "born_ns"),
					       db_real(&rows, "died_ns") });
		bool added;
		struct classed_blocks *blocks = map_insert(&all, &key, &added);
		TRY_ALLOC(blocks && (!added || vec_push(&in_order, blocks)));
		*blocks = (struct classed_blocks){ key, site, origin, blocks->count + 1 };
	}
	VEC_FOREACH(blocks, &in_order)
		if (stands_apart(*blocks))
			place(naming, *blocks);
	VEC_FOREACH(blocks, &in_order)
		dissolve_whole(*blocks);
	return db_rows_error(&rows);
}
