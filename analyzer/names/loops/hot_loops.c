#include "analyzer/names/loops/hot_loops.h"

#include "analyzer/names/loops/hot_loops.sql.h"
#include "analyzer/names/loops/kept_readings.h"
#include "analyzer/names/loops/walk_store.h"
#include "analyzer/names/wrapper.h"
#include "base/number.h"
#include "base/progress.h"

enum {
	MOST_JUMPS = 16, /* that are looked up to find a loop's line */
	/* With fewer, a function must be short for its samples, and in no system library. */
	ENOUGH_SAMPLES = 8,
	MOST_BYTES_PER_SAMPLE = 512,
};

/* Of all samples, for a function to be read. This bounds their number. */
static const double LEAST_FUNCTION_SHARE = 0.002;
/* Where that is done again every few seconds. */
static const double LEAST_LIVE_FUNCTION_SHARE = 0.01;

struct sampled {
	struct named_instruction *instruction;
	struct binary *binary;
	double samples;
	bool has_steps;
};

struct loop_reader {
	struct naming *naming;
	struct visits visits;
	struct walk_store store;
	VEC(struct sampled) sampled; /* by binary and address */
	VEC(const struct sampled *) unread;
	int64_t loops;
};

struct hot_function {
	struct reading *reading;
	const struct sampled *first;
	int64_t *loop_ids; /* by loop, and last for the whole function; 0 until it is written */
};

static void loop_reader_clear(struct loop_reader *reader)
{
	walk_store_clear(&reader->store);
	visits_clear(&reader->visits);
	vec_free(&reader->sampled);
	vec_free(&reader->unread);
}

static void hot_function_clear(struct hot_function *function)
{
	free(function->loop_ids);
}

static struct named_instruction name_at(struct loop_reader *reader,
					const struct hot_function *function, uint64_t address)
{
	const struct named_instruction *model = function->first->instruction;
	struct named_instruction named = {
		.module = model->module, .ip = model->ip, .frames = model->frames, .frame_count = 1
	};
	instruction_name_code(reader->naming, &named, address);
	return named;
}

/*
 * The jump that closes a lap is on the line of the `for`. The compiler may have put it down to a
 * call that it inlined there, and then a jump out of the loop tells more.
 */
static struct source_frame frame_of(struct loop_reader *reader, const struct hot_function *function,
				    const struct x86_loop *loop)
{
	const struct reading *reading = function->reading;
	struct named_instruction best =
		name_at(reader, function, loop ? loop->header->address : reading->code.entry);
	if (!loop)
		return *instruction_outermost(&best);
	size_t least = SIZE_MAX, tries = 0;
	VEC_FOREACH(block, &loop->blocks) {
		VEC_FOREACH(next, &(*block)->successors) {
			bool closes = *next == loop->header;
			if (!(*block)->last ||
			    (!closes && reading_scope_holds(reading, loop, *next)) ||
			    tries++ > MOST_JUMPS)
				continue;
			struct named_instruction jump = name_at(reader, function, (*block)->last);
			size_t rank = 4 * jump.frame_count + 2 * ((*block)->successors.count < 2) +
				      !closes;
			if (rank < least) {
				least = rank;
				best = jump;
			}
		}
	}
	return *(instruction_own_frame(&best) ?: best.frames);
}

static struct error *loop_id_of(struct loop_reader *reader, struct hot_function *function,
				const struct x86_loop *loop, int64_t *id)
{
	struct reading *reading = function->reading;
	int64_t *known = &function->loop_ids[loop ? (size_t)(loop - reading->loops.items)
						  : reading->loops.count];
	if ((*id = *known))
		return NULL;
	*id = *known = ++reader->loops;
	int64_t instructions = 0;
	bool is_leaf = loop, prefetches = false;
	SCOPE_FOREACH(step, reading, loop) {
		instructions++;
		is_leaf &= step->code->flow != X86_FLOW_CALL &&
			   reading_loop_of(reading, step->block) == loop;
		prefetches |= step->code->prefetches;
	}
	struct source_frame frame = frame_of(reader, function, loop);
	return db_run(reader->naming->db, sql_add_loop, DB_INT(*id), DB_INT(loop != NULL),
		      DB_TEXT(frame.function), DB_TEXT(frame.file), DB_ID(frame.line),
		      DB_INT(instructions), DB_INT(is_leaf),
		      DB_INT(loop && pace_loop_length(reading, loop).searches), DB_INT(prefetches));
}

/* Tells the reading what an instruction's samples have shown. */
static struct error *add_samples(struct db *db, struct reading *reading,
				 const struct sampled *sampled)
{
	struct reading_step *step = reading_step_at(reading, sampled->instruction->address);
	if (!step)
		return NULL;
	step->samples += sampled->samples;
	if (!sampled->has_steps)
		return NULL;
	AUTO_ROWS struct db_rows rows = { 0 };
	TRY(db_query(db, &rows, sql_steps_of, DB_INT(sampled->instruction->id)));
	while (db_next(&rows))
		reading_learn(reading, step, (int)db_int(&rows, "register"),
			      db_int(&rows, "value"));
	return db_rows_error(&rows);
}

