#include <limits.h>
#include <sys/mman.h>

#include "base/number.h"
#include "base/text.h"
#include "collector/pipeline/pipeline.sql.h"
#include "collector/process/sighting.h"

/* About a million samples: what a disk may fall behind by before the rings feel it. */
enum {
	LIVE_QUEUE_BYTES = 80 << 20
};

static struct space *space_of(struct pipeline *pipeline, pid_t pid, uint64_t time_ns)
{
	const struct process *process = tasks_process(&pipeline->tasks, pid);
	if (process && process->space->born_ns <= time_ns)
		return process->space;
	const struct task *task = tasks_find(&pipeline->tasks, pid, time_ns);
	return task ? task_phase_at(task, time_ns)->space : NULL;
}

static uint64_t now_ns(void *context)
{
	const struct pipeline *pipeline = context;
	return plan_now_ns(pipeline->live.options.plan);
}

static struct error *locate_return(void *context, pid_t pid, uint64_t time_ns,
				   struct heap_code *code)
{
	struct pipeline *pipeline = context;
	struct space *space = space_of(pipeline, pid, time_ns);
	const struct mapping *mapping =
		space ? mapping_set_find(&space->maps, code->ip, time_ns) : NULL;
	if (!mapping || mapping->kind != MAPPING_FILE)
		return NULL;
	code->offset = code->ip - mapping->base;
	return module_id(&pipeline->spaces.modules, mapping->module, &code->module_id);
}

static struct error *store_frame(void *context, const struct heap_code *code, uint32_t caller_id,
				 uint32_t *frame_id)
{
	struct pipeline *pipeline = context;
	struct instruction instruction = { code->ip, code->offset, code->module_id,
					   .role = ROLE_RETURN };
	uint32_t id;
	TRY(catalog_instruction(pipeline->catalog, &instruction, &id));
	return catalog_frame(pipeline->catalog, caller_id, id, frame_id);
}

static struct error *remapped(void *context, pid_t pid, uint64_t time_ns, uint64_t old_start,
			      uint64_t old_size, uint64_t new_start, uint64_t new_size)
{
	struct space *space = space_of(context, pid, time_ns);
	uint64_t page_size = (uint64_t)getpagesize();
	if (!space)
		return NULL;
	return space_remap(space, time_ns, old_start, align_up(old_size, page_size), new_start,
			   align_up(new_size, page_size));
}

static struct error *thread_pointer(void *context, pid_t pid, pid_t tid, uint64_t pointer)
{
	struct pipeline *pipeline = context;
	struct task *task = tasks_find(&pipeline->tasks, tid, STILL_ALIVE);
	if (task && task->pid == pid && task->died_ns == STILL_ALIVE &&
	    !task->memory.thread_pointer) {
		task->memory.thread_pointer = pointer;
		task->memory.next_look_ns = 0;
	}
	return NULL;
}

struct error *pipeline_go_live(struct pipeline *pipeline, const struct live_options *options)
{
	pipeline->live.options = *options;
	catalog_note_time(pipeline->catalog, now_ns(pipeline));
	writer_set_queue_bytes(pipeline->writer, LIVE_QUEUE_BYTES);
	VEC_FOREACH(event, &options->plan->events)
		if (event->source == SOURCE_TIMER && event->role == EVENT_SAMPLES)
			pipeline->tasks.period_ns = event->attr.sample_period;
	TRY(topology_store(pipeline->options.topology, pipeline->writer));
	struct heap_hooks hooks = {
		.context = pipeline,
		.now_ns = now_ns,
		.locate_code = locate_return,
		.store_frame = store_frame,
		.remapped = remapped,
		.thread_pointer = thread_pointer,
	};
	return options->heap ? heap_connect(options->heap, pipeline->catalog, &hooks) : NULL;
}

void pipeline_set_coverage(struct pipeline *pipeline, enum coverage coverage)
{
	pipeline->live.coverage = coverage;
}

struct error *pipeline_expect_exec(struct pipeline *pipeline, pid_t pid)
{
	struct task *task;
	/* Events of a task wait for its exec by themselves. */
	pipeline->live.before_exec = pipeline->live.coverage == COVERAGE_CPU_WIDE;
	return tasks_adopt(&pipeline->tasks, pid, pid, NULL, &task);
}

