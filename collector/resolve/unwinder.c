#include "collector/resolve/unwinder.h"

#include "base/arch/instruction.h"
#include "base/number.h"
#include "collector/process/code_site.h"
#include "collector/process/image.h"
#include "collector/resolve/frame_step.h"

enum {
	CACHED_ROWS = 1 << 14,
	OTHER_FIELDS_BYTES = 2048,     /* a record has 64 KiB, and the copy is shortened to fit */
	LARGEST_FRAME_BYTES = 1 << 20, /* a read further beyond the copy is of another stack */
};

struct cached_row {
	const struct elf_file *elf;
	uint64_t address;
	bool exists;
	struct cfi_entry entry;
	struct cfi_row row;
};

struct unwinder {
	struct cached_row rows[CACHED_ROWS];
	size_t length;
	uint64_t chain[DEEPEST_STACK];
};

/* The state between two frames. */
struct frame_walk {
	struct unwinder *unwinder;
	const struct sighting *seen;
	struct stack_copy stack;
	struct frame_registers registers;
	bool is_copy_full;
	bool was_interrupted; /* so its IP is an instruction yet to run, and no return address */
};

/* The code that a frame is in. */
struct frame_code {
	bool exists, lacks_file;
	bool is_outermost;
	struct elf_file *elf;
	uint64_t bias;
	const struct cached_row *rules; /* NULL if it has none */
};

struct error *unwinder_create(struct unwinder **unwinder)
{
	TRY_ALLOC(*unwinder = calloc(1, sizeof(**unwinder)));
	return NULL;
}

void unwinder_free(struct unwinder *unwinder)
{
	free(unwinder);
}

static const struct cached_row *find_rules(struct unwinder *unwinder, struct elf_file *elf,
					   uint64_t address)
{
	uint64_t hash = (address ^ (uintptr_t)elf) * 0x9e3779b97f4a7c15;
	struct cached_row *cached = &unwinder->rows[(hash >> 32) % CACHED_ROWS];
	if (cached->elf != elf || cached->address != address) {
		cached->elf = elf;
		cached->address = address;
		cached->exists = elf_file_frame_entry(elf, address, &cached->entry) &&
				 cfi_find_row(&cached->entry, address, &cached->row);
	}
	return cached->exists ? cached : NULL;
}

static struct error *find_code(const struct frame_walk *walk, uint64_t ip, struct frame_code *code)
{
	struct space *space = walk->seen->space;
	struct mapping *mapping;
	TRY(code_site_mapping(space, ip, walk->seen->time_ns, &mapping));
	*code = (struct frame_code){ .exists = mapping != NULL };
	if (!mapping || code_site_is_generated(space, mapping))
		return NULL;
	struct image image = { mapping->module, mapping->base, ip - mapping->base };
	code->elf = image_elf(space, &image, &code->bias);
	code->lacks_file = !code->elf || !elf_file_is_x86_64(code->elf);
	if (code->lacks_file)
		return NULL;
	code->rules = find_rules(walk->unwinder, code->elf, ip - code->bias);
	/* The loader's entry point is the only code in it that has no rules. */
	code->is_outermost =
		code->rules ? code->rules->row.columns[DWARF_RETURN_ADDRESS].kind == CFI_UNDEFINED
			    : module_is_loader(mapping->module);
	return NULL;
}

static struct error *follows_call(const struct frame_walk *walk, uint64_t address, bool *follows)
{
	struct frame_code code;
	uint8_t bytes[sizeof(uint64_t)];
	uint64_t start = address - sizeof(bytes);
	size_t size = 0;
	TRY(find_code(walk, address - 1, &code));
	pid_t tid = code.exists ? sighting_askable_tid(walk->seen) : 0;
	if (code.elf)
		size = elf_file_read(code.elf, start - code.bias, bytes, sizeof(bytes));
	else if (tid)
		size = walk->seen->space->all->inspector->read_memory(tid, start, bytes,
								      sizeof(bytes));
	*follows = false;
	struct x86_instruction call;
	for (size_t at = 0; size == sizeof(bytes) && at < size && !*follows; at++)
		*follows = x86_decode_flow(bytes + at, size - at, start + at, &call) &&
			   call.flow == X86_FLOW_CALL && call.length == size - at;
	return NULL;
}

/* Stubs and small routines without rules push nothing. Most JIT compilers keep a frame pointer. */
static struct error *step_without_rules(struct frame_walk *walk, bool *stepped)
{
	uint64_t top;
	bool is_at_entry = false;
	if (walk->was_interrupted &&
	    stack_copy_read(&walk->stack, walk->registers.values[DWARF_STACK_POINTER], &top))
		TRY(follows_call(walk, top, &is_at_entry));
	*stepped = is_at_entry ? frame_step_from_entry(&walk->stack, &walk->registers)
			       : frame_step_by_pointer(&walk->stack, &walk->registers);
	return NULL;
}

static bool append(struct unwinder *unwinder, uint64_t entry)
{
	if (unwinder->length == DEEPEST_STACK)
		return false;
	unwinder->chain[unwinder->length++] = entry;
	return true;
}

