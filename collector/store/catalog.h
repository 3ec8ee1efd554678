/* Hands out the ids that sample rows hold, and writes the row behind each one once. */
#pragma once

#include "collector/store/access.h"
#include "collector/store/writer.h"

/* See origins in schema/recording.sql. Ids of 0 stand for none. */
struct origin {
	const char *kind;
	uint32_t module_id, task_id;
	uint64_t text_offset;
	const char *name, *type_name;
	bool shared;
};

/* Times are on the sampling clock; 0 is unknown. */
struct region {
	uint32_t origin_id, space_id;
	uint64_t base, size;
	uint64_t born_ns, died_ns;
};

/* Where an address lies. Its offset is the address minus `base`. */
struct placement {
	uint32_t region_id, origin_id; /* 0: in nothing that is known */
	uint64_t base;
};

/* See instructions in schema/recording.sql. */
struct instruction {
	uint64_t ip;
	uint64_t offset; /* without a module it is not stored, but tells generated code apart */
	uint32_t module_id;
	uint16_t width;
	uint16_t role : 14; /* enum instruction_role; wide, as a key may have no padding */
	uint16_t writes_back : 1, index_lost : 1;
};

enum instruction_role {
	ROLE_SAMPLED,
	ROLE_ACCESS,
	ROLE_RETURN,
};

struct catalog;

MUST_CHECK struct error *catalog_create(struct writer *writer, struct catalog **catalog);
void catalog_free(struct catalog *catalog);

/* Times are stored relative to the start, which is the first one given here. */
void catalog_note_time(struct catalog *catalog, uint64_t time_ns);
uint64_t catalog_start_ns(const struct catalog *catalog);
/* A time as it is stored; NULL for 0. */
struct db_value catalog_time(const struct catalog *catalog, uint64_t time_ns);

/* These give equal arguments the same id. */
MUST_CHECK struct error *catalog_instruction(struct catalog *catalog,
					     const struct instruction *instruction, uint32_t *id);
MUST_CHECK struct error *catalog_frame(struct catalog *catalog, uint32_t caller_id,
				       uint32_t instruction_id, uint32_t *id);
MUST_CHECK struct error *catalog_access(struct catalog *catalog, const struct access *access,
					uint32_t *id);
/* How many instructions, frames and origins have been written. */
uint64_t catalog_id_count(const struct catalog *catalog);
/* Instructions and frames get new ids from now on. */
void catalog_forget_code(struct catalog *catalog);

struct writer *catalog_writer(struct catalog *catalog);
/* Each call makes a new row. */
MUST_CHECK struct error *catalog_add_origin(struct catalog *catalog, const struct origin *origin,
					    uint32_t *id);
MUST_CHECK struct error *catalog_add_region(struct catalog *catalog, const struct region *region,
					    uint32_t *id);
MUST_CHECK struct error *catalog_end_region(struct catalog *catalog, uint32_t id, uint64_t died_ns);
/* The ids are those of rows, which count from 1 in the order of writer_samples. */
MUST_CHECK struct error *catalog_link_touch(struct catalog *catalog, uint64_t sample_id,
					    uint64_t touch_id);
