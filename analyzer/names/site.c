#include "analyzer/names/site.h"

#include <assert.h>

#include "analyzer/names/folded_call.h"
#include "analyzer/names/origin.h"
#include "analyzer/names/site.sql.h"
#include "analyzer/names/tail_call.h"
#include "analyzer/names/wrapper.h"
#include "base/text.h"

enum {
	/* A stripped library's static helpers can lie between malloc and its exported wrapper. */
	MOST_HIDDEN_HELPERS = 3,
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

static bool is_hidden_helper(const struct naming *naming, const struct allocation_stack *stack,
			     size_t index)
{
	const struct named_module *module = stack->calls[index].instruction->module;
	for (size_t i = index; i < stack->count && i <= index + MOST_HIDDEN_HELPERS; i++) {
		const struct stack_call *call = &stack->calls[i];
		if (call->instruction->module != module)
			return false;
		if (call->frame->function)
			return i > index && wrapper_is_function(naming->options, call->frame);
	}
	return false;
}

static const struct stack_call *meaningful_call(const struct naming *naming,
						const struct allocation_stack *stack)
{
	assert(stack->count > 0);
	/* What the runtime allocates for itself has no better name than its own. */
	const struct stack_call *runtime = NULL;
	for (size_t i = 0; i < stack->count; i++) {
		const struct stack_call *call = &stack->calls[i];
		if (wrapper_is_function(naming->options, call->frame) ||
		    is_hidden_helper(naming, stack, i))
			continue;
		if (!wrapper_is_module(call->instruction->module))
			return call;
		runtime = runtime ?: call;
	}
	return runtime ?: &stack->calls[stack->count - 1];
}

/* `via` is a call in folded code that lies between `call` and the allocator, or NULL. */
static struct object *site_object(struct naming *naming, const struct stack_call *call,
				  const struct stack_call *via, int64_t frame_id)
{
	struct arena *arena = &naming->arena;
	const struct named_module *module = call->instruction->module;
	const struct source_frame *frame = call->frame;
	const char *place;
	if (frame->file && frame->line)
		place = arena_format(arena, "%s:%lld", text_basename(frame->file),
				     (long long)frame->line);
	else if (module)
		place = arena_format(arena, "%s+0x%llx", text_basename(module->path),
				     (unsigned long long)call->instruction->address);
	else
		place = arena_format(arena, "0x%llx", (unsigned long long)call->instruction->ip);
	const char *name = frame->function && place
				   ? arena_format(arena, "%s (%s)", frame->function, place)
				   : place;
	const char *build = module ? module_identity(naming, module) : "";
	if (name && build && via) {
		name = arena_format(arena, "%s via %s", name,
				    folded_call_name(via->instruction, via[1].instruction));
		/* Two calls on one line may be of different twins. */
		build = arena_format(arena, "%s:%llx:%llx", build,
				     (unsigned long long)via->instruction->address,
				     (unsigned long long)call->instruction->address);
	}
	if (!name || !build)
		return NULL;
	struct object model = {
		.identity = arena_format(arena, "heap:%s:%s:%s", build, frame->file ?: "", name),
		.kind = "heap",
		.name = name,
		.module = module ? module->path : NULL,
		.function = frame->function,
		.file = frame->file,
		.line = frame->line,
		.frame_id = frame_id,
	};
	return object_intern(naming, model);
}

static struct object *object_of_call(struct naming *naming, const struct allocation_stack *stack,
				     const struct stack_call *call, int64_t frame_id)
{
	/* Folded code stands for several sites, which only their callers tell apart. */
	if (call->instruction->fold)
		for (const struct stack_call *outer = call; outer < stack->calls + stack->count;
		     outer++)
			if (!outer->instruction->fold &&
			    !wrapper_is_function(naming->options, outer->frame))
				return site_object(naming, outer, call, frame_id);
	struct named_instruction jump;
	if (call->frame == call->instruction->frames &&
	    tail_call_find(naming, call->instruction, &jump))
		for (size_t i = 0; i < jump.frame_count; i++)
			if (!wrapper_is_function(naming->options, &jump.frames[i]))
				return site_object(naming,
						   &(struct stack_call){ &jump, &jump.frames[i] },
						   NULL, frame_id);
	return site_object(naming, call, NULL, frame_id);
}

static int64_t saturating_add(int64_t a, int64_t b)
{
	int64_t sum;
	return __builtin_add_overflow(a, b, &sum) ? INT64_MAX : sum;
}

struct error *sites_name_all(struct naming *naming)
{
	AUTO_ROWS struct db_rows rows = { 0 };
	TRY(db_query(naming->db, &rows, sql_sites));
	while (db_next(&rows)) {
		struct origin_map *origin = naming_find(&naming->origins, &rows, "origin_id");
		int64_t frame_id = db_int(&rows, "frame_id");
		struct allocation_stack stack;
		TRY(read_stack(naming, frame_id, &stack));
		if (!origin || !stack.count)
			continue;
		const struct stack_call *site = meaningful_call(naming, &stack);
		struct object *object = object_of_call(naming, &stack, site, frame_id);
		TRY_ALLOC(object);
		if (db_int(&rows, "samples")) {
			struct receipt receipt =
				receipt_of(&stack, site, db_text(&rows, "allocator"));
			struct block_sizes sizes = { db_int(&rows, "min_size"),
						     db_int(&rows, "max_size"),
						     db_int(&rows, "size_gcd") };
			origin->brood = object_brood(naming, object, &receipt, sizes);
		}
		origin->site = object;
		origin_span_at(naming, origin, 0); /* so that an unsampled stack has its span too */
		object->stacks++;
		object->blocks = saturating_add(object->blocks, db_int(&rows, "blocks"));
		object->bytes = saturating_add(object->bytes, db_int(&rows, "bytes"));
		object->size = saturating_add(object->size, db_int(&rows, "peak_bytes"));
	}
	return db_rows_error(&rows);
}
