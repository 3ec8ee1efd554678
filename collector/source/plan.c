#include "collector/source/plan.h"

#include "base/text.h"
#include "collector/source/planner.h"

const struct source *const sources[] = { &source_timer, &source_faults, &source_watch, NULL };

static struct error *add_side_band(struct planner *planner)
{
	struct event event =
		planner_event(planner, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY, "dummy");
	struct perf_event_attr *attr = &event.attr;
	event.role = EVENT_SIDE_BAND;
	attr->sample_period = 1;
	attr->mmap = attr->mmap2 = attr->mmap_data = attr->build_id = 1;
	attr->comm = attr->comm_exec = attr->task = 1;
	return planner_add(planner, &event);
}

struct error *plan_build(const struct plan_request *request, struct notes *notes, struct plan *plan)
{
	struct planner planner = { .request = request, .plan = plan, .notes = notes };
	kernel_read_facts(&planner.facts);
	*plan = (struct plan){ .cpus = planner.facts.online, .monotonic = true };
	const char *name = request->source ?: request->watch ? "watch" : "auto";
	if (text_equal(name, "auto")) {
		name = request->watch ? "watch" : "timer";
		if (!request->watch)
			TRY_ALLOC(plan->reason = strdup("no PEBS or IBS here"));
	}
	const struct source *const *source = sources;
	while (*source && !text_equal(source_kind_name((*source)->kind), name))
		source++;
	if (!*source || request->event_count)
		return error_new("unknown source '%s'", name);
	plan->source = (*source)->kind;
	TRY((*source)->plan(&planner));
	if (request->first_touch && plan->source != SOURCE_FAULTS)
		TRY(faults_add_first_touch(&planner));
	return add_side_band(&planner);
}

void plan_clear(struct plan *plan)
{
	vec_free(&plan->events);
	free(TAKE(plan->reason));
}
