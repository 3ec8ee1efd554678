#include "collector/resolve/sampled_code.h"

#include "base/text.h"

enum {
	DEEPEST_STACK = 256,
	LONGEST_INSTRUCTION = 15,
};

struct error *code_store_callers(struct pipeline *pipeline, const struct sighting *seen,
				 uint32_t *frame_id)
{
	const struct sample *sample = &seen->record->sample;
	struct cursor chain =
		cursor_over(sample->call_chain, sample->call_chain_length * sizeof(uint64_t));
	uint32_t ids[DEEPEST_STACK];
	size_t depth = 0;
	bool in_kernel = false, first_of_all = true, first_of_context = true;
	while (cursor_left(&chain) && depth < DEEPEST_STACK) {
		uint64_t ip = cursor_u64(&chain);
		if (ip >= (uint64_t)PERF_CONTEXT_MAX) {
			in_kernel = ip != (uint64_t)PERF_CONTEXT_USER;
			first_of_context = true;
			continue;
		}
		/* The chain starts with the sampled IP, and each later context with its own. */
		struct instruction caller = { ip, .role = first_of_context ? ROLE_SAMPLED
									   : ROLE_RETURN };
		first_of_context = false;
		if (TAKE_OR(first_of_all, false))
			continue;
		/* Without frame pointers the kernel walks into rubbish, which would fill the file.
		 */
		if (!in_kernel &&
		    !mapping_set_is_code(&seen->space->maps, ip, seen->record->time_ns))
			break;
		TRY(locate_code(pipeline, seen, in_kernel, &caller, NULL));
		TRY(catalog_instruction(pipeline->catalog, &caller, &ids[depth++]));
	}
	while (depth)
		TRY(catalog_frame(pipeline->catalog, *frame_id, ids[--depth], frame_id));
	return NULL;
}

/* memset and memcpy touch most pages first, and are leaves: the stack's top names their caller. */
static struct error *blame_caller_of_libc(struct pipeline *pipeline, const struct sighting *seen,
					  struct instruction *instruction)
{
	const struct perf_record *record = seen->record;
	struct mapping_set *maps = &seen->space->maps;
	const struct mapping *code = mapping_set_find(maps, instruction->ip, record->time_ns);
	if (!code || !code->module ||
	    !text_starts_with(text_basename(code->module->path->text), "libc.so"))
		return NULL;
	struct cursor stack =
		cursor_over(record->sample.user_stack, record->sample.user_stack_size);
	struct instruction caller = { cursor_u64(&stack), .role = ROLE_RETURN };
	if (!mapping_set_is_code(maps, caller.ip, record->time_ns))
		return NULL;
	TRY(locate_code(pipeline, seen, false, &caller, NULL));
	if (caller.module_id != instruction->module_id)
		*instruction = caller;
	return NULL;
}

static bool needs_recovery(const struct pipeline *pipeline, const struct sighting *seen)
{
	enum source_kind source = seen->event->source;
	return (source == SOURCE_TIMER || source == SOURCE_WATCH) &&
	       (pipeline->options.live || seen->record->sample.user_regs);
}

static bool ip_is_the_access(const struct sighting *seen, const struct meaning *meaning)
{
	const struct perf_record *record = seen->record;
	/* Fetching an instruction faults too. */
	if (!meaning->addr || meaning->addr - record->sample.ip <= LONGEST_INSTRUCTION)
		return false;
	return (record->misc & PERF_RECORD_MISC_EXACT_IP) || seen->event->attr.precise_ip >= 2 ||
	       seen->event->source == SOURCE_FAULTS || seen->event->source == SOURCE_IBS;
}

struct error *code_find_access(struct pipeline *pipeline, const struct sighting *seen,
			       struct meaning *meaning, enum addr_quality *quality, uint32_t *id)
{
	const struct sample *sample = &seen->record->sample;
	uint16_t mode = seen->record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	bool in_kernel = mode == PERF_RECORD_MISC_KERNEL || (int64_t)sample->ip < 0;
	bool in_user = !in_kernel && (mode == PERF_RECORD_MISC_USER || !mode);
	struct instruction instruction = { sample->ip, .width = meaning->width };
	struct code_place place = { 0 };
	struct decoded_access decoded = { 0 };
	if (in_user || in_kernel)
		TRY(locate_code(pipeline, seen, in_kernel, &instruction, &place));

	if (in_user && needs_recovery(pipeline, seen)) {
		TRY((seen->event->source == SOURCE_WATCH ? decoder_recover_watched
							 : decoder_recover)(
			pipeline->decoder, &place, &seen->event->attr, sample, &decoded));
		*quality = decoded.quality;
		meaning->addr = decoded.quality ? decoded.addr : 0;
	} else if (ip_is_the_access(seen, meaning)) {
		instruction.role = ROLE_ACCESS;
		if (place.elf)
			TRY(decoder_describe(pipeline->decoder, &place, sample->ip, &decoded));
	}
	if (decoded.found) {
		instruction.offset += instruction.module_id ? decoded.ip - instruction.ip : 0;
		instruction.ip = decoded.ip;
		instruction.role = ROLE_ACCESS;
		instruction.width = meaning->width ? meaning->width : decoded.width;
		instruction.writes_back = decoded.writes_back;
		instruction.index_lost = decoded.index_lost;
		if (meaning->locked < 0)
			meaning->locked = (int8_t)decoded.locked;
	}
	if (!meaning->op || (decoded.op && seen->event->source == SOURCE_WATCH))
		meaning->op = decoded.op;
	if (seen->event->role == EVENT_FIRST_TOUCH)
		TRY(blame_caller_of_libc(pipeline, seen, &instruction));
	return catalog_instruction(pipeline->catalog, &instruction, id);
}