static struct error *adopt_mappings(struct space *space, pid_t tid)
{
	CLEANUP(proc_maps_clear) struct proc_maps maps = { 0 };
	struct error *error = proc_maps_read(tid, &maps);
	if (error == &error_no_memory)
		return error;
	error_free(error); /* it has gone, or the first sample will try again */
	char program[PATH_MAX];
	proc_program_path(tid, program, sizeof(program));
	VEC_FOREACH(line, &maps.lines) {
		TRY(space_map(space, line, tid, 0));
		const struct mapping *mapping = mapping_set_find(&space->maps, line->start, 0);
		if (mapping && (line->prot & PROT_EXEC) && text_equal(line->name, program))
			space->program = mapping->module;
	}
	space->unreported = !maps.lines.count;
	return NULL;
}

struct error *pipeline_adopt_process(struct pipeline *pipeline, pid_t pid)
{
	AUTO_VEC pid_list tids = { 0 };
	TRY(proc_threads(pid, &tids));
	struct task *task = NULL, *exited_main = NULL;
	VEC_FOREACH(tid, &tids) {
		struct proc_stat stat;
		if (!proc_stat_read(pid, *tid, &stat) ||
		    (*tid != pid && proc_stat_has_exited(&stat)))
			continue;
		TRY(tasks_adopt(&pipeline->tasks, pid, *tid, stat.comm, &task));
		if (proc_stat_has_exited(&stat))
			exited_main = task;
		else if (task->phase->space->unreported)
			TRY(adopt_mappings(task->phase->space, *tid));
		TRY(locate_idle_stack(pipeline, task, 0));
	}
	pipeline->live.adopted_ns = now_ns(pipeline);
	pipeline->totals.tasks = pipeline->tasks.totals.seen;
	return exited_main ? tasks_exit(&pipeline->tasks, exited_main,
					catalog_start_ns(pipeline->catalog))
			   : NULL;
}

bool pipeline_has_enough(const struct pipeline *pipeline)
{
	uint64_t limit = pipeline->live.options.stop_after;
	return limit && pipeline->totals.samples >= limit;
}

void pipeline_suspect_loss(struct pipeline *pipeline, uint64_t since_ns)
{
	if (!pipeline->live.loss_until_ns)
		pipeline->live.loss_from_ns = since_ns;
	pipeline->live.loss_until_ns = now_ns(pipeline);
}

void pipeline_set_losses(struct pipeline *pipeline, uint64_t samples, uint64_t others)
{
	if (pipeline_has_enough(pipeline))
		return;
	/* What is left of the total are samples that the hardware dropped. */
	pipeline->totals.lost += samples - pipeline->totals.lost_in_rings;
	pipeline->totals.lost_in_rings = samples;
	pipeline->totals.lost_other = others;
}

struct error *pipeline_checkpoint(struct pipeline *pipeline)
{
	struct live_state *live = &pipeline->live;
	pipeline->end_ns = now_ns(pipeline);
	if (live->options.heap && pipeline->end_ns - live->heap_checkpoint_ns >= NS_PER_SECOND) {
		live->heap_checkpoint_ns = pipeline->end_ns;
		TRY(heap_checkpoint(live->options.heap));
	}
	return pipeline_submit(pipeline);
}

struct error *pipeline_take_census(struct pipeline *pipeline, uint64_t end_ns, uint64_t cpu_ns,
				   struct pipeline_census *census)
{
	struct tasks *tasks = &pipeline->tasks;
	pipeline->end_ns = end_ns;
	tasks_finish(tasks, end_ns);
	/* The kernel keeps no time for each task, but each of them ran for less than a period. */
	uint64_t sampled_ns = MIN(cpu_ns, pipeline->totals.samples * tasks->period_ns);
	*census = (struct pipeline_census){ map_count(&tasks->processes), tasks->totals.unsampled,
					    MIN(tasks->totals.unsampled_ns, cpu_ns - sampled_ns) };
	if (!cpu_ns)
		return NULL;
	return writer_put(pipeline->writer, sql_store_cpu_time, DB_INT(WRITER_RECORDING_ID),
			  DB_INT(cpu_ns), DB_INT(census->unsampled_cpu_ns));
}

struct error *pipeline_open_modules(const struct pipeline *pipeline, open_modules *list)
{
	MAP_FOREACH(struct module, module, &pipeline->spaces.modules.all)
		if (module->id && module->elf)
			TRY_ALLOC(vec_push(list, (struct open_module){ module->id,
								       elf_file_fd(module->elf) }));
	return NULL;
}