static struct error *read_instruction(struct loop_reader *reader, struct hot_function *function,
				      const struct sampled *sampled)
{
	struct reading *reading = function->reading;
	const struct reading_step *step = reading_step_at(reading, sampled->instruction->address);
	const struct x86_loop *loop =
		step ? x86_loop_around(&reading->loops, step->code->address) : NULL;
	int64_t loop_id;
	if (loop) {
		TRY(loop_id_of(reader, function, loop, &loop_id));
		TRY(db_run(reader->naming->db, sql_add_loop_step, DB_INT(sampled->instruction->id),
			   DB_INT(loop_id)));
	}
	if (!step || !step->address) {
		TRY_ALLOC(vec_push(&reader->unread, sampled));
		return NULL;
	}
	size_t count;
	struct data_visit **visits = visits_of(&reader->visits, sampled->instruction, &count);
	for (size_t i = 0; i < count; i++) {
		struct motion motion;
		motion_find(reading, step, visit_element_bytes(visits[i]), &motion);
		/* An address that never moves is shown with the loop that uses it. */
		if (motion.pace.kind == PACE_STILL || (motion.is_passed && !motion.chain))
			motion.scope = loop;
		TRY(loop_id_of(reader, function, motion.scope, &loop_id));
		int64_t reuser_id = 0;
		if (motion.reuser)
			TRY(loop_id_of(reader, function, motion.reuser, &reuser_id));
		TRY(walk_store_add(&reader->store, visits[i], loop_id, reuser_id, &motion));
	}
	return NULL;
}

static bool is_worth_reading(const struct naming *naming, const struct named_module *module,
			     double samples, uint64_t bytes)
{
	if (naming->is_one_of_many)
		return samples >= LEAST_LIVE_FUNCTION_SHARE * naming->samples &&
		       samples >= ENOUGH_SAMPLES;
	return samples >= LEAST_FUNCTION_SHARE * naming->samples &&
	       (samples >= ENOUGH_SAMPLES || ((double)bytes <= samples * MOST_BYTES_PER_SAMPLE &&
					      !wrapper_is_system_module(module)));
}

static struct error *read_function(struct loop_reader *reader, const struct sampled *first,
				   const struct sampled *end, uint64_t start, uint64_t stop)
{
	struct naming *naming = reader->naming;
	double samples = 0;
	bool has_steps = false;
	for (const struct sampled *each = first; each < end; each++) {
		samples += each->samples;
		has_steps |= each->has_steps;
	}
	struct reading *reading = &(struct reading){ 0 };
	if (start < stop &&
	    is_worth_reading(naming, first->instruction->module, samples, stop - start))
		TRY(kept_readings_get(&naming->readings, first->binary->elf, start, stop, has_steps,
				      &reading));
	CLEANUP(hot_function_clear) struct hot_function function = { reading, first };
	TRY_ALLOC(function.loop_ids = calloc(reading->loops.count + 1, sizeof(int64_t)));
	for (const struct sampled *each = first; each < end; each++)
		TRY(add_samples(reader->naming->db, reading, each));
	for (const struct sampled *each = first; each < end; each++)
		TRY(read_instruction(reader, &function, each));
	TRY_ALLOC(!reading->algebra.arena.failed);
	return walk_store_flush(&reader->store, reading);
}

static int by_address(const void *left, const void *right)
{
	const struct sampled *a = left, *b = right;
	return strcmp(a->binary ? a->binary->identity : "", b->binary ? b->binary->identity : "")
		       ?: COMPARE(a->instruction->address, b->instruction->address)
		       ?: COMPARE(a->instruction->id, b->instruction->id);
}

static struct error *list_sampled(struct loop_reader *reader)
{
	AUTO_ROWS struct db_rows rows = { 0 };
	TRY(db_query(reader->naming->db, &rows, sql_sampled_instructions));
	while (db_next(&rows)) {
		struct named_instruction *instruction =
			naming_find(&reader->naming->instructions, &rows, "instruction_id");
		if (!instruction)
			continue;
		struct binary *binary = instruction->module ? instruction->module->binary : NULL;
		TRY_ALLOC(vec_push(
			&reader->sampled,
			(struct sampled){ instruction,
					  binary && elf_file_is_x86_64(binary->elf) ? binary : NULL,
					  db_real(&rows, "samples"), db_int(&rows, "has_steps") }));
	}
	vec_sort(&reader->sampled, by_address);
	return db_rows_error(&rows);
}

/* Whatever no loop accounts for is one walk for each object. */
static struct error *store_unread(struct loop_reader *reader)
{
	VEC_FOREACH(sampled, &reader->unread) {
		size_t count;
		struct data_visit **visits =
			visits_of(&reader->visits, (*sampled)->instruction, &count);
		for (size_t i = 0; i < count; i++)
			TRY(walk_store_add(&reader->store, visits[i], 0, 0, NULL));
	}
	return walk_store_flush(&reader->store, NULL);
}

struct error *hot_loops_read(struct naming *naming)
{
	CLEANUP(loop_reader_clear) struct loop_reader reader = { naming, .store.naming = naming };
	TRY(visits_read(naming, &reader.visits));
	TRY(walk_store_start(&reader.store, &reader.visits));
	TRY(list_sampled(&reader));
	const struct sampled *all = reader.sampled.items;
	for (size_t first = 0, end; first < reader.sampled.count; first = end) {
		progress_count(first, reader.sampled.count);
		uint64_t start, stop;
		if (!all[first].binary ||
		    !elf_file_function_range(all[first].binary->elf,
					     all[first].instruction->address, &start, &stop))
			start = stop = 0;
		for (end = first + 1; end < reader.sampled.count &&
				      all[end].binary == all[first].binary &&
				      all[end].instruction->address < stop;)
			end++;
		TRY(read_function(&reader, all + first, all + end, start, stop));
		if (!naming->is_one_of_many)
			kept_readings_clear(&naming->readings);
	}
	kept_readings_sweep(&naming->readings);
	return store_unread(&reader);
}
