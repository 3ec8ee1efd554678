/* From a sample's record to a decoded sample: the part that all sources have in common. */
#include <assert.h>

#include "base/arch/abi.h"
#include "base/arch/instruction.h"
#include "collector/source/source.h"

enum {
	EXACT_PRECISION = 2, /* from this precise_ip up, the kernel promises no skid */
};

static enum cpu_mode mode_of(const struct perf_record *record)
{
	uint16_t mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	if (mode == PERF_RECORD_MISC_GUEST_KERNEL)
		return MODE_ELSEWHERE;
	if (mode == PERF_RECORD_MISC_KERNEL || (int64_t)record->sample.ip < 0)
		return MODE_KERNEL;
	return mode == PERF_RECORD_MISC_USER || !mode ? MODE_USER : MODE_ELSEWHERE;
}

/* A driver that marks exact IPs leaves the mark off when it has only the interrupt's. */
static bool has_exact_ip(const struct event *event, const struct perf_record *record)
{
	return record->misc & PERF_RECORD_MISC_EXACT_IP ||
	       (!event->marks_exact_ips && event->attr.precise_ip >= EXACT_PRECISION);
}

void event_decode(const struct event *event, const struct perf_record *record,
		  struct decoded_sample *decoded)
{
	assert(record->type == PERF_RECORD_SAMPLE);
	const struct sample *sample = &record->sample;
	uint64_t fields = event->attr.sample_type;
	bool two_weights = fields & PERF_SAMPLE_WEIGHT_STRUCT;
	/* Every member is named, or gcc would first clear the struct with a slow `rep stos`. */
	*decoded = (struct decoded_sample){
		.cpu = record->has_cpu ? (int32_t)record->cpu : -1,
		.period = sample->period,
		.mode = mode_of(record),
		.ip = sample->ip,
		.ip_is_access = has_exact_ip(event, record),
		.ip_is_callers = false,
		.needs_recovery = false,
		.stack_pointer = 0,
		.leaf_caller = 0,
		.call_chain = sample->call_chain,
		.call_chain_length = sample->call_chain_length,
		.to_unwind = event->unwinds ? sample : NULL,
		.attr = &event->attr,
		.part = PART_UNKNOWN,
		.not_memory = false,
		.is_fault = false,
		.op = OP_UNKNOWN,
		.quality = ADDR_NONE,
		.addr = sample->addr,
		.phys_addr = sample->phys_addr,
		.page_size = sample->data_page_size,
		.width = 0,
		.writes_back = false,
		.index_lost = false,
		.steps = NULL,
		.way_to_go = 0,
		.weight = two_weights ? (uint32_t)sample->weight : sample->weight,
		.weight2 = two_weights ? (uint16_t)(sample->weight >> 32) : 0,
		.level = LEVEL_UNKNOWN,
		.hitm = -1,
		.tlb_miss = -1,
		.locked = -1,
		.has_data_src = fields & PERF_SAMPLE_DATA_SRC,
		.data_src = sample->data_src,
	};
	if (sample->user_regs)
		sample_user_register(&event->attr, sample, SAMPLED_STACK_POINTER,
				     &decoded->stack_pointer);
	if (decoded->has_data_src)
		data_source_decode(sample->data_src, event->source->dialect, decoded);
	if (event->source->decode)
		event->source->decode(event, sample, decoded);
	/* The event knows best: drivers decode some stores with their table for loads. */
	if (event->op != OP_UNKNOWN)
		decoded->op = event->op;
	decoded->quality = decoded->addr ? ADDR_EXACT : ADDR_NONE;
	/* An address within the instruction itself is its fetch, which faults too. */
	if (!decoded->addr || decoded->addr - sample->ip <= X86_LONGEST_BYTES)
		decoded->ip_is_access = false;
}

struct error *event_decode_code(const struct event *event, const struct sample *sample,
				struct decoder *decoder, const struct code_place *place,
				struct decoded_sample *decoded)
{
	struct decoded_access access;
	if (decoded->needs_recovery && decoded->mode == MODE_USER) {
		assert(event->source->recover);
		TRY(event->source->recover(decoder, place, &event->attr, sample, &access));
		decoded->part = access.part;
		decoded->ip_is_access = access.found;
		decoded->quality = access.quality;
		decoded->addr = access.quality ? access.addr : 0;
		decoded->steps = access.steps;
		decoded->way_to_go = access.way_to_go;
	} else if (decoded->ip_is_access && place->elf) {
		TRY(decoder_describe(decoder, place, sample->ip, &access));
	} else {
		return NULL;
	}
	/* What the hardware told is kept; the instruction fills the gaps. */
	if (access.found) {
		decoded->ip_is_callers = access.is_call && access.ip != sample->ip;
		decoded->ip = access.ip;
		decoded->width = decoded->width ?: access.width;
		decoded->writes_back = access.writes_back;
		decoded->index_lost = access.index_lost;
		if (decoded->locked < 0)
			decoded->locked = (int8_t)access.locked;
		/* IBS takes a prefetch for a load, but the program does not wait for it. */
		if (access.prefetches)
			decoded->weight = decoded->weight2 = 0;
	}
	if (!decoded->op || (access.op && event->source->code_knows_op))
		decoded->op = access.op;
	return NULL;
}
