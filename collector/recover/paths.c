#include "collector/recover/paths.h"

#include "base/number.h"
#include "collector/recover/chase.h"
#include "collector/recover/leaf_arguments.h"
#include "collector/recover/write_back.h"

enum {
	MOST_PATHS = 32,
	MOST_TABLES = 12,
	CODE_ALIGNMENT = 16, /* of functions and of busy jump targets */
};

struct path_search {
	const struct x86_function *function;
	bool is_window;
	uint64_t end;
	path_list *paths;
	bool overflowed;
	struct x86_instruction trail[PATH_MOST_STEPS]; /* newest first */

	/* The function's jumps through memory, one of each form. */
	struct table_jump {
		struct x86_instruction jump;
		bool has_twins;
	} tables[MOST_TABLES];
	size_t table_count;
};

static void find_tables(struct path_search *search)
{
	size_t count;
	const struct x86_jump *jumps = x86_function_jumps_to(search->function, 0, &count);
	for (size_t i = 0; i < count; i++) {
		struct x86_instruction jump;
		if (!x86_function_decode(search->function, jumps[i].source, &jump) ||
		    jump.memory.addressing != X86_ADDRESS_PLAIN ||
		    jump.memory.index == X86_NO_REGISTER)
			continue;
		size_t twin = 0;
		while (twin < search->table_count &&
		       !x86_same_operand(&search->tables[twin].jump.memory, &jump.memory))
			twin++;
		if (twin < search->table_count)
			search->tables[twin].has_twins = true;
		else if (twin < MOST_TABLES)
			search->tables[search->table_count++] = (struct table_jump){ jump };
	}
}

static bool is_start_of_piece(const struct x86_function *function, uint64_t address)
{
	return x86_function_piece(function, address)->address == address;
}

/* Lengthens a trail for as long as there is no doubt about what came before. */
static size_t add_prelude(struct path_search *search, size_t length)
{
	struct x86_instruction *trail = search->trail;
	size_t limit = length + PATH_MOST_BEFORE;
	while (length < limit &&
	       x86_function_only_predecessor(search->function, trail[length - 1].address,
					     &trail[length]))
		length++;
	return length;
}

static struct error *add_path(struct path_search *search, struct path path, size_t length)
{
	if (search->paths->count == MOST_PATHS) {
		search->overflowed = true;
		return NULL;
	}
	TRY_ALLOC(vec_push(search->paths, path));
	struct path *added = &search->paths->items[search->paths->count - 1];
	TRY_ALLOC(vec_reserve(&added->steps, length));
	while (length)
		added->steps.items[added->steps.count++] = search->trail[--length];
	for (size_t i = path.access; i < added->steps.count; i++) {
		const struct x86_instruction *step = &added->steps.items[i];
		uint64_t next = i + 1 < added->steps.count ? step[1].address : search->end;
		added->jumps_back |= step->flow == X86_FLOW_BRANCH && next <= step->address;
	}
	if (path.kind != PATH_ACCESS)
		return NULL;

	const struct x86_instruction *access = &added->steps.items[path.access];
	const struct x86_piece *piece = x86_function_piece(search->function, access->address);
	size_t at = x86_next_address(access) - piece->address;
	added->writes_back = write_back_follows(added->steps.items, path.access + 1,
						piece->bytes + at, piece->size - at);
	if (!search->is_window)
		leaf_arguments_substitute(search->function, added->steps.items, path.access);
	return chase_find_lap(search->function, access, &added->lap);
}

static struct error *follow(struct path_search *search, uint64_t address, size_t length);

/* Without function bounds, a call that never returns can run on into the next function. */
static bool may_hide_entry(const struct path_search *search, size_t call)
{
	uint64_t after = call ? search->trail[call - 1].address : search->end;
	return search->is_window && (after % CODE_ALIGNMENT == 0 ||
				     (call && search->trail[call - 1].operation == X86_NOP));
}

/*
 * Code is padded where jumps arrive more often than the code above falls through. A window may not
 * show those jumps, so an access above the padding is a poor guess.
 */
static bool may_hide_jump(const struct path_search *search, size_t access)
{
	for (size_t i = 0; search->is_window && i < access; i++)
		if (search->trail[i].operation == X86_NOP &&
		    x86_next_address(&search->trail[i]) % CODE_ALIGNMENT == 0)
			return true;
	return false;
}

