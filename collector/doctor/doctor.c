#include "collector/doctor/doctor.h"

#include <errno.h>

static struct error *examine_auto(struct diagnosis *diagnosis)
{
	CLEANUP(plan_clear) struct plan plan = { 0 };
	struct error *error =
		plan_build(&(struct plan_request){ 0 }, &diagnosis->auto_notes, &plan);
	if (error && error->code == ENOMEM)
		return error;
	if (!error)
		diagnosis->auto_source = plan.source->name;
	VEC_FOREACH(event, &plan.events)
		diagnosis->auto_events += (uint64_t)id_set_count(&event->cpus);
	diagnosis->auto_reason = error ? strdup(error->message) : TAKE(plan.reason);
	error_free(error);
	TRY_ALLOC(diagnosis->auto_reason);
	return NULL;
}

struct error *doctor_examine(struct diagnosis *diagnosis)
{
	kernel_read_facts(&diagnosis->facts);
	TRY(examine_auto(diagnosis));
	TRY(doctor_examine_events(diagnosis));
	return doctor_examine_limits(diagnosis);
}

void diagnosis_clear(struct diagnosis *diagnosis)
{
	VEC_FOREACH(finding, &diagnosis->events)
		notes_clear(&finding->notes);
	vec_free(&diagnosis->events);
	vec_free(&diagnosis->limits);
	notes_clear(&diagnosis->auto_notes);
	free(TAKE(diagnosis->auto_reason));
}
