#include "collector/source/source.h"

#include "base/text.h"
#include "collector/source/kinds/kinds.h"

#define LIST_SOURCE(name) &source_##name,
const struct source *const sources[] = { SOURCE_TABLE(LIST_SOURCE) NULL };

static void explain_other(struct event *event, const struct cpu_identity *cpu)
{
	(void)cpu;
	if (event->attr.sample_type & PERF_SAMPLE_WEIGHT_TYPE)
		event->weight_kind = "weight";
}

const struct source source_other = { .name = "other", .explain = explain_other };

const struct source *source_of_pmu(const char *pmu)
{
	for (const struct source *const *source = sources; pmu && *source; source++)
		if ((*source)->hardware && text_equal((*source)->pmu, pmu))
			return *source;
	return NULL;
}

void event_classify(struct event *event, const char *pmu, const struct cpu_identity *cpu)
{
	event->role = EVENT_SAMPLES;
	event->op = OP_UNKNOWN;
	const struct source *owner = source_of_pmu(pmu);
	for (const struct source *const *source = sources; !owner && *source; source++)
		if ((*source)->recognise && (*source)->recognise(event, cpu))
			owner = *source;
	if (!owner && event->attr.type == PERF_TYPE_SOFTWARE &&
	    event->attr.config == PERF_COUNT_SW_DUMMY)
		event->role = EVENT_AUXILIARY;
	/* That is how perf spells --call-graph dwarf. */
	event->unwinds = event->attr.sample_type & PERF_SAMPLE_STACK_USER &&
			 event->attr.exclude_callchain_user && cpu->vendor != CPU_NOT_X86;
	event->source = owner ?: &source_other;
	event_explain(event, cpu);
}

void event_explain(struct event *event, const struct cpu_identity *cpu)
{
	event->weight_kind = NULL;
	if (event->source->explain)
		event->source->explain(event, cpu);
}

struct traits event_traits(const struct event *event)
{
	struct traits traits = event->source->traits;
	traits.sees_writes |= event->op == OP_STORE;
	return traits;
}

bool event_is_recognised(const struct event *event)
{
	return event->source != &source_other;
}
