#include "analyzer/names/variables/trace.h"

#include "analyzer/names/dwarf/lines.h"
#include "analyzer/names/dwarf/lists.h"
#include "analyzer/names/types/inside.h"
#include "analyzer/names/variables/receivers.h"

enum {
	MOST_MEMBERS = 4, /* a longer name is no help */
	MOST_STEPS = 48,  /* pointers can be stored in a circle */
};

bool trace_open_scene(const struct named_instruction *instruction, uint64_t address,
		      struct trace_scene *scene)
{
	const struct binary *binary = instruction->module ? instruction->module->binary : NULL;
	if (!binary || instruction->fold)
		return false;
	struct die *function = debug_info_function_at(binary->debug, address);
	*scene = (struct trace_scene){
		instruction,
		.deductions =
			flow_findings_in(binary->debug, binary->elf, function, &(size_t){ 0 }),
		.here = flow_finding_at(binary->debug, binary->elf, address),
		.trail = flow_trail_of(binary->debug, binary->elf, function),
	};
	return scene->here;
}

static const char *class_name(const struct type *type)
{
	return type_is_record(type) ? die_name(type->alias ?: type->die) : NULL;
}

/* `this` says nothing, so its class stands in for it. */
static const char *spell(const struct trace *trace, const struct die *variable, bool is_local)
{
	const struct member_path *path = &trace->path;
	if (!die_is_self(variable)) {
		const char *name = is_local ? die_name(variable) : die_qualified_name(variable);
		return name ? arena_format(trace->arena, "%s%s", name, path->text) : NULL;
	}
	const char *class = class_name(trace->type);
	if (!class || (!path->hidden && *path->text != '.'))
		return NULL;
	return arena_format(trace->arena, "%.*s::%s%s", (int)strcspn(class, "<"), class,
			    path->hidden ?: "", path->text + !path->hidden);
}

/* What a parameter is called varies from function to function, but its type does not. */
static const char *key_of(const struct trace *trace, const struct variable_name *name)
{
	const struct die *variable = name->variable;
	const char *class = class_name(trace->type);
	if (die_is(variable, DW_TAG_formal_parameter) && class && !name->is_plain)
		return arena_format(trace->arena, "%s%s", class, trace->path.text);
	return arena_format(trace->arena, "%s:%s:%lld", name->text, name->function ?: "",
			    name->function ? (long long)lines_declared(variable).line : 0);
}

static bool name_variable(struct trace *trace, const struct die *variable)
{
	const struct die *scope = die_scope(variable);
	bool in_function = die_is(scope, DW_TAG_subprogram);
	struct type *type = type_of_value(variable);
	struct variable_name name = {
		.text = spell(trace, variable, in_function),
		.function = in_function ? die_function_name(scope) : NULL,
		.variable = variable,
		.is_fleeting = die_is(variable, DW_TAG_formal_parameter) ||
			       (in_function && !receivers_is_static(variable) && type &&
				type->kind == TYPE_POINTER),
	};
	name.is_plain = name.is_fleeting && !trace->path.members && !trace->path.hidden;
	if (!name.text || !(name.key = key_of(trace, &name)))
		return false;
	trace->name = name;
	trace->lead = LEAD_NONE;
	return true;
}

/* Unoptimised code describes only the copy of an argument in the frame, not its register. */
static struct lvalue with_argument_type(const struct trace *trace, const struct trace_scene *scene,
					struct lvalue at)
{
	const struct pointer_move *copy = !at.type && at.root.kind == ROOT_ARGUMENT
						  ? receivers_of(trace, scene, at.root, NULL).local
						  : NULL;
	if (copy && copy->is_start)
		at.type = inside_pointee(copy->to.type, copy->to.offset);
	return at;
}

bool trace_lvalue(struct trace *trace, const struct trace_scene *scene, const struct lvalue *at,
		  const struct type *wanted)
{
	struct trace next = *trace;
	struct lvalue typed = with_argument_type(trace, scene, *at);
	at = &typed;
	if (++next.steps > MOST_STEPS || !member_path_prepend(next.arena, &next.path, at, wanted) ||
	    next.path.members > MOST_MEMBERS)
		return false;
	/* A variable that is only a pointer adds nothing to the path. */
	if (at->type && (type_is_record(at->type) || at->root.kind != ROOT_VARIABLE))
		next.type = at->type;
	if (next.path.is_captured) {
		next.name = (struct variable_name){ next.path.text, next.path.text };
		next.lead = LEAD_NONE;
	} else if (!trace_root(&next, scene, at->root, NULL)) {
		return false;
	}
	*trace = next;
	return true;
}

