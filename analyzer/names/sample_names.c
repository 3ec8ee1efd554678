#include "analyzer/names/sample_names.h"

#include "analyzer/names/sample_names.sql.h"

static bool has_name(const struct blame *blame)
{
	return blame->object || blame->layout;
}

static bool has_base(const struct blame *blame)
{
	return blame->offsets.known && !blame->is_local;
}

static bool is_like(const struct use_name *use, const struct blame *blame, int64_t base)
{
	return use->blame.object == blame->object && use->blame.layout == blame->layout &&
	       use->blame.field == blame->field && use->base == base;
}

struct error *sample_names_add_rollup(struct map *uses, struct use_key key,
				      const struct blame *blame, int64_t min_offset)
{
	int64_t base = has_base(blame)
			       ? (int64_t)((uint64_t)min_offset - (uint64_t)blame->offsets.min)
			       : 0;
	bool added;
	struct use_name *use = map_insert(uses, &key, &added);
	TRY_ALLOC(use);
	if (added)
		*use = (struct use_name){ key, *blame, base };
	bool lacks_key = !key.origin_id || !key.instruction_id;
	use->is_mixed |=
		!blame->settled || !is_like(use, blame, base) || (lacks_key && has_name(blame));
	return NULL;
}

struct error *sample_names_store_uses(struct db *db, const struct map *uses)
{
	MAP_FOREACH(struct use_name, use, uses) {
		const struct blame *blame = &use->blame;
		if (!use->is_mixed && has_name(blame))
			TRY(db_run(db, sql_add_use_name, DB_INT(use->key.instruction_id),
				   DB_INT(use->key.origin_id), ID_OF(blame->object),
				   ID_OF(blame->layout), ID_OF(blame->field),
				   DB_INT_IF(has_base(blame), use->base),
				   DB_INT_IF(blame->is_local && blame->offsets.known,
					     blame->offsets.min)));
	}
	return NULL;
}

struct error *sample_names_store_row(struct db *db, int64_t sample_id, const struct blame *blame)
{
	if (!has_name(blame))
		return NULL;
	return db_run(db, sql_add_row_name, DB_INT(sample_id), ID_OF(blame->object),
		      ID_OF(blame->layout), ID_OF(blame->field),
		      DB_INT_IF(blame->offsets.known, blame->offsets.min));
}
