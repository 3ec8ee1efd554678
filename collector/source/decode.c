#include "collector/resolve/decoded_sample.h"

#include "collector/source/levels/data_source.h"

void meaning_of_sample(const struct event *event, const struct sample *sample,
		       struct meaning *meaning)
{
	uint64_t fields = event->attr.sample_type;
	bool from_ibs = event->source == SOURCE_IBS;
	*meaning = (struct meaning){
		.addr = sample->addr,
		.phys_addr = sample->phys_addr,
		.weight = sample->weight,
		.data_src = sample->data_src,
		.has_data_src = fields & PERF_SAMPLE_DATA_SRC,
		.hitm = -1,
		.tlb_miss = -1,
		.locked = -1,
	};
	if (fields & PERF_SAMPLE_WEIGHT_STRUCT) {
		meaning->weight = (uint32_t)sample->weight;
		meaning->weight2 = (uint16_t)(sample->weight >> 32);
	}
	if (meaning->has_data_src)
		data_source_decode(sample->data_src, from_ibs, meaning);
	if (from_ibs && sample->raw)
		ibs_registers_decode(event, sample, meaning);
	/* The event knows best: drivers decode some stores with their table for loads. */
	if (event->op != OP_UNKNOWN)
		meaning->op = event->op;
	meaning->not_memory = from_ibs && !meaning->addr;
}
