#include "analyzer/names/site.h"

#include "analyzer/names/origin_parts.h"
#include "analyzer/names/site.sql.h"
#include "analyzer/names/site_place.h"
#include "analyzer/names/variables/holder.h"
#include "analyzer/names/wrapper.h"
#include "base/number.h"
#include "base/progress.h"
#include "base/text.h"

enum {
	FEW_BLOCKS = 64,	 /* one for each thread, say */
	NOTABLE_BYTES = 1 << 20, /* reports list a site that holds so much even without samples */
};

static struct error *read_stack(struct naming *naming, int64_t frame_id,
				struct allocation_stack *stack)
{
	stack->count = 0;
	while (frame_id && stack->count < DEEPEST_STACK) {
		AUTO_ROWS struct db_rows rows = { 0 };
		TRY(db_query(naming->db, &rows, sql_frame, DB_INT(frame_id)));
		const struct named_instruction *instruction =
			db_next(&rows) ? naming_find(&naming->instructions, &rows, "instruction_id")
				       : NULL;
		if (!instruction)
			return db_rows_error(&rows);
		for (size_t i = 0; i < instruction->frame_count && stack->count < DEEPEST_STACK;
		     i++)
			stack->calls[stack->count++] =
				(struct stack_call){ instruction, &instruction->frames[i] };
		frame_id = db_int(&rows, "caller_id");
	}
	return NULL;
}

/* What the stacks of one site have in common. */
struct site_traits {
	const char *identity;
	bool is_followed; /* it matters enough for its code to be analysed */
	bool is_crowded;
	size_t last_container; /* of its stacks that may be a container's, counted from 1; or 0 */
};

/* One allocation stack, before it is known which object it belongs to. */
struct sited_stack {
	struct origin_map *origin;
	const struct site_traits *site;
	struct object model;
	struct receipt receipt;
	struct holder holder;
	bool is_sampled;
	size_t earlier_container; /* likewise, if this is one */
};

typedef VEC(struct sited_stack) sited_stacks;

static int64_t mean_size(const struct stack_blocks *blocks)
{
	return MAX(blocks->bytes / MAX(blocks->count, 1), 1);
}

static bool is_crowd(const struct stack_blocks *blocks)
{
	return blocks->peak_bytes / mean_size(blocks) > FEW_BLOCKS;
}

static bool is_notable(const struct sited_stack *stack)
{
	return stack->is_sampled || stack->origin->blocks.peak_bytes >= NOTABLE_BYTES;
}

/*
 * A site that makes nodes or strings hands them to many local pointers, which pass them on. Those
 * do not hold them, and would only divide one thing by its callers.
 */
static bool is_held(const struct sited_stack *stack)
{
	const struct variable_name *name = &stack->holder.far;
	const struct stack_blocks *blocks = &stack->origin->blocks;
	if (!name->text || !name->is_fleeting || !stack->site->is_crowded)
		return name->text;
	return is_crowd(blocks) ? strchr(name->text, '[') != NULL
				: mean_size(blocks) >= LARGE_BLOCK_BYTES;
}

/* Each variable that holds blocks is an object. The site's other blocks are one more. */
static struct object *object_of_stack(struct naming *naming, const struct sited_stack *stack)
{
	struct object model = stack->model;
	model.site_identity = model.identity;
	const struct variable_name *name = &stack->holder.near;
	if (is_held(stack)) {
		name = &stack->holder.far;
		model.identity = arena_format(&naming->arena, "%s:%s", model.identity, name->key);
		if (name->function)
			model.mark = arena_format(&naming->arena, "in %s", name->function);
	}
	struct object *object = object_intern(naming, model);
	if (object && !object->variable) {
		object->variable = name->text;
		object->has_fleeting_variable = name->is_fleeting;
		object->has_plain_variable = name->is_plain;
	}
	return object;
}