bool paths_is_fence(const struct x86_instruction *instruction)
{
	return instruction->synchronising == X86_FENCES ||
	       (instruction->locked && instruction->memory.base == ABI_STACK_POINTER &&
		(instruction->operation == X86_ADD || instruction->operation == X86_OR) &&
		instruction->source.kind == X86_OPERAND_IMMEDIATE && !instruction->immediate);
}

/* A fence waits until the stores before it are done, so its time belongs to the latest of them. */
static struct error *follow_fence(struct path_search *search, size_t fenced)
{
	struct x86_instruction *trail = search->trail;
	size_t length = fenced;
	bool has_store = false;
	while (!has_store && length < fenced + PATH_MOST_FENCED &&
	       x86_function_only_predecessor(search->function, trail[length - 1].address,
					     &trail[length])) {
		has_store = trail[length].memory.writes && !paths_is_fence(&trail[length]);
		length++;
	}
	has_store = has_store && !may_hide_jump(search, length - 1);
	length = has_store ? length : fenced;
	size_t whole = add_prelude(search, length);
	return add_path(search,
			(struct path){ has_store ? PATH_ACCESS : PATH_NO_ACCESS, whole - length },
			whole);
}

/* Goes on from a trail whose oldest instruction has just been added. */
static struct error *follow_from(struct path_search *search, size_t length)
{
	const struct x86_instruction *oldest = &search->trail[length - 1];
	if (oldest->flow == X86_FLOW_CALL) {
		bool hidden = may_hide_entry(search, length - 1);
		return add_path(search, (struct path){ hidden ? PATH_HIDDEN : PATH_RETURN },
				length - 1);
	}
	if (oldest->flow == X86_FLOW_KERNEL)
		return add_path(search, (struct path){ PATH_KERNEL }, length - 1);
	if (paths_is_fence(oldest))
		return follow_fence(search, length);
	bool accesses = x86_accesses_memory(oldest);
	if (!accesses && oldest->quick && length <= PATH_MOST_AFTER)
		return follow(search, oldest->address, length);

	enum path_kind kind = !accesses				  ? PATH_NO_ACCESS
			      : may_hide_jump(search, length - 1) ? PATH_HIDDEN
								  : PATH_ACCESS;
	size_t whole = add_prelude(search, length);
	return add_path(search, (struct path){ kind, whole - length }, whole);
}

/* Tries each instruction that can precede `address`, where a trail of `length` starts. */
static struct error *follow(struct path_search *search, uint64_t address, size_t length)
{
	const struct x86_function *function = search->function;
	struct x86_instruction *previous = &search->trail[length];
	size_t count;
	const struct x86_jump *jumps = x86_function_jumps_to(function, address, &count);
	bool falls = x86_function_falls_into(function, address, previous);
	if (falls)
		TRY(follow_from(search, length + 1));
	for (size_t i = 0; i < count && !search->overflowed; i++)
		if (x86_function_decode(function, jumps[i].source, previous))
			TRY(follow_from(search, length + 1));

	bool is_orphan = !falls && !count;
	if (is_orphan || is_start_of_piece(function, address))
		TRY(add_path(search, (struct path){ PATH_ENTRY }, length));
	for (size_t i = 0; i < search->table_count && (is_orphan || !length); i++) {
		*previous = search->tables[i].jump;
		struct path path = { PATH_TABLE, .anonymous = search->tables[i].has_twins };
		TRY(add_path(search, path, length + 1));
	}
	return NULL;
}

struct error *paths_find(const struct x86_function *function, bool is_window, uint64_t end,
			 path_list *paths)
{
	struct path_search search = { function, is_window, end, paths };
	find_tables(&search);
	struct error *error = follow(&search, end, 0);
	if (error || search.overflowed)
		paths_clear(paths);
	return error;
}

void paths_clear(path_list *paths)
{
	VEC_FOREACH(path, paths) {
		vec_free(&path->steps);
		vec_free(&path->lap);
	}
	vec_free(paths);
}

size_t paths_footprint_bytes(const path_list *paths)
{
	size_t instructions = 0;
	VEC_FOREACH(path, paths)
		instructions += path->steps.capacity + path->lap.capacity;
	return paths->capacity * sizeof(struct path) +
	       instructions * sizeof(struct x86_instruction);
}
