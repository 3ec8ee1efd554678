#include "analyzer/names/folded_samples.h"

#include "analyzer/names/callers.h"
#include "analyzer/names/fold.h"
#include "analyzer/names/folded_samples.sql.h"
#include "analyzer/names/named_instruction.h"
#include "analyzer/names/origin.h"
#include "analyzer/names/types/inside.h"

/*
 * Rust code hardly ever casts one struct to another. So if it reads a block that was allocated for
 * an unrelated struct of the same size, it was merged with that one's code: a method that is only
 * called through vtables has no caller to show this.
 */
static bool is_foreign(const struct type *read, const struct type *allocated)
{
	return type_is_record(read) && type_is_record(allocated) && read->size == allocated->size &&
	       die_language(read->die) == DW_LANG_Rust && inside_part(allocated, 0, read) < 0 &&
	       inside_part(read, 0, allocated) < 0;
}

static bool has_rust_code(const struct naming *naming)
{
	MAP_FOREACH(struct named_instruction, instruction, &naming->instructions)
		if (die_language(instruction->frames->die) == DW_LANG_Rust)
			return true;
	return false;
}

static void review(struct naming *naming, const struct named_instruction *access,
		   struct receipt *receipt)
{
	bool foreign = is_foreign(access->type, receipt->type);
	if (foreign)
		fold_add(naming, access->module->binary, access->address);
	/* Types that are read by the same code are often allocated by the same code too. */
	const struct named_instruction *site = receipt->call;
	if ((foreign || access->fold) && receipt->type && site && site->module &&
	    site->module->binary &&
	    callers_leave_doubt(naming, site->module->binary, site->address - 1))
		*receipt = (struct receipt){ .call = site };
}

static struct error *find_by_blocks(struct naming *naming)
{
	AUTO_ROWS struct db_rows rows = { 0 };
	TRY(db_query(naming->db, &rows, sql_block_accesses));
	while (db_next(&rows)) {
		const struct origin_map *origin = naming_find(&naming->origins, &rows, "origin_id");
		const struct named_instruction *instruction =
			naming_find(&naming->instructions, &rows, "instruction_id");
		if (origin && origin->brood && instruction)
			review(naming, instruction, &origin->brood->receipt);
	}
	MAP_FOREACH(struct named_instruction, instruction, &naming->instructions)
		instruction_forget_if_folded(naming, instruction);
	return db_rows_error(&rows);
}

static bool any_is_folded(const struct naming *naming)
{
	MAP_FOREACH(struct named_instruction, instruction, &naming->instructions)
		if (instruction->fold)
			return true;
	return false;
}

static struct error *sum_shares(struct naming *naming)
{
	AUTO_ROWS struct db_rows rows = { 0 };
	TRY(db_query(naming->db, &rows, sql_instruction_shares));
	while (db_next(&rows)) {
		const struct named_instruction *instruction =
			naming_find(&naming->instructions, &rows, "instruction_id");
		if (!instruction || !instruction->fold)
			continue;
		struct named_module *module = instruction->module;
		module->folded_share += db_real(&rows, "share");
		module->hottest_fold = module->hottest_fold ?: instruction->fold->name;
	}
	return db_rows_error(&rows);
}

struct error *folded_samples_review(struct naming *naming)
{
	if (has_rust_code(naming))
		TRY(find_by_blocks(naming));
	return any_is_folded(naming) ? sum_shares(naming) : NULL;
}
