#include "collector/process/heap_link.h"

#include "base/number.h"
#include "collector/process/code_site.h"

static struct space *space_of(struct tasks *tasks, pid_t pid, uint64_t time_ns)
{
	const struct process *process = tasks_process(tasks, pid);
	if (process && process->space->born_ns <= time_ns)
		return process->space;
	const struct task *task = tasks_find(tasks, pid, time_ns);
	return task ? task_phase_at(task, time_ns)->space : NULL;
}

static uint64_t now_ns(void *context)
{
	const struct tasks *tasks = context;
	return inspector_now_ns(tasks->spaces->inspector);
}

static struct error *locate_return(void *context, pid_t pid, uint64_t time_ns,
				   struct heap_code *code)
{
	struct tasks *tasks = context;
	struct space *space = space_of(tasks, pid, time_ns);
	if (!space)
		return NULL;
	struct mapping *mapping;
	struct instruction instruction = { code->ip };
	TRY(code_site_mapping(space, code->ip, time_ns, &mapping));
	TRY(code_site_identify(space, mapping, time_ns, &instruction));
	*code = (struct heap_code){ code->ip, instruction.offset, instruction.module_id };
	return NULL;
}

static struct error *store_frame(void *context, const struct heap_code *code, uint32_t caller_id,
				 uint32_t *frame_id)
{
	struct tasks *tasks = context;
	struct instruction instruction = { code->ip, code->offset, code->module_id,
					   .role = ROLE_RETURN };
	uint32_t id;
	TRY(code_site_store(tasks->spaces, &instruction, &id));
	return catalog_frame(tasks->spaces->catalog, caller_id, id, frame_id);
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
	struct tasks *tasks = context;
	struct task *task = tasks_find(tasks, tid, STILL_ALIVE);
	if (task && task->pid == pid && task->died_ns == STILL_ALIVE &&
	    !task->memory.thread_pointer) {
		task->memory.thread_pointer = pointer;
		task->memory.next_look_ns = 0;
	}
	return NULL;
}

struct error *heap_link_connect(struct heap *heap, struct tasks *tasks)
{
	const struct heap_hooks hooks = {
		.context = tasks,
		.now_ns = now_ns,
		.locate_code = locate_return,
		.store_frame = store_frame,
		.remapped = remapped,
		.thread_pointer = thread_pointer,
	};
	return heap_connect(heap, tasks->spaces->catalog, &hooks);
}
