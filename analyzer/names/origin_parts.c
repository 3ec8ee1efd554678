#include "analyzer/names/origin_parts.h"

#include "analyzer/names/origin_parts.sql.h"
#include "base/number.h"

void origin_add_part(struct naming *naming, struct origin_map *origin, struct part_key key,
		     struct object *object)
{
	key.origin_id = origin->id;
	struct part *part = naming_insert(naming, &naming->parts, &key, NULL);
	if (!part)
		return;
	part->object = object;
	origin->is_divided = true;
	origin->is_divided_by_size = key.size;
}

static int64_t saturating_add(int64_t a, int64_t b)
{
	int64_t sum;
	return __builtin_add_overflow(a, b, &sum) ? INT64_MAX : sum;
}

static void count_blocks(struct object *object, const struct stack_blocks *blocks, int sign)
{
	object->stacks += sign;
	object->blocks = saturating_add(object->blocks, sign * MAX(blocks->count, 0));
	object->bytes = saturating_add(object->bytes, sign * MAX(blocks->bytes, 0));
	object->size = saturating_add(object->size, sign * MAX(blocks->peak_bytes, 0));
}

void origin_give_blocks(struct origin_map *origin, struct object *object)
{
	if (origin->site) {
		count_blocks(origin->site, &origin->blocks, -1);
		origin->site->is_empty = !origin->site->stacks;
	}
	if (!object->stacks)
		object->frame_id = origin->blocks.frame_id;
	count_blocks(object, &origin->blocks, 1);
	object->is_empty = false;
	origin->site = object;
	VEC_FOREACH(span, &origin->spans)
		span->object = object;
}

struct error *origin_parts_store(struct naming *naming)
{
	MAP_FOREACH(struct part, part, &naming->parts)
		TRY(db_run(naming->db,
			   part->key.size ? sql_add_size_part : sql_add_instruction_part,
			   DB_INT(part->key.origin_id),
			   DB_INT(part->key.size ?: part->key.instruction_id),
			   DB_INT(part->object->id)));
	return NULL;
}
