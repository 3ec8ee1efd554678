/* Takes a trace up an allocation stack, from one function's lead to the next one's call. */
#include "analyzer/names/variables/holder.h"

#include "analyzer/names/dwarf/lists.h"
#include "analyzer/names/types/inside.h"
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

static const struct source_frame *outermost_of(const struct named_instruction *instruction)
{
	return &instruction->frames[instruction->frame_count - 1];
}

static void set_lead(struct trace *trace, enum trace_lead lead, const struct type *wanted)
{
	*trace = (struct trace){ trace->arena, trace->is_many,
				 { "" },       .wanted = wanted,
				 .lead = lead, .reg = lead == LEAD_RESULT ? ABI_RESULT : X86_RDI };
}

/* The object of a method that can change it, and so give it a block. */
static struct type *owner_of(const struct die *method)
{
	DIE_FOREACH(child, (struct die *)method) {
		if (!die_is_self(child))
			continue;
		const struct type *pointer = type_of_value(child);
		if (!pointer || pointer->kind != TYPE_POINTER ||
		    die_is(die_type(pointer->die), DW_TAG_const_type) ||
		    (die_language(child) == DW_LANG_Rust &&
		     !text_starts_with(die_name(pointer->die) ?: "", "&mut ")))
			return NULL;
		struct type *owner = type_of_value(pointer->die);
		return type_is_record(owner) && owner->member_count ? owner : NULL;
	}
	return NULL;
}