/* Takes the name that an lvalue leads to, but stays where it is. */
static bool borrow_name(struct trace *trace, const struct trace_scene *scene,
			const struct lvalue *at, const struct type *wanted)
{
	struct trace other = *trace;
	other.name.text = NULL;
	if (!trace_lvalue(&other, scene, at, wanted) || !other.name.text)
		return false;
	trace->name = other.name;
	return true;
}

static bool name_local(struct trace *trace, const struct trace_scene *scene,
		       const struct pointer_move *local, const struct type *wanted)
{
	return local && borrow_name(trace, scene, &local->to,
				    local->kind == MOVE_OVERLAID ? local->to.type : wanted);
}

/* A local that has the block keeps its claim, unless the store takes the block beyond its reach. */
static bool follow_store(struct trace *trace, const struct trace_scene *scene,
			 const struct lvalue *to, const struct type *wanted, bool has_local)
{
	struct trace next = *trace;
	if (!trace_lvalue(&next, scene, to, wanted))
		return false;
	bool outlives = next.lead || (!next.name.function && !to->indexed);
	if (has_local && !outlives && !trace->is_many)
		return false;
	*trace = next;
	return true;
}

static bool trace_result(struct trace *trace, const struct trace_scene *scene, struct root root,
			 const struct type *wanted)
{
	const struct passed_pointer *out =
		trail_argument(scene->trail, scene->deductions[root.index].address, root.reg);
	if (out && !out->is_in_frame)
		return trace_lvalue(trace, scene, &out->pointee, wanted);
	struct receivers receivers = receivers_of(trace, scene, root, wanted);
	trace->lead = LEAD_NONE;
	bool named =
		(out && !instruction_precedes(scene->instruction, out->pointee.root.variable) &&
		 borrow_name(trace, scene, &out->pointee, wanted)) ||
		name_local(trace, scene, receivers.local, wanted);
	const struct lvalue *store = receivers.store ? &receivers.store->to : NULL;
	if (!receivers.returned)
		return (store && follow_store(trace, scene, store, wanted, named)) || named;
	if (store)
		borrow_name(trace, scene, store, wanted);
	trace->lead = LEAD_RESULT;
	trace->reg = receivers.returned->reg;
	trace->wanted = wanted;
	return true;
}

static bool trace_load(struct trace *trace, const struct trace_scene *scene, struct root root)
{
	const struct lvalue *from = &scene->deductions[root.index].lvalue;
	struct root argument = receivers_argument_in(scene, from);
	if (argument.kind)
		return trace_root(trace, scene, argument, NULL);
	trace->lead = LEAD_NONE;
	bool named = name_local(trace, scene, receivers_of(trace, scene, root, NULL).local, NULL);
	/* A pointer to something else than the struct was cast, and says less than the local. */
	const struct type *pointee = inside_pointee(from->type, from->offset);
	bool is_cast = type_is_record(pointee) && !type_is_foreign(trace->type) &&
		       !pointee->is_library && inside_part(pointee, 0, trace->type) < 0;
	if (named && (is_cast || receivers_is_link(from)))
		return true;
	return trace_lvalue(trace, scene, from, NULL) || named;
}

/* gcc's list of a variable's places can run on past its block, where others have those places. */
static bool has_ended(const struct trace_scene *scene, const struct die *variable)
{
	const struct source_frame *frame = instruction_frame_of(scene->instruction, variable);
	const struct die *block = variable->parent;
	return frame && die_is(block, DW_TAG_lexical_block) &&
	       lines_declared(variable).line < frame->line && die_has_ranges(block) &&
	       !die_covers(block, scene->here->address);
}

bool trace_root(struct trace *trace, const struct trace_scene *scene, struct root root,
		const struct type *wanted)
{
	struct trace next = *trace;
	struct lvalue pointer;
	bool found = false;
	switch (root.kind) {
	case ROOT_VARIABLE:
		return !has_ended(scene, root.variable) && name_variable(trace, root.variable);
	case ROOT_POINTER:
		pointer = lvalue_in_variable(root.variable, root.index);
		return trace_lvalue(trace, scene, &pointer, NULL);
	case ROOT_ARGUMENT:
		name_local(trace, scene, receivers_of(trace, scene, root, NULL).local, NULL);
		trace->lead = LEAD_ARGUMENT;
		trace->reg = root.reg;
		trace->wanted = trace->type;
		return true;
	case ROOT_LOAD:
		found = trace_load(&next, scene, root);
		break;
	case ROOT_CALL:
		found = trace_result(&next, scene, root, wanted);
		break;
	case ROOT_NONE:
		break;
	}
	if (found)
		*trace = next;
	return found;
}
