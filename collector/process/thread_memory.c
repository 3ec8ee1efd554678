#include "collector/process/thread_memory.h"

#include "base/number.h"
#include "collector/process/tls.h"

enum {
	CONTROL_BLOCK_BYTES = 2048, /* at least */
	TOP_SLACK = 16 << 10,
	USUAL_DEPTH = 1 << 20, /* of a stack pointer below its top */
	FIRST_LOOK_INTERVAL_NS = 200000,
};

/*
 * glibc notes the start and size of a thread's stack, side by side, in the control block at its
 * top. No other pair of words there describes a range that ends just above the block.
 */
static bool read_stack_bounds(const struct thread_look *look, uint64_t top,
			      struct address_range *bounds)
{
	uint64_t words[CONTROL_BLOCK_BYTES / sizeof(uint64_t)];
	if (!top || !look->askable_tid ||
	    look->space->all->inspector->read_memory(look->askable_tid, top, words,
						     sizeof(words)) != sizeof(words))
		return false;
	for (size_t i = 0; i + 1 < COUNT_OF(words); i++) {
		uint64_t start = words[i], size = words[i + 1], end = start + size;
		if (size >= TOP_SLACK && size < start && start < top &&
		    end - (top + CONTROL_BLOCK_BYTES) <= TOP_SLACK) {
			*bounds = (struct address_range){ start, end };
			return true;
		}
	}
	return false;
}

/*
 * Failing that, a stack has a guard below it and the control block at its top. A stack pointer
 * alone proves little: coroutines run on stacks from the heap. And a mapping that was there before
 * the recording may be several that have merged, so each end needs evidence of its own.
 */
static bool guess_stack_bounds(const struct thread_look *look, uint64_t top,
			       const struct mapping *around, struct address_range *bounds)
{
	uint64_t pointer = look->stack_pointer, page = (uint64_t)getpagesize();
	bool runs_there = pointer >= around->start && pointer < (top ?: around->end);
	bool fills_it = top && around->end - top <= TOP_SLACK;
	bool guarded = mapping_set_has_guard(&look->space->maps, around, look->time_ns),
	     may_be_merged = !around->born_ns;
	/* The main thread's control block is not on its stack, unless a worker forked it. */
	if (runs_there + fills_it + guarded < 2 || (look->is_main && !runs_there))
		return false;
	*bounds = (struct address_range){ around->start, around->end };
	if (top && !fills_it)
		bounds->end = align_up(top + CONTROL_BLOCK_BYTES, page);
	if (may_be_merged && !guarded)
		bounds->start = align_down(pointer, page);
	return !may_be_merged || top || around->end - pointer <= USUAL_DEPTH;
}

static struct error *find_stack(struct thread_memory *memory, const struct thread_look *look)
{
	struct space *space = look->space;
	uint64_t top = memory->thread_pointer;
	const struct mapping *around =
		mapping_set_find(&space->maps, top ?: look->stack_pointer, look->time_ns);
	struct address_range bounds;
	if (!around || around->kind != MAPPING_ANON ||
	    !(read_stack_bounds(look, top, &bounds) ||
	      guess_stack_bounds(look, top, around, &bounds)))
		return NULL;

	struct mapping stack = *around;
	stack.start = MAX(bounds.start, around->start); /* without the guard */
	stack.end = MIN(bounds.end, around->end);
	stack.kind = MAPPING_STACK;
	stack.task_id = look->task_id;
	stack.base = stack.end;
	stack.size = stack.end - stack.start;
	stack.born_ns = MAX(stack.born_ns, look->born_ns);
	stack.placement = (struct placement){ 0 };
	memory->stack = (struct address_range){ stack.start, stack.end };
	/* All threads of a process are laid out alike, which serves for those that end too soon. */
	if (top && mapping_set_has_guard(&look->space->maps, around, look->time_ns))
		space->thread_pointer_depth = stack.end - top;
	else if (!top && space->thread_pointer_depth)
		memory->thread_pointer = stack.end - space->thread_pointer_depth;
	return mapping_set_add(&space->stacks, space->all->catalog, &stack);
}