/* A container keeps its blocks in ways that are hard to follow, but they are its object's. */
static bool follow_container(struct trace *trace, const struct trace_scene *scene)
{
	for (size_t i = scene->wrappers; i-- > 0;) {
		const struct source_frame *frame = &scene->instruction->frames[i];
		const struct type *owner =
			wrapper_is_container(frame) ? owner_of(frame->die) : NULL;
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
	else if (owner_of(wrapper->die) || !wrapper->die)
		set_lead(trace, LEAD_ARGUMENT, owner_of(wrapper->die));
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

/* Whether the call fills a container or a struct that was there before its line. */
static bool fills_older_object(const struct ascent *ascent, const struct trace_scene *scene,
			       enum trace_lead lead)
{
	const struct die *callee = scene->wrappers
					   ? scene->instruction->frames[scene->wrappers - 1].die
				   : ascent->callee ? outermost_of(ascent->callee)->die
						    : NULL;
	if (type_constructed_by(callee))
		return false;
	return owner_of(callee) ? scene->wrappers || lead == LEAD_ARGUMENT
				: lead == LEAD_ARGUMENT && !type_is_record(type_of_value(callee));
}

/* Tries the line that makes the call, then those that get the result of an inlined function. */
static bool find_declaration(struct ascent *ascent, const struct trace_scene *scene,
			     struct trace trace)
{
	const struct type *element = *trace.path.text ? trace.type : ascent->element;
	bool only_lost = false,
	     is_bare = trace.lead == LEAD_RESULT && !trace.type && !scene->wrappers;
	if (fills_older_object(ascent, scene, trace.lead))
		return false;
	for (size_t i = scene->wrappers; i < scene->instruction->frame_count; i++) {
		const struct source_frame *frame = &scene->instruction->frames[i];
		if (wrapper_is_container(frame))
			continue;
		if (declared_find(&trace, scene, i, trace.wanted, element, only_lost) ||
		    (!type_is_foreign(trace.wanted) &&
		     declared_find(&trace, scene, i, NULL, trace.wanted, only_lost))) {
			if (is_bare)
				ascent->declared = trace.pointee;
			ascent->trace = trace;
			return true;
		}
		if (!wrapper_is_maker(frame))
			break;
		only_lost = true;
	}
	return false;
}

/* An inlined function's variable may be returned to one whose place the compiler does not tell. */
static void follow_lost_results(struct trace *trace, const struct trace_scene *scene)
{
	const struct named_instruction *call = scene->instruction;
	const struct source_frame *frame = instruction_frame_of(call, trace->name.variable);
	for (; frame && frame + 1 < call->frames + call->frame_count; frame++) {
		struct type *type = type_of_value(trace->name.variable);
		struct trace next = *trace;
		next.path = (struct member_path){ strpbrk(trace->name.text, ".[") ?: "" };
		if (!type_alike(type, type_of_value(frame->die)) ||
		    !declared_find(&next, scene, (size_t)(frame + 1 - call->frames), type,
				   inside_pointee(type, 0), true))
			return;
		*trace = next;
	}
}

static void ascend(struct ascent *ascent, const struct named_instruction *call, size_t wrappers)
{
	struct trace *trace = &ascent->trace, before = *trace;
	const struct source_frame *outermost = outermost_of(call);
	struct trace_scene scene;
	bool is_open = trace_open_scene(call, call->address - 1, &scene), found = false;
	if (is_open) {
		scene.wrappers = wrappers;
		found = follow_container(trace, &scene) || follow_lead(ascent, &scene);
	}
	if (!found)
		trace->lead = LEAD_NONE;
	if (wrappers < call->frame_count && is_open) {
		if (!found && (before.lead || wrappers))
			found = find_declaration(ascent, &scene, before);
		if (found && !trace->lead)
			follow_lost_results(trace, &scene);
	} else if (is_open && before.lead == LEAD_RESULT && forwards_size(&scene, outermost))
		set_lead(trace, LEAD_RESULT, NULL);
	else if (wrappers == call->frame_count && !found)
		follow_signature(trace, outermost, !is_open);
	else if (is_open && trace->lead == LEAD_RESULT && carves_chunk(&scene, outermost))
		trace->lead = LEAD_NONE;
	ascent->may_be_out = !is_open && strstr(outermost->function ?: "", "memalign");
	ascent->callee = call;
}

/* The function that the call led to, if that is not the callee but one that jumped to it. */
static struct die *hidden_function(const struct named_instruction *call,
				   const struct named_instruction *callee)
{
	struct trace_scene scene;
	if (!callee || callee->module != call->module ||
	    !trace_open_scene(call, call->address - 1, &scene))
		return NULL;
	struct die *target =
		debug_info_function_at(call->module->binary->debug, scene.here->target);
	return target == outermost_of(callee)->die ? NULL : target;
}

/* Just past the function's only jump to the callee, as a return address would be; else 0. */
static uint64_t only_jump(struct die *function, const struct named_instruction *callee)
{
	const struct binary *binary = callee->module->binary;
	size_t count;
	const struct deduction *all =
		flow_findings_in(binary->debug, binary->elf, function, &count);
	uint64_t found = 0;
	for (size_t i = 0; i < count; i++) {
		if (all[i].linkage || !die_covers(outermost_of(callee)->die, all[i].target))
			continue;
		if (found)
			return 0;
		found = all[i].address + 1;
	}
	return found;
}

/* A function that ends in a jump is on no stack, but it has changed the arguments on their way. */
static void ascend_hidden(struct naming *naming, struct ascent *ascent, struct die *function,
			  bool in_wrappers)
{
	struct named_instruction *jump = ARENA_NEW(&naming->arena, struct named_instruction);
	uint64_t address = only_jump(function, ascent->callee);
	if (jump && address) {
		*jump = (struct named_instruction){ .module = ascent->callee->module,
						    .address = address };
		instruction_name_code(naming, jump, address - 1);
	}
	if (!jump || !jump->frames) {
		ascent->trace.lead = LEAD_NONE;
		return;
	}
	size_t wrappers = 0;
	while (in_wrappers && wrappers < jump->frame_count &&
	       wrapper_is_function(naming->options, &jump->frames[wrappers]))
		wrappers++;
	ascend(ascent, jump, wrappers);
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
		struct die *hidden = ascent.trace.lead == LEAD_ARGUMENT
					     ? hidden_function(instruction, ascent.callee)
					     : NULL;
		if (hidden)
			ascend_hidden(naming, &ascent, hidden, call <= site);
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
