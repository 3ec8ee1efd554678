/* The part of pipeline.h that is for processes that run here. */
#include <assert.h>

#include "base/number.h"
#include "collector/pipeline/pipeline_state.h"
#include "collector/process/heap_link.h"
#include "collector/process/kernel/kernel_names.h"
#include "collector/process/place.h"

enum {
	/* Rewriting the totals of every allocation site costs more than a plain checkpoint. */
	HEAP_CHECKPOINT_NS = NS_PER_SECOND,
	/* With a window: loops change their ways, and processes that come and go bring new ids. */
	TURNS_PER_STEP_TALLY = 4,
	TURNS_PER_FILE_CHECK = 4,
	MOST_NEW_IDS = 100000,
};

struct error *pipeline_start(struct pipeline *pipeline)
{
	assert(pipeline->options.inspector.now_ns);
	struct heap *heap = pipeline->options.heap;
	catalog_note_time(pipeline->catalog, inspector_now_ns(&pipeline->options.inspector));
	pipeline->side_band.own_pid = getpid();
	if (pipeline->options.is_host_wide)
		pipeline->side_band.coverage = COVERAGE_ALL;
	if (pipeline->options.filter.tids)
		TRY(cpu_meter_choose_threads(&pipeline->account.meter, &pipeline->tasks,
					     pipeline->options.filter.tids));
	return heap ? heap_link_connect(heap, &pipeline->tasks) : NULL;
}

struct error *pipeline_load_kernel_names(struct pipeline *pipeline)
{
	return kernel_names_load(pipeline->spaces.kernel_names);
}

struct error *pipeline_adopt_held(struct pipeline *pipeline, pid_t pid, enum coverage coverage)
{
	pipeline->side_band.coverage = coverage;
	TRY(cpu_meter_adopt(&pipeline->account.meter, &pipeline->tasks, pid));
	return adopt_held_process(&pipeline->side_band, pid);
}

struct error *pipeline_adopt_running(struct pipeline *pipeline, pid_t pid, enum coverage coverage)
{
	pipeline->side_band.coverage = coverage;
	if (pipeline_knows_process(pipeline, pid))
		return NULL;
	TRY(cpu_meter_adopt(&pipeline->account.meter, &pipeline->tasks, pid));
	pipeline->flushing = true;
	struct error *error = adopt_running_process(&pipeline->side_band, pid, 0);
	pipeline->flushing = false;
	struct process *process = tasks_process(&pipeline->tasks, pid);
	if (process)
		process->is_in_cgroup = true;
	pipeline->totals.tasks = pipeline->tasks.totals.seen;
	return error;
}

bool pipeline_knows_process(struct pipeline *pipeline, pid_t pid)
{
	return tasks_process(&pipeline->tasks, pid) ||
	       tasks_find(&pipeline->tasks, pid, STILL_ALIVE);
}

void pipeline_suspect_loss(struct pipeline *pipeline, uint64_t since_ns)
{
	spaces_suspect_loss(&pipeline->spaces, since_ns);
}

void pipeline_set_losses(struct pipeline *pipeline, uint64_t samples, uint64_t others)
{
	if (!pipeline_has_enough(pipeline))
		totals_set_losses(&pipeline->totals, samples, others);
}

void pipeline_set_event_time(struct pipeline *pipeline, size_t index, struct event_time time)
{
	assert(index < pipeline->events.list.count);
	pipeline->events.list.items[index]->time = time;
}

struct error *pipeline_survey(struct pipeline *pipeline, uint64_t applied_ns, bool is_last)
{
	assert(pipeline->survey && !pipeline->flushing);
	pipeline->flushing = true;
	struct error *error =
		is_last ? survey_finish(pipeline->survey, applied_ns)
			: survey_poll(pipeline->survey, applied_ns, &pipeline->account.meter.trend);
	pipeline->flushing = false;
	return error;
}

struct error *pipeline_checkpoint(struct pipeline *pipeline)
{
	struct heap *heap = pipeline->options.heap;
	pipeline->end_ns = inspector_now_ns(&pipeline->options.inspector);
	if (heap && pipeline->end_ns - pipeline->heap_checkpoint_ns >= HEAP_CHECKPOINT_NS) {
		pipeline->heap_checkpoint_ns = pipeline->end_ns;
		TRY(heap_checkpoint(heap));
	}
	return pipeline_submit(pipeline);
}

/* A build or a test loop runs new binaries without end. */
static struct error *close_idle_files(struct pipeline *pipeline, uint64_t now_ns)
{
	MAP_FOREACH(struct process, process, &pipeline->tasks.processes)
		VEC_FOREACH(mapping, &process->space->maps.current)
			if ((*mapping)->module)
				(*mapping)->module->mapped_ns = now_ns;
	uint64_t since_ns = now_ns - MIN(window_reach_ns(pipeline->options.window), now_ns);
	if (!modules_close_idle(&pipeline->spaces.modules, since_ns, now_ns))
		return NULL;
	resolver_forget_files(pipeline->resolver);
	decoder_free(TAKE(pipeline->decoder));
	return decoder_create(&pipeline->decoder);
}

struct error *pipeline_turn(struct pipeline *pipeline, uint64_t applied_ns)
{
	if (pipeline->turns % TURNS_PER_FILE_CHECK == 0)
		TRY(close_idle_files(pipeline, applied_ns));
	if (pipeline->options.heap)
		TRY(heap_store_sites(pipeline->options.heap));
	TRY(jit_names_store_known(pipeline->spaces.jit));
	TRY(resolver_store_steps(pipeline->resolver,
				 ++pipeline->turns % TURNS_PER_STEP_TALLY == 0));
	TRY(cpu_meter_read(&pipeline->account.meter, &pipeline->tasks));
	TRY(pipeline_store_totals(pipeline, false));
	TRY(pipeline_turn_window(pipeline, applied_ns));
	if (catalog_id_count(pipeline->catalog) - pipeline->old_ids < MOST_NEW_IDS)
		return NULL;
	pipeline->old_ids = catalog_id_count(pipeline->catalog);
	catalog_forget_code(pipeline->catalog);
	resolver_forget_frames(pipeline->resolver);
	place_clear(&pipeline->spaces);
	return window_drop_unused_ids(pipeline->writer);
}

struct error *pipeline_stop_clock(struct pipeline *pipeline)
{
	return cpu_meter_stop(&pipeline->account.meter, &pipeline->tasks);
}

struct error *pipeline_take_census(struct pipeline *pipeline, uint64_t end_ns, uint64_t counted_ns,
				   struct task_census *census)
{
	pipeline->end_ns = end_ns;
	pipeline->account.counted_ns = counted_ns;
	uint64_t cpu_ns = time_account_cpu_ns(&pipeline->account);
	*census = tasks_take_census(&pipeline->tasks, end_ns, pipeline->totals.samples,
				    counted_ns ? cpu_ns : 0);
	return recording_row_store_cpu_time(
		&pipeline->recording, cpu_ns,
		counted_ns && pipeline->tasks.period_ns ? &census->unsampled_cpu_ns : NULL);
}

struct error *pipeline_open_modules(const struct pipeline *pipeline, open_modules *list)
{
	return modules_list_open(&pipeline->spaces.modules, list);
}
