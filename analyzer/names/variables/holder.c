/* Takes a trace up an allocation stack, from one function's lead to the next one's call. */
#include "analyzer/names/variables/holder.h"

#include "analyzer/names/tail_call.h"
#include "analyzer/names/variables/declared.h"
#include "analyzer/names/wrapper.h"
#include "base/number.h"
#include "base/text.h"

struct ascent {
	struct trace trace;
	const struct type *element;
	struct type *declared; /* what a variable that was found by its line points to */
	bool may_be_out; /* the callee may be posix_memalign, which fills in its first argument */
	const struct named_instruction *callee;
};

static void set_lead(struct trace *trace, enum trace_lead lead, const struct type *wanted)
{
	*trace = (struct trace){ trace->arena, trace->is_many,
				 { "" },       .wanted = wanted,
				 .lead = lead, .reg = lead == LEAD_RESULT ? ABI_RESULT : X86_RDI };
}

/* A container keeps its blocks in ways that are hard to follow, but they are its object's. */
static bool follow_container(struct trace *trace, const struct trace_scene *scene)
{
	for (size_t i = scene->wrappers; i-- > 0;) {
		const struct source_frame *frame = &scene->instruction->frames[i];
		const struct type *owner =
			wrapper_is_container(frame) ? type_changed_by(frame->die) : NULL;
		const struct passed_pointer *self =
			owner ? trail_self(scene->trail, frame->die) : NULL;
		struct trace next = *trace;
		set_lead(&next, LEAD_NONE, NULL);
		if (self &&
		    !instruction_precedes(scene->instruction, self->pointee.root.variable) &&
		    trace_lvalue(&next, scene, &self->pointee, owner)) {
			*trace = next;
			return true;
		}
	}
	return false;
}

static bool follow_lead(struct ascent *ascent, const struct trace_scene *scene)
{
	struct trace *trace = &ascent->trace;
	const struct passed_pointer *first =
		trail_argument(scene->trail, scene->here->address, X86_RDI);
	if (ascent->may_be_out && first && (first->is_in_frame || first->pointee.type))
		set_lead(trace, LEAD_ARGUMENT, NULL);
	if (!trace->lead)
		return false;
	struct root root = { .index = (uint32_t)(scene->here - scene->deductions),
			     ROOT_CALL,
			     trace->reg };
	return trace_root(trace, scene, root, trace->wanted);
}

/* For a wrapper whose code does not show where the block goes. */
static void follow_signature(struct trace *trace, const struct source_frame *wrapper, bool is_blind)
{
	const struct type *result = type_of_value(wrapper->die);
	bool is_rust = die_language(wrapper->die) == DW_LANG_Rust;
	if (!wrapper_is_container(wrapper))
		set_lead(trace, is_blind ? LEAD_RESULT : LEAD_NONE, NULL);
	else if (type_changed_by(wrapper->die) || !wrapper->die)
		set_lead(trace, LEAD_ARGUMENT, type_changed_by(wrapper->die));
	else if (type_is_record(result) && (!is_rust || result->size > FLOW_LARGEST_RESULT_BYTES))
		set_lead(trace, LEAD_ARGUMENT, result);
	else
		set_lead(trace, result ? LEAD_RESULT : LEAD_NONE, NULL);
}

/* An allocator that asks for a fixed size has got a chunk, of which it returns only a piece. */
static bool carves_chunk(const struct trace_scene *scene, const struct source_frame *wrapper)
{
	const struct size_argument *size = &scene->here->amounts[0];
	return wrapper_returns_untyped(wrapper->die) && !wrapper_is_container(wrapper) &&
	       size->constant >= 4096 && !size->factor;
}

/* One that asks for the size that it was asked for returns the block, wherever else it notes it. */
static bool forwards_size(const struct trace_scene *scene, const struct source_frame *wrapper)
{
	const struct passed_pointer *size =
		trail_argument(scene->trail, scene->here->address, X86_RDI);
	return wrapper_returns_untyped(wrapper->die) && size && !size->pointee.type &&
	       size->pointee.root.kind == ROOT_ARGUMENT;
}

/* In the site's function and its callers. `before` is the trace as it came from the callee. */
static void finish_in_own_code(struct ascent *ascent, const struct trace_scene *scene,
			       struct trace before, bool found)
{
	bool is_bare = before.lead == LEAD_RESULT && !before.type && !scene->wrappers;
	if (!found && (found = declared_find(&before, scene, ascent->callee, ascent->element))) {
		ascent->trace = before;
		ascent->declared = is_bare ? before.pointee : ascent->declared;
	}
	if (found && !ascent->trace.lead)
		declared_follow_result(&ascent->trace, scene);
}

