#include "collector/store/catalog.h"

#include <string.h>

#include "base/text.h"
#include "collector/store/catalog.sql.h"

/* Past this many, the ids are forgotten and given anew: rows repeat, but memory stays bounded. */
enum {
	MOST_REMEMBERED = 400000
};

struct stored_frame {
	uint32_t caller_id, instruction_id;
};

/* The ids of one table. An entry is a key, then its id. */
struct interned {
	struct map ids;
	const uint8_t *last; /* neighbouring samples often ask for the same */
	uint32_t count;
};

struct catalog {
	struct writer *writer;
	uint64_t start_ns;
	uint32_t origins, regions;
	struct interned instructions, frames, accesses;
};

_Static_assert(sizeof(struct instruction) == 24 && sizeof(struct access) == 24,
	       "keys have no padding");

#define INTERNED(type) ((struct interned){ { sizeof(type), sizeof(type) + sizeof(uint32_t) } })

struct error *catalog_create(struct writer *writer, struct catalog **catalog)
{
	TRY_ALLOC(*catalog = malloc(sizeof(**catalog)));
	**catalog = (struct catalog){
		.writer = writer,
		.instructions = INTERNED(struct instruction),
		.frames = INTERNED(struct stored_frame),
		.accesses = INTERNED(struct access),
	};
	return NULL;
}

void catalog_free(struct catalog *catalog)
{
	if (!catalog)
		return;
	map_clear(&catalog->instructions.ids);
	map_clear(&catalog->frames.ids);
	map_clear(&catalog->accesses.ids);
	free(catalog);
}

struct writer *catalog_writer(struct catalog *catalog)
{
	return catalog->writer;
}

void catalog_note_time(struct catalog *catalog, uint64_t time_ns)
{
	if (!catalog->start_ns)
		catalog->start_ns = time_ns;
}

uint64_t catalog_start_ns(const struct catalog *catalog)
{
	return catalog->start_ns;
}

struct db_value catalog_time(const struct catalog *catalog, uint64_t time_ns)
{
	return DB_INT_IF(time_ns, time_ns - catalog->start_ns);
}

static inline struct error *intern(struct interned *table, const void *key, size_t size,
				   uint32_t *id, bool *added)
{
	*added = false;
	if (!table->last || memcmp(table->last, key, size) != 0) {
		table->last = NULL;
		if (map_count(&table->ids) >= MOST_REMEMBERED)
			map_clear(&table->ids);
		uint8_t *entry = map_insert(&table->ids, key, added);
		TRY_ALLOC(entry);
		if (*added)
			memcpy(entry + size, &(uint32_t){ ++table->count }, sizeof(*id));
		table->last = entry;
	}
	memcpy(id, table->last + size, sizeof(*id));
	return NULL;
}

struct error *catalog_instruction(struct catalog *catalog, const struct instruction *instruction,
				  uint32_t *id)
{
	static const char *const roles[] = {
		[ROLE_SAMPLED] = "sampled",
		[ROLE_ACCESS] = "access",
		[ROLE_RETURN] = "return",
	};
	bool added;
	TRY(intern(&catalog->instructions, instruction, sizeof(*instruction), id, &added));
	if (!added)
		return NULL;
	return writer_put(catalog->writer, sql_add_instruction, DB_INT(*id),
			  DB_INT(instruction->ip), DB_ID(instruction->module_id),
			  DB_INT_IF(instruction->module_id, instruction->offset),
			  DB_TEXT(roles[instruction->role]), DB_ID(instruction->width),
			  DB_INT_IF(instruction->width, instruction->writes_back),
			  DB_ID(instruction->index_lost));
}

struct error *catalog_frame(struct catalog *catalog, uint32_t caller_id, uint32_t instruction_id,
			    uint32_t *id)
{
	struct stored_frame frame = { caller_id, instruction_id };
	bool added;
	TRY(intern(&catalog->frames, &frame, sizeof(frame), id, &added));
	if (!added)
		return NULL;
	return writer_put(catalog->writer, sql_add_frame, DB_INT(*id), DB_ID(caller_id),
			  DB_INT(instruction_id));
}

uint64_t catalog_id_count(const struct catalog *catalog)
{
	return (uint64_t)catalog->instructions.count + catalog->frames.count + catalog->origins;
}

void catalog_forget_code(struct catalog *catalog)
{
	map_clear(&catalog->instructions.ids);
	map_clear(&catalog->frames.ids);
	catalog->instructions.last = catalog->frames.last = NULL;
}

static struct db_value unless_negative(int value)
{
	return DB_INT_IF(value >= 0, value);
}

struct error *catalog_access(struct catalog *catalog, const struct access *access, uint32_t *id)
{
	bool added;
	TRY(intern(&catalog->accesses, access, sizeof(*access), id, &added));
	if (!added)
		return NULL;
	return writer_put(
		catalog->writer, sql_add_access, DB_INT(*id), DB_INT(access->event_id),
		DB_TEXT(access_op_name(access->op)), DB_TEXT(memory_level_name(access->level)),
		unless_negative(access->hitm), unless_negative(access->tlb_miss),
		unless_negative(access->locked), DB_INT_IF(access->has_data_src, access->data_src),
		DB_TEXT(addr_quality_name(access->quality)), unless_negative(access->cpu_node),
		unless_negative(access->mem_node), DB_TEXT(node_gap_name(access->node_gap)),
		DB_TEXT(time_part_name(access->part)),
		DB_INT_IF(access->page_shift, UINT64_C(1) << access->page_shift),
		DB_TEXT(refault_name(access->refault)));
}

struct error *catalog_link_touch(struct catalog *catalog, uint64_t sample_id, uint64_t touch_id)
{
	return writer_put(catalog->writer, sql_link_touch, DB_INT(sample_id), DB_INT(touch_id));
}

struct error *catalog_add_origin(struct catalog *catalog, const struct origin *origin, uint32_t *id)
{
	*id = ++catalog->origins;
	return writer_put(catalog->writer, sql_add_origin, DB_INT(*id), DB_INT(WRITER_RECORDING_ID),
			  DB_TEXT(origin->kind), DB_ID(origin->module_id),
			  DB_INT_IF(text_equal(origin->kind, "image"), origin->text_offset),
			  DB_ID(origin->task_id), DB_TEXT(origin->name), DB_TEXT(origin->type_name),
			  DB_INT(origin->shared));
}

struct error *catalog_add_region(struct catalog *catalog, const struct region *region, uint32_t *id)
{
	*id = ++catalog->regions;
	return writer_put(catalog->writer, sql_add_region, DB_INT(*id), DB_INT(region->origin_id),
			  DB_ID(region->space_id), DB_INT(region->base), DB_ID(region->size),
			  catalog_time(catalog, region->born_ns),
			  catalog_time(catalog, region->died_ns));
}

struct error *catalog_end_region(struct catalog *catalog, uint32_t id, uint64_t died_ns)
{
	return writer_put(catalog->writer, sql_end_region, DB_INT(id),
			  catalog_time(catalog, died_ns));
}