static enum stack_ending explain_failure(const struct frame_walk *walk,
					 const struct frame_code *code)
{
	/* A step can also go astray, or lead to another stack. */
	uint64_t base =
		walk->registers.values[code->rules ? DWARF_STACK_POINTER : DWARF_FRAME_POINTER];
	uint64_t reach = walk->stack.size + (code->rules ? 0 : LARGEST_FRAME_BYTES);
	if (!walk->stack.was_exceeded || base - walk->stack.address > reach)
		return STACK_LACKS_RULES;
	return walk->is_copy_full ? STACK_COPY_ENDS
	       : code->rules	  ? STACK_COPY_BREAKS
				  : STACK_LACKS_RULES;
}

/* Appends the frames to the chain, the innermost first. */
static struct error *walk_frames(struct frame_walk walk, enum stack_ending *ending)
{
	for (*ending = STACK_LACKS_RULES;;) {
		uint64_t ip = walk.registers.values[DWARF_RETURN_ADDRESS];
		struct frame_code code;
		TRY(find_code(&walk, walk.was_interrupted ? ip : ip - 1, &code));
		const struct cached_row *rules = code.rules;
		/* A handler returns to the start of the signal trampoline, which made no call. */
		bool is_signal = rules && rules->entry.is_signal_frame;
		if (!code.exists ||
		    ((walk.was_interrupted || is_signal) &&
		     !append(walk.unwinder, (uint64_t)PERF_CONTEXT_USER)) ||
		    !append(walk.unwinder, ip))
			return NULL;
		if (code.lacks_file || code.is_outermost) {
			*ending = code.lacks_file ? STACK_LACKS_FILE : STACK_COMPLETE;
			return NULL;
		}
		bool stepped;
		walk.stack.was_exceeded = false;
		if (rules)
			stepped = frame_step_by_row(&rules->entry, &rules->row, &walk.stack,
						    &walk.registers);
		else
			TRY(step_without_rules(&walk, &stepped));
		if (!stepped) {
			*ending = explain_failure(&walk, &code);
			return NULL;
		}
		walk.was_interrupted = is_signal;
	}
}

static bool read_registers(const struct perf_event_attr *attr, const struct sample *raw,
			   struct frame_registers *registers)
{
	const uint32_t needed = 1U << DWARF_STACK_POINTER | 1U << DWARF_RETURN_ADDRESS;
	for (int column = 0; column < CFI_COLUMNS; column++) {
		unsigned number = column == DWARF_RETURN_ADDRESS
					  ? SAMPLED_IP
					  : x86_sampled_number(x86_register_from_dwarf(column));
		if (sample_user_register(attr, raw, number, &registers->values[column]))
			registers->known |= 1U << column;
	}
	return raw->user_abi == PERF_SAMPLE_REGS_ABI_64 && (registers->known & needed) == needed;
}

/* Keeps the kernel's own frames. Returns the first address in user code, or 0. */
static uint64_t keep_kernel_frames(struct unwinder *unwinder, const struct sample *raw)
{
	struct cursor chain =
		cursor_over(raw->call_chain, raw->call_chain_length * sizeof(uint64_t));
	unwinder->length = 0;
	for (uint64_t entry;
	     cursor_left(&chain) && (entry = cursor_u64(&chain)) != (uint64_t)PERF_CONTEXT_USER;)
		append(unwinder, entry);
	return cursor_u64(&chain);
}

struct error *unwinder_run(struct unwinder *unwinder, const struct sighting *seen,
			   struct decoded_sample *sample, enum stack_ending *ending)
{
	const struct sample *raw = sample->to_unwind;
	struct frame_walk walk = { unwinder, seen, .was_interrupted = true };
	*ending = STACK_LACKS_RULES;
	if (!raw->user_stack_size || !read_registers(sample->attr, raw, &walk.registers))
		return NULL;
	walk.stack =
		(struct stack_copy){ raw->user_stack, walk.registers.values[DWARF_STACK_POINTER],
				     raw->user_stack_size };
	walk.is_copy_full = raw->user_stack_size >= MIN(sample->attr->sample_stack_user,
							MOST_STACK_COPY_BYTES - OTHER_FIELDS_BYTES);
	/*
	 * PEBS and IBS put the access's IP among the registers. The others may be of that moment,
	 * or of the later interrupt, whose IP starts the kernel's chain. The wrong pair ends early.
	 */
	uint64_t interrupted_ip = keep_kernel_frames(unwinder, raw);
	size_t kernel_length = unwinder->length;
	struct frame_walk interrupted = walk;
	interrupted.registers.values[DWARF_RETURN_ADDRESS] = interrupted_ip;
	if (interrupted_ip && interrupted_ip != walk.registers.values[DWARF_RETURN_ADDRESS])
		TRY(walk_frames(interrupted, ending));
	if (*ending == STACK_LACKS_RULES) {
		unwinder->length = kernel_length;
		TRY(walk_frames(walk, ending));
	}

	/* A sample that is blamed on the call into its function has one caller less. */
	size_t first_caller = kernel_length + 2;
	if (sample->ip_is_callers && unwinder->length > first_caller)
		memmove(&unwinder->chain[first_caller], &unwinder->chain[first_caller + 1],
			(--unwinder->length - first_caller) * sizeof(uint64_t));
	sample->call_chain = unwinder->chain;
	sample->call_chain_length = unwinder->length;
	return NULL;
}
