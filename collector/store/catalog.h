/* Hands out the ids that sample rows hold, and writes the row behind each one once. */
#pragma once

#include "schema/writer.h"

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

struct catalog;

struct writer *catalog_writer(struct catalog *catalog);
/* Each call makes a new row. */
MUST_CHECK struct error *catalog_add_origin(struct catalog *catalog, const struct origin *origin,
					    uint32_t *id);
MUST_CHECK struct error *catalog_add_region(struct catalog *catalog, const struct region *region,
					    uint32_t *id);
MUST_CHECK struct error *catalog_end_region(struct catalog *catalog, uint32_t id, uint64_t died_ns);
