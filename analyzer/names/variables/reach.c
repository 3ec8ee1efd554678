#include "analyzer/names/variables/reach.h"

#include <ctype.h>

#include "analyzer/names/source_text.h"
#include "base/number.h"

enum {
	LEAST_SAMPLES = 3, /* fewer may have stray addresses */
	/* A member or a global says more than a parameter does, so its samples count for more. */
	LASTING_WEIGHT = 4,
	LONGEST_SOURCE_TEXT = 200,
};

/* Of a site's samples. The rest may be in code that has no names, such as memcpy. */
static const double LEAST_SITE_SHARE = 0.2;

struct name_votes {
	const char *key;
	const struct variable_name *name;
	double samples;
};

const struct variable_name *reach_of(struct naming *naming, struct named_instruction *instruction)
{
	static const struct variable_name none;
	if (!instruction || !instruction->deduction)
		return &none;
	if (instruction->reach)
		return instruction->reach;
	struct root root = instruction->deduction->lvalue.root;
	struct trace trace = { &naming->arena, .is_many = true, .path = { "" },
			       .type = instruction->deduction->lvalue.type };
	struct trace_scene scene;
	if (root.kind != ROOT_VARIABLE &&
	    trace_open_scene(instruction, instruction->address, &scene))
		trace_root(&trace, &scene, root, NULL);
	instruction->reach = arena_copy(&naming->arena, &trace.name, 1, sizeof(trace.name));
	return instruction->reach ?: &none;
}

void reach_count(struct name_tally *tally, const struct memory_use *use)
{
	const struct variable_name *name = reach_of(tally->naming, use->instruction);
	/* Whoever touches a page first is often not what uses it, so that counts for little. */
	double samples = use->samples - use->touches + MIN(use->touches, 1);
	tally->samples += samples;
	tally->votes.entry_size = sizeof(struct name_votes);
	struct name_votes *votes =
		name->text ? naming_insert(tally->naming, &tally->votes, reach_key(name), NULL)
			   : NULL;
	if (!votes)
		return;
	votes->name = votes->name ?: name;
	votes->samples += samples;
}

static double weight_of(const struct name_votes *votes)
{
	return votes->samples * (votes->name->is_plain ? 1 : LASTING_WEIGHT);
}

const struct variable_name *reach_choose(struct name_tally *tally, double share)
{
	struct name_votes best = { 0 };
	MAP_FOREACH(struct name_votes, votes, &tally->votes)
		if (votes->samples >= MAX(share * tally->samples, LEAST_SAMPLES) &&
		    (!best.name || (COMPARE(weight_of(votes), weight_of(&best))
					    ?: strcmp(best.key, votes->key)) > 0))
			best = *votes;
	map_clear(&tally->votes);
	return best.name;
}

struct site_tally {
	struct object *object;
	struct name_tally tally;
};

static const char *source_text_at(struct naming *naming, const struct object *object)
{
	const char *line =
		source_text_line(naming, object->source_module, object->file, object->line) ?: "";
	line += strspn(line, " \t");
	size_t length = strnlen(line, LONGEST_SOURCE_TEXT);
	while (length && isspace((unsigned char)line[length - 1]))
		length--;
	return length ? arena_format(&naming->arena, "%.*s", (int)length, line) : NULL;
}

struct error *reach_name_objects(struct naming *naming)
{
	CLEANUP(map_clear) struct map sites = { sizeof(void *), sizeof(struct site_tally) };
	for (const struct memory_use *use = naming->uses; use < naming->uses + naming->use_count;
	     use++) {
		struct object *object = use->origin->site;
		/* The names of its parts are not the rest's. */
		if (!object || object->variable || object->is_pool || use->origin->is_divided)
			continue;
		struct site_tally *site = naming_insert(naming, &sites, &object, NULL);
		if (site) {
			site->tally.naming = naming;
			reach_count(&site->tally, use);
		}
	}
	MAP_FOREACH(struct site_tally, site, &sites) {
		const struct variable_name *name = reach_choose(&site->tally, LEAST_SITE_SHARE);
		site->object->variable = name ? name->text : NULL;
	}
	MAP_FOREACH(struct object, object, &naming->objects)
		if (object->source_module && !object->variable && !object->is_pool)
			object->source_text = source_text_at(naming, object);
	return NULL;
}