static struct stack_blocks blocks_of(struct naming *naming, const struct db_rows *rows,
				     const struct allocation_stack *stack,
				     const struct stack_call *site)
{
	bool has_caller = site + 1 < stack->calls + stack->count && wrapper_is_maker(site->frame);
	bool is_inlined = die_is(site->frame->die, DW_TAG_inlined_subroutine);
	return (struct stack_blocks){
		.count = db_int(rows, "blocks"),
		.bytes = db_int(rows, "bytes"),
		.peak_bytes = db_int(rows, "peak_bytes"),
		.sizes = { db_int(rows, "min_size"), db_int(rows, "max_size"),
			   db_int(rows, "size_gcd") },
		.frame_id = db_int(rows, "frame_id"),
		.call = has_caller || !is_inlined ? site->instruction : NULL,
		.caller =
			has_caller ? arena_copy(&naming->arena, site + 1, 1, sizeof(*site)) : NULL,
	};
}

/* Stacks with samples come first, so a site's others are known to matter by the time they come. */
static struct error *add_stack(struct naming *naming, const struct db_rows *rows, struct map *sites,
			       sited_stacks *stacks)
{
	struct origin_map *origin = naming_find(&naming->origins, rows, "origin_id");
	struct allocation_stack calls;
	TRY(read_stack(naming, db_int(rows, "frame_id"), &calls));
	if (!origin || !calls.count)
		return NULL;
	const struct stack_call *call = site_place_call(naming, &calls);
	origin->blocks = blocks_of(naming, rows, &calls, call);
	struct sited_stack stack = { origin, .model = site_place_model(naming, &calls, call),
				     .is_sampled = db_int(rows, "samples") };
	struct site_traits *site = naming_insert(naming, sites, stack.model.identity, NULL);
	TRY_ALLOC(stack.site = site);
	site->is_crowded |= is_crowd(&origin->blocks);
	site->is_followed |= is_notable(&stack);
	if (site->is_followed) {
		const char *allocator = db_text(rows, "allocator");
		stack.receipt = receipt_of(&calls, call, allocator);
		stack.holder = holder_of(naming, &calls, call, allocator, stack.receipt.type,
					 origin->blocks.count > 1);
		receipt_assume(&stack.receipt, stack.holder.element, allocator);
	}
	const struct type *slot = stack.receipt.type;
	if (type_is_record(slot) && slot->is_library && !is_crowd(&origin->blocks))
		stack.earlier_container = TAKE_OR(site->last_container, stacks->count + 1);
	TRY_ALLOC(vec_push(stacks, stack));
	return NULL;
}

/* The line `all.push_back(make_unique<T>())` allocates both the pointers and their targets. */
static void tell_targets_from_container(struct naming *naming, const sited_stacks *stacks,
					struct sited_stack *target)
{
	struct variable_name *name = &target->holder.far;
	if (!name->text || !is_notable(target) || !is_crowd(&target->origin->blocks))
		return;
	for (size_t number = target->site->last_container; number;) {
		const struct sited_stack *other = &stacks->items[number - 1];
		number = other->earlier_container;
		if (!type_alike(other->receipt.type, target->receipt.type) &&
		    text_equal(other->holder.far.key, name->key)) {
			name->text = arena_format(&naming->arena, "%s[]", name->text);
			name->key = arena_format(&naming->arena, "%s[]", name->key);
			return;
		}
	}
}

struct error *sites_name_all(struct naming *naming)
{
	CLEANUP(map_clear) struct map sites = MAP_OF_STRINGS(struct site_traits);
	AUTO_VEC sited_stacks stacks = { 0 };
	AUTO_ROWS struct db_rows rows = { 0 };
	TRY(db_query(naming->db, &rows, sql_sites));
	while (db_next(&rows)) {
		progress_count(stacks.count, map_count(&naming->origins));
		TRY(add_stack(naming, &rows, &sites, &stacks));
	}
	VEC_FOREACH(stack, &stacks) {
		struct origin_map *origin = stack->origin;
		tell_targets_from_container(naming, &stacks, stack);
		struct object *object = object_of_stack(naming, stack);
		TRY_ALLOC(object);
		if (stack->is_sampled)
			origin->brood =
				object_brood(naming, object, &stack->receipt, origin->blocks.sizes);
		origin_give_blocks(origin, object);
		origin_span_at(naming, origin, 0); /* so that an unsampled stack has its span too */
	}
	return db_rows_error(&rows);
}
