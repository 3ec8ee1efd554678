#include "analyzer/names/untyped.h"

#include "analyzer/names/debug_worth.h"
#include "analyzer/names/dwarf/library.h"
#include "analyzer/names/untyped.sql.h"
#include "analyzer/names/uses.h"
#include "analyzer/names/wrapper.h"
#include "base/text.h"

enum {
	DEEPEST_TYPEDEF = 16
};

enum untyped_cause {
	CAUSE_ONLY_LINES,
	CAUSE_ONLY_DECLARED,
	CAUSE_NO_POINTER,
	CAUSES,
};

struct cause_tally {
	double samples;
	const struct memory_use *hottest;
};

static const struct die *without_qualifiers(const struct die *type)
{
	for (int i = 0; i < DEEPEST_TYPEDEF &&
			(die_is(type, DW_TAG_typedef) || die_is(type, DW_TAG_const_type));
	     i++)
		type = die_type(type);
	return type;
}

/* The class that one of the instruction's pointers is to, if nothing defines it; else NULL. */
static const char *undefined_class(const struct named_instruction *instruction)
{
	const struct die *scope =
		debug_info_scope_at(instruction->module->binary->debug, instruction->address);
	for (; scope && scope->parent && !die_is_record(scope); scope = scope->parent) {
		DIE_FOREACH(variable, (struct die *)scope) {
			const struct type *pointer =
				variable->tag == DW_TAG_subprogram ? NULL : type_of_value(variable);
			if (!pointer || pointer->kind != TYPE_POINTER ||
			    type_of_value(pointer->die))
				continue;
			const struct die *pointee = without_qualifiers(die_type(pointer->die));
			const char *name =
				die_is_record(pointee) ? die_qualified_name(pointee) : NULL;
			if (name && !library_has_function(name))
				return name;
		}
		if (scope->tag == DW_TAG_subprogram)
			break;
	}
	return NULL;
}

/* Code in C cannot access a struct that it only declares. */
static enum untyped_cause cause_of(const struct named_instruction *instruction)
{
	if (!wrapper_has_signature(instruction->frames->die))
		return CAUSE_ONLY_LINES;
	return !die_is_in_c(instruction->frames->die) && undefined_class(instruction)
		       ? CAUSE_ONLY_DECLARED
		       : CAUSE_NO_POINTER;
}

/* Missing debug information, folded code and partly typed blocks have notes of their own. */
static bool is_unexplained(struct naming *naming, const struct memory_use *use)
{
	struct named_instruction *instruction = use->instruction;
	if (!instruction || !instruction->frames->die || instruction->fold ||
	    wrapper_is_system_module(instruction->module))
		return false;
	struct blame blame = blame_offsets(naming, use->origin, instruction, use->offsets);
	return blame.object && !blame.layout && !blame.object->gap_note &&
	       (use->origin->site || blame.object->is_mixed || blame.object->processes);
}

static bool left_some_unread(const struct naming *naming)
{
	MAP_FOREACH(struct named_module, module, &naming->modules)
		if (debug_was_too_large(module))
			return true;
	return false;
}

static char *explain(const struct naming *naming, enum untyped_cause cause,
		     const struct named_instruction *code)
{
	switch (cause) {
	case CAUSE_ONLY_LINES:
		return text_format(
			"%s describes its lines but not its variables: build it with -g, "
			"not -g1 or -gline-tables-only",
			code->module->path);
	case CAUSE_ONLY_DECLARED:
		if (left_some_unread(naming))
			return text_format("%s only declares %s, which debug information that was "
					   "not read may define: %s",
					   code->module->path, undefined_class(code),
					   debug_worth_remedy(naming));
		return text_format(
			"%s only declares %s, and no module defines it: install the debug "
			"information of the one that does, or build with gcc's "
			"-femit-class-debug-always or clang's -fstandalone-debug",
			code->module->path, undefined_class(code));
	default:
		return text_format(
			"code such as %s reaches the memory by no variable that has both a "
			"type and a known place",
			instruction_outermost(code)->function ?: "this");
	}
}

struct error *untyped_explain(struct naming *naming)
{
	MAP_FOREACH(struct object, object, &naming->objects)
		if (object->gap_note)
			TRY(db_run(naming->db, sql_add_note, DB_TEXT(object->gap_note)));
	struct cause_tally tallies[CAUSES] = { 0 };
	for (const struct memory_use *use = naming->uses; use < naming->uses + naming->use_count;
	     use++) {
		if (!is_unexplained(naming, use))
			continue;
		struct cause_tally *tally = &tallies[cause_of(use->instruction)];
		tally->samples += use->samples - use->touches;
		if (!tally->hottest || use->samples > tally->hottest->samples)
			tally->hottest = use;
	}
	for (enum untyped_cause cause = 0; cause < CAUSES; cause++) {
		if (!naming_merits_note(naming, tallies[cause].samples))
			continue;
		AUTO_FREE char *reason =
			explain(naming, cause, tallies[cause].hottest->instruction);
		TRY_ALLOC(reason);
		TRY(db_run(naming->db, sql_add_cause, DB_TEXT(reason),
			   DB_REAL(tallies[cause].samples / naming->samples)));
	}
	return NULL;
}
