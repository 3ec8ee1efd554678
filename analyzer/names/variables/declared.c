#include "analyzer/names/variables/declared.h"

#include "analyzer/names/dwarf/lines.h"
#include "analyzer/names/types/inside.h"
#include "analyzer/names/wrapper.h"
#include "base/number.h"
#include "base/text.h"

enum {
	DEEPEST_BLOCK = 128,   /* in Rust, each `let` opens one */
	SEARCHED_BYTES = 1024, /* of a variable */
};

struct line_variables {
	const struct source_frame *frame;
	int64_t column; /* of the call; 0 if unknown */
	const struct die *first;
	int count;
};

/* Of several on one line, the call belongs to the last that starts before it. */
static void add_variable(struct line_variables *found, const struct die *variable)
{
	int64_t column = die_number(variable, DW_AT_decl_column, 0);
	/* A loop that was copied has its variables twice. */
	if (found->first && text_equal(die_name(found->first), die_name(variable)))
		return;
	if (!column || !found->column) {
		found->count++;
		found->first = variable;
	} else if (column <= found->column &&
		   column > die_number(found->first, DW_AT_decl_column, 0)) {
		found->count = 1;
		found->first = variable;
	}
}

static void search_scope(struct line_variables *found, struct die *scope, int depth)
{
	DIE_FOREACH(child, scope) {
		if (child->tag == DW_TAG_lexical_block && depth < DEEPEST_BLOCK)
			search_scope(found, child, depth + 1);
		if (child->tag != DW_TAG_variable ||
		    die_number(child, DW_AT_decl_line, 0) != found->frame->line ||
		    !die_is_from_source(child) ||
		    !text_equal(lines_declared(child).file, found->frame->file))
			continue;
		const struct type *type = type_of_value(child);
		if (type && type->kind != TYPE_SCALAR)
			add_variable(found, child);
	}
}

static const struct die *only_variable_of(const struct source_frame *frame, int64_t column)
{
	struct line_variables found = { frame, column };
	search_scope(&found, (struct die *)frame->die, 0);
	/* clang lists a variable that is optimised away only in the abstract function. */
	if (!found.count)
		search_scope(&found, die_origin(frame->die), 0);
	return found.count == 1 ? found.first : NULL;
}

static bool can_hold(const struct lvalue *at, const struct type *wanted, const struct type *element)
{
	if (type_is_record(wanted))
		return inside_part(at->type, at->offset, wanted) == 0;
	const struct type *pointee = type_element(inside_pointee(at->type, at->offset));
	if (element && type_alike(pointee, element))
		return true;
	/* A library's nodes and control blocks have types that its containers do not point to. */
	if (at->type->is_library)
		return !element || element->is_library;
	/* A pointer to a struct may be to one that holds the block in turn. */
	if (at->type->kind == TYPE_POINTER)
		return !pointee || (!element && !type_is_record(pointee));
	return !element;
}

/*
 * Names the trace after the one variable of a frame's line that can hold `wanted`, or without that
 * a block of `element`s, which may be NULL too. With `only_lost`, the variable must be one whose
 * place the compiler does not tell, as the code would otherwise have shown it.
 */
static bool find_in_frame(struct trace *trace, const struct trace_scene *scene, size_t depth,
			  const struct type *wanted, const struct type *element, bool only_lost)
{
	const struct source_frame *frame = &scene->instruction->frames[depth];
	int64_t column = depth ? die_number(frame[-1].die, DW_AT_call_column, 0) : 0;
	const struct die *variable = frame->line ? only_variable_of(frame, column) : NULL;
	if (!variable || (only_lost && die_attribute(variable, DW_AT_location)))
		return false;
	struct trace found = { 0 };
	struct lvalue at = lvalue_in_variable(variable, 0);
	for (; at.type && at.offset < MIN(at.type->size, SEARCHED_BYTES);
	     at.offset += sizeof(void *)) {
		struct trace next = *trace;
		if (!can_hold(&at, wanted, element) || !trace_lvalue(&next, scene, &at, wanted))
			continue;
		if (found.name.text && !text_equal(found.name.text, next.name.text))
			return false;
		found = next;
		found.pointee = inside_pointee(at.type, at.offset);
	}
	if (found.name.text)
		*trace = found;
	return found.name.text;
}

/* Whether the call fills a container or a struct that was there before its line. */
static bool fills_older_object(const struct trace_scene *scene,
			       const struct named_instruction *callee, enum trace_lead lead)
{
	const struct die *function = callee ? instruction_outermost(callee)->die : NULL;
	if (scene->wrappers)
		function = scene->instruction->frames[scene->wrappers - 1].die;
	if (type_constructed_by(function))
		return false;
	if (type_changed_by(function))
		return scene->wrappers || lead == LEAD_ARGUMENT;
	return lead == LEAD_ARGUMENT && !type_is_record(type_of_value(function));
}

bool declared_find(struct trace *trace, const struct trace_scene *scene,
		   const struct named_instruction *callee, const struct type *element)
{
	const struct type *wanted = trace->wanted;
	if (!(trace->lead || scene->wrappers) || fills_older_object(scene, callee, trace->lead))
		return false;
	if (*trace->path.text)
		element = trace->type;
	bool only_lost = false;
	for (size_t i = scene->wrappers; i < scene->instruction->frame_count; i++) {
		const struct source_frame *frame = &scene->instruction->frames[i];
		if (wrapper_is_container(frame))
			continue;
		/* A struct of the program's own may be in the variable, or where that points. */
		if (find_in_frame(trace, scene, i, wanted, element, only_lost) ||
		    (!type_is_foreign(wanted) &&
		     find_in_frame(trace, scene, i, NULL, wanted, only_lost)))
			return true;
		if (!wrapper_is_maker(frame))
			break;
		only_lost = true;
	}
	return false;
}

void declared_follow_result(struct trace *trace, const struct trace_scene *scene)
{
	const struct named_instruction *call = scene->instruction;
	const struct source_frame *frame = instruction_frame_of(call, trace->name.variable);
	for (; frame && frame + 1 < call->frames + call->frame_count; frame++) {
		struct type *type = type_of_value(trace->name.variable);
		struct trace next = *trace;
		next.path = (struct member_path){ strpbrk(trace->name.text, ".[") ?: "" };
		if (!type_alike(type, type_of_value(frame->die)) ||
		    !find_in_frame(&next, scene, (size_t)(frame + 1 - call->frames), type,
				   inside_pointee(type, 0), true))
			return;
		*trace = next;
	}
}
