#include "analyzer/names/uses.h"

#include "analyzer/names/uses.sql.h"

struct error *uses_load(struct naming *naming)
{
	int64_t samples;
	TRY(db_integer(naming->db, &samples, sql_all_samples));
	naming->samples = (double)samples;
	AUTO_VEC VEC(struct memory_use) uses = { 0 };
	AUTO_ROWS struct db_rows rows = { 0 };
	TRY(db_query(naming->db, &rows, sql_uses));
	while (db_next(&rows)) {
		struct memory_use next = { naming_find(&naming->origins, &rows, "origin_id"),
					   naming_find(&naming->instructions, &rows,
						       "instruction_id"),
					   .width = db_int(&rows, "width") };
		if (!next.origin)
			continue;
		if (!uses.count || uses.items[uses.count - 1].origin != next.origin ||
		    uses.items[uses.count - 1].instruction != next.instruction)
			TRY_ALLOC(vec_push(&uses, next));
		struct memory_use *use = &uses.items[uses.count - 1];
		use->samples += db_real(&rows, "samples");
		use->touches += db_real(&rows, "touches");
		offsets_merge(&use->offsets,
			      &(struct offsets){ true, db_int(&rows, "min_offset"),
						 db_int(&rows, "max_offset"),
						 (uint64_t)db_int(&rows, "stride") });
	}
	naming->uses = arena_copy(&naming->arena, uses.items, uses.count, sizeof(*uses.items));
	naming->use_count = naming->uses ? uses.count : 0;
	return db_rows_error(&rows);
}
