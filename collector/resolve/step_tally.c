#include "collector/resolve/step_tally.h"

#include "base/arch/abi.h"
#include "base/number.h"
#include "collector/resolve/step_tally.sql.h"

enum {
	MOST_INSTRUCTIONS = 20000,
	FEWEST_SAMPLES = 4,
};

static const double LEAST_LEAD = 0.8; /* of the samples; nine in ten then agree */

/* Boyer and Moore's majority vote, for each register. */
struct step_votes {
	uint32_t instruction_id;
	int64_t samples, longest_way;
	struct {
		int32_t value;
		int64_t lead;
	} registers[X86_REGISTERS];
};

struct error *step_tally_add(struct map *tally, uint32_t instruction_id,
			     const struct decoded_sample *sample)
{
	if (!tally->entry_size)
		*tally = MAP_OF(struct step_votes, instruction_id);
	if (map_count(tally) >= MOST_INSTRUCTIONS && !map_find(tally, &instruction_id))
		return NULL;
	struct step_votes *votes = map_insert(tally, &instruction_id, NULL);
	TRY_ALLOC(votes);
	votes->samples++;
	votes->longest_way = MAX(votes->longest_way, llabs(sample->way_to_go));
	for (int reg = 0; reg < X86_REGISTERS; reg++) {
		if (!votes->registers[reg].lead)
			votes->registers[reg].value = sample->steps[reg];
		votes->registers[reg].lead +=
			votes->registers[reg].value == sample->steps[reg] ? 1 : -1;
	}
	return NULL;
}

static struct error *put(struct writer *writer, const struct step_votes *votes, int reg,
			 int64_t value)
{
	return value ? writer_put(writer, sql_put_step, DB_INT(votes->instruction_id), DB_INT(reg),
				  DB_INT(value))
		     : NULL;
}

struct error *step_tally_store(const struct map *tally, struct writer *writer)
{
	MAP_FOREACH(struct step_votes, votes, tally) {
		if (votes->samples < FEWEST_SAMPLES)
			continue;
		TRY(writer_put(writer, sql_forget_steps, DB_INT(votes->instruction_id)));
		TRY(put(writer, votes, X86_NO_REGISTER, votes->longest_way));
		for (int reg = 0; reg < X86_REGISTERS; reg++)
			if ((double)votes->registers[reg].lead >=
			    LEAST_LEAD * (double)votes->samples)
				TRY(put(writer, votes, reg, votes->registers[reg].value));
	}
	return NULL;
}
