#include "base/fix.h"

#include <ctype.h>
#include <errno.h>

#include "base/number.h"
#include "base/text.h"

const char *const fix_kind_names[] = {
	[FIX_HUGE_PAGES] = "huge-pages", [FIX_ALIGN] = "align",
	[FIX_INTERLEAVE] = "interleave", [FIX_BIND] = "bind",
	[FIX_KEEP_FREED] = "keep-freed", [FIX_KINDS] = NULL,
};

/* What follows the name, however its capitals and its hyphen are typed; NULL if it is another. */
static const char *after_name(const char *text, const char *name)
{
	for (; *name; name++) {
		if (*name == '-')
			text += strspn(text, "-_ ");
		else if (tolower((unsigned char)*text++) != *name)
			return NULL;
	}
	return !*text || strchr("=: ", *text) ? text + strspn(text, "=: ") : NULL;
}

static struct error *read_nodes(const char *text, const char *list, struct fix *fix)
{
	struct error *error = id_set_parse(&fix->nodes, list);
	int count = error ? -1 : id_set_count(&fix->nodes);
	error_free(error);
	if (fix->kind == FIX_BIND && count != 1)
		return error_new("bind takes one node, as in bind=1, not '%s'", text);
	if (fix->kind == FIX_INTERLEAVE && *list && count < 2)
		return error_new("interleave takes two nodes or more, as in interleave=0,1, or"
				 " none, not '%s'",
				 text);
	if (!fix_places_nodes(fix->kind) && *list)
		return error_new("%s takes no value, not '%s'", fix_kind_names[fix->kind], text);
	return NULL;
}

struct error *fix_parse(const char *text, struct fix *fix)
{
	for (enum fix_kind kind = 0; kind < FIX_KINDS; kind++) {
		const char *list = after_name(text, fix_kind_names[kind]);
		if (list) {
			*fix = (struct fix){ kind };
			return read_nodes(text, list, fix);
		}
	}
	return error_code(ENOENT, "unknown fix '%s'", text);
}

char *fix_spell(const struct fix *fix)
{
	AUTO_FREE char *nodes = id_set_format(&fix->nodes);
	return nodes ? text_format("%s%s%s", fix_kind_names[fix->kind], *nodes ? "=" : "", nodes)
		     : NULL;
}

int fix_stack_compare(const void *left, const void *right)
{
	const struct fix_stack *a = left, *b = right;
	for (size_t i = 0; i < FIX_STACK_DEPTH; i++)
		if (a->codes[i] != b->codes[i])
			return COMPARE(a->codes[i], b->codes[i]);
	return COMPARE(b->size, a->size) ?: COMPARE(a->is_spared, b->is_spared);
}

void fix_target_clear(struct fix_target *target)
{
	VEC_FOREACH(module, &target->modules)
		free(module->path);
	VEC_FOREACH(program, &target->programs)
		free(program->path);
	vec_free(&target->modules);
	vec_free(&target->programs);
	vec_free(&target->stacks);
	vec_free(&target->globals);
}
