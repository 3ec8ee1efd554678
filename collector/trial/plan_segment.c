#include "collector/trial/plan_segment.h"

#include <assert.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/shm.h>

#include "base/clock.h"
#include "base/text.h"
#include "collector/heap/shared_segment.h"
#include "collector/pages/paging.h"

struct error *plan_segment_create(struct plan_segment *segment, const struct trial_arm *arm)
{
	const struct fix_target *target = arm->target;
	assert(target->modules.count <= FIX_MODULE_LIMIT &&
	       target->globals.count <= FIX_GLOBAL_LIMIT);
	void *memory;
	int id;
	TRY(shared_segment_create(sizeof(struct fix_plan) +
					  target->stacks.count * sizeof(struct fix_stack),
				  &memory, &id));
	struct fix_plan *plan = segment->plan = memory;
	plan->token = clock_monotonic_ns();
	plan->kind = arm->fix->kind;
	plan->applies = arm->applies;
	plan->checks = arm->checks;
	plan->huge_by_default = text_equal(paging_huge_mode(), "always");
	memcpy(plan->nodes, arm->fix->nodes.words, sizeof(plan->nodes));
	VEC_FOREACH(module, &target->modules)
		plan->modules[plan->module_count++] = module->build;
	VEC_FOREACH(global, &target->globals)
		plan->globals[plan->global_count++] = *global;
	VEC_FOREACH(stack, &target->stacks)
		plan->stacks[plan->stack_count++] = *stack;
	snprintf(segment->address, sizeof(segment->address), "%08x:%016" PRIx64, (unsigned)id,
		 plan->token);
	return NULL;
}

void plan_segment_clear(struct plan_segment *segment)
{
	if (segment->plan)
		shmdt(TAKE(segment->plan));
}
