#include "analyzer/names/site_place.h"

#include <assert.h>

#include "analyzer/names/folded_call.h"
#include "analyzer/names/tail_call.h"
#include "analyzer/names/wrapper.h"
#include "base/text.h"

enum {
	/* A stripped library's static helpers can lie between malloc and its exported wrapper. */
	MOST_HIDDEN_HELPERS = 3,
};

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

const struct stack_call *site_place_call(const struct naming *naming,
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
static struct object site_model(struct naming *naming, const struct stack_call *call,
				const struct stack_call *via)
{
	struct arena *arena = &naming->arena;
	struct named_module *module = call->instruction->module;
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
		return (struct object){ 0 };
	return (struct object){
		.identity = arena_format(arena, "heap:%s:%s:%s", build, frame->file ?: "", name),
		.kind = "heap",
		.name = name,
		.module = module ? module->path : NULL,
		.function = frame->function,
		.file = frame->file,
		.line = frame->line,
		.source_module = module,
	};
}

struct object site_place_model(struct naming *naming, const struct allocation_stack *stack,
			       const struct stack_call *call)
{
	/* Folded code stands for several sites, which only their callers tell apart. */
	if (call->instruction->fold)
		for (const struct stack_call *outer = call; outer < stack->calls + stack->count;
		     outer++)
			if (!outer->instruction->fold &&
			    !wrapper_is_function(naming->options, outer->frame))
				return site_model(naming, outer, call);
	struct named_instruction jump;
	if (call->frame == call->instruction->frames &&
	    tail_call_find(naming, call->instruction, &jump))
		for (size_t i = 0; i < jump.frame_count; i++)
			if (!wrapper_is_function(naming->options, &jump.frames[i]))
				return site_model(naming,
						  &(struct stack_call){ &jump, &jump.frames[i] },
						  NULL);
	return site_model(naming, call, NULL);
}