/* `block` has its start, size, birth, and module or name. */
static struct error *add_block(struct thread_memory *memory, struct space *space,
			       struct mapping block)
{
	block.kind = MAPPING_TLS;
	block.base = block.start;
	block.end = block.start + block.size;
	block.died_ns = STILL_ALIVE;
	if (!block.start || block.end < block.start)
		return NULL;
	TRY_ALLOC(vec_push(&memory->blocks, (struct address_range){ block.start, block.end }));
	const struct mapping *known = mapping_set_find(&space->tls, block.start, STILL_ALIVE - 1);
	if (known && known->module == block.module)
		return NULL;
	return mapping_set_add(&space->tls, space->all->catalog, &block);
}

static struct error *add_blocks(struct thread_memory *memory, const struct thread_look *look)
{
	struct space *space = look->space;
	/* Each thread has mappings of its own, so a walk over all of them would be quadratic. */
	TRY(mapping_set_list_code(&space->maps));
	VEC_FOREACH(each, &space->maps.code) {
		struct mapping *code = *each;
		if (code->died_ns != STILL_ALIVE)
			continue;
		/* A library's block may have been the heap's for long before we looked. */
		struct mapping block = { .born_ns = code->module == space->program ? look->born_ns
										   : look->time_ns,
					 .module = code->module };
		block.start = tls_block(space, code, look->askable_tid, memory->thread_pointer,
					&block.size);
		TRY(add_block(memory, space, block));
	}
	/* It holds the stack protector's canary, which many functions read. */
	struct mapping control = { memory->thread_pointer, .born_ns = look->born_ns,
				   .size = CONTROL_BLOCK_BYTES, .name = "[thread control block]" };
	return add_block(memory, space, control);
}

static bool has_block(const struct thread_memory *memory, const struct address_range *range)
{
	VEC_FOREACH(block, &memory->blocks)
		if (block->start == range->start)
			return true;
	return false;
}

static struct error *find_blocks(struct thread_memory *memory, const struct thread_look *look)
{
	struct space *space = look->space;
	AUTO_VEC __auto_type before = memory->blocks;
	memory->blocks = (__typeof__(before)){ 0 };
	TRY(add_blocks(memory, look));
	VEC_FOREACH(block, &before) {
		if (has_block(memory, block))
			continue;
		/* Its library was closed, unless the thread has exited and cannot be asked. */
		if (look->askable_tid && space->all->inspector->thread_pointer(look->askable_tid))
			TRY(mapping_set_remove(&space->tls, space->all->catalog, block->start,
					       block->end, look->time_ns));
		else
			TRY_ALLOC(vec_push(&memory->blocks, *block));
	}
	return NULL;
}

struct error *thread_memory_find_stack(struct thread_memory *memory, const struct thread_look *look)
{
	if (!memory->thread_pointer && look->askable_tid)
		memory->thread_pointer =
			look->space->all->inspector->thread_pointer(look->askable_tid);
	return memory->stack.end ? NULL : find_stack(memory, look);
}

struct error *thread_memory_look(struct thread_memory *memory, const struct thread_look *look)
{
	memory->look_interval_ns =
		MIN(2 * memory->look_interval_ns + FIRST_LOOK_INTERVAL_NS, NS_PER_SECOND);
	memory->next_look_ns = look->time_ns + memory->look_interval_ns;
	TRY(thread_memory_find_stack(memory, look));
	return memory->thread_pointer ? find_blocks(memory, look) : NULL;
}

struct error *thread_memory_end(struct thread_memory *memory, struct space *space, uint64_t time_ns)
{
	struct catalog *catalog = space->all->catalog;
	TRY(mapping_set_remove(&space->stacks, catalog, memory->stack.start, memory->stack.end,
			       time_ns));
	VEC_FOREACH(block, &memory->blocks)
		TRY(mapping_set_remove(&space->tls, catalog, block->start, block->end, time_ns));
	vec_free(&memory->blocks);
	memory->next_look_ns = UINT64_MAX;
	return NULL;
}

void thread_memory_clear(struct thread_memory *memory)
{
	vec_free(&memory->blocks);
}