/* `scene` is NULL if the wrapper's code cannot be followed. */
static void finish_in_wrapper(struct trace *trace, const struct trace_scene *scene,
			      const struct source_frame *wrapper, bool got_result, bool found)
{
	if (scene && got_result && forwards_size(scene, wrapper))
		set_lead(trace, LEAD_RESULT, NULL);
	else if (!found)
		follow_signature(trace, wrapper, !scene);
	else if (scene && trace->lead == LEAD_RESULT && carves_chunk(scene, wrapper))
		trace->lead = LEAD_NONE;
}

/* Follows the trace through the function of one call, whose first frames are `wrappers`. */
static void ascend(struct ascent *ascent, const struct named_instruction *call, size_t wrappers)
{
	struct trace *trace = &ascent->trace, before = *trace;
	const struct source_frame *outermost = instruction_outermost(call);
	struct trace_scene scene;
	bool is_open = trace_open_scene(call, call->address - 1, &scene);
	scene.wrappers = wrappers;
	bool found = is_open && (follow_container(trace, &scene) || follow_lead(ascent, &scene));
	if (!found)
		trace->lead = LEAD_NONE;
	if (wrappers == call->frame_count)
		finish_in_wrapper(trace, is_open ? &scene : NULL, outermost,
				  before.lead == LEAD_RESULT, found);
	else if (is_open)
		finish_in_own_code(ascent, &scene, before, found);
	ascent->may_be_out = !is_open && strstr(outermost->function ?: "", "memalign");
	ascent->callee = call;
}

/* A function that ends in a jump is on no stack, but it has changed the arguments on their way. */
static void ascend_jump(struct naming *naming, struct ascent *ascent,
			const struct named_instruction *caller, bool in_wrappers)
{
	const struct named_instruction *jump;
	if (ascent->trace.lead != LEAD_ARGUMENT ||
	    !tail_call_between(naming, caller, ascent->callee, &jump))
		return;
	size_t wrappers = 0;
	while (jump && in_wrappers && wrappers < jump->frame_count &&
	       wrapper_is_function(naming->options, &jump->frames[wrappers]))
		wrappers++;
	if (jump)
		ascend(ascent, jump, wrappers);
	else
		ascent->trace.lead = LEAD_NONE;
}

static bool is_vague(const struct variable_name *name)
{
	static const char *const words[] = { "result", "res", "ret",  "retval",
					     "rv",     "tmp", "temp", NULL };
	return name->variable && member_path_is_among(die_name(name->variable), words);
}

/* A caller tells the blocks apart, even if it only calls them `result`. */
static void take_name(struct holder *holder, struct variable_name name)
{
	if (!holder->near.text)
		holder->near = name;
	else if (is_vague(&name) && !is_vague(&holder->far) && !die_is_self(holder->far.variable))
		name.text = holder->far.text;
	holder->far = name;
}

struct holder holder_of(struct naming *naming, const struct allocation_stack *stack,
			const struct stack_call *site, const char *allocator,
			const struct type *element, bool is_many)
{
	struct ascent ascent = {
		{ &naming->arena, is_many }, element, NULL, text_equal(allocator, "memalign")
	};
	set_lead(&ascent.trace, LEAD_RESULT, NULL);
	struct holder holder = { 0 };
	const struct stack_call *end = stack->calls + stack->count;
	for (const struct stack_call *call = stack->calls; call < end;) {
		const struct named_instruction *instruction = call->instruction;
		ptrdiff_t wrappers = MIN(MAX(site - call, 0), (ptrdiff_t)instruction->frame_count);
		ascend_jump(naming, &ascent, instruction, call <= site);
		ascend(&ascent, instruction, (size_t)wrappers);
		call += instruction->frame_count;
		/* A wrapper's own variables say nothing, unless the block stays with it. */
		if (call <= site && (ascent.trace.lead || ascent.trace.name.is_fleeting))
			ascent.trace.name.text = NULL;
		if (ascent.trace.name.text)
			take_name(&holder, ascent.trace.name);
		if (call > site && !ascent.trace.lead)
			break;
	}
	holder.element = ascent.declared;
	return holder;
}
