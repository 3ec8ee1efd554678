#include "collector/process/space.h"

#include <assert.h>

#include "collector/process/place.h"
#include "collector/process/space.sql.h"

enum {
	MOST_MAPPINGS_OF_ENDED = 1 << 18, /* summed over the ended spaces that are kept */
};

struct error *spaces_init(struct spaces *all, struct catalog *catalog,
			  const struct inspector *inspector, struct module_finder finder)
{
	*all = (struct spaces){ .catalog = catalog, .inspector = inspector };
	modules_init(&all->modules, catalog_writer(catalog), inspector, finder);
	place_init(all);
	upcoming_init(&all->upcoming);
	return space_create(all, NULL, -1, 0, &all->kernel_space);
}

void spaces_clear(struct spaces *all)
{
	VEC_FOREACH(ended, &all->ended)
		space_release(ended->space);
	vec_free(&all->ended);
	space_release(all->kernel_space);
	upcoming_clear(&all->upcoming);
	place_clear(all);
	modules_clear(&all->modules);
}

void spaces_suspect_loss(struct spaces *all, uint64_t since_ns)
{
	if (!all->loss_until_ns)
		all->loss_from_ns = since_ns;
	all->loss_until_ns = inspector_now_ns(all->inspector);
}

struct error *space_create(struct spaces *all, struct space *parent, pid_t pid, uint64_t time_ns,
			   struct space **out)
{
	AUTO(space_release) struct space *space = malloc(sizeof(*space));
	TRY_ALLOC(space);
	*space = (struct space){ all, .users = 1, .pid = pid, .number = ++all->count,
				 .born_ns = time_ns };
	space->lineage = parent ? parent->lineage : space->number;
	if (parent) {
		space->unreported = parent->unreported;
		space->is_denied = parent->is_denied;
		space->adopted_serial = parent->adopted_serial;
		space->program = parent->program;
		space->program_end = parent->program_end;
		space->brk_start = parent->brk_start;
		space->thread_pointer_depth = parent->thread_pointer_depth;
		TRY(mapping_set_copy(&space->maps, &parent->maps, time_ns));
		TRY(page_history_fork(&space->history, &parent->history));
	}
	*out = TAKE(space);
	return NULL;
}

struct space *space_hold(struct space *space)
{
	assert(space->users > 0);
	space->users++;
	return space;
}

static void forget_mappings(struct space *space)
{
	mapping_set_clear(&space->maps);
	mapping_set_clear(&space->stacks);
	mapping_set_clear(&space->tls);
	page_history_clear(&space->history);
}

void space_release(struct space *space)
{
	if (!space || --space->users)
		return;
	forget_mappings(space);
	free(space);
}

struct error *space_end(struct space *space, uint64_t time_ns)
{
	struct spaces *all = space->all;
	struct ended_space ended = { space,
				     1 + space->maps.current.count + space->maps.ended.count };
	space->ended = true;
	space->ended_ns = time_ns;
	page_history_clear(&space->history);
	TRY_ALLOC(vec_push(&all->ended, ended));
	space_hold(space);
	size_t count = 0;
	for (; count + 1 < all->ended.count; count++) {
		const struct ended_space *oldest = &all->ended.items[count];
		/* Only an import has samples that come very late. */
		bool is_past =
			all->inspector->now_ns && oldest->space->ended_ns + HORIZON_NS < time_ns;
		if (!is_past && all->ended_mappings <= MOST_MAPPINGS_OF_ENDED)
			break;
		all->ended_mappings -= oldest->mappings;
		forget_mappings(oldest->space);
		space_release(oldest->space);
	}
	vec_remove(&all->ended, 0, count);
	all->ended_mappings += ended.mappings;
	return NULL;
}

static struct error *store(struct space *space)
{
	/* The loader, when it is run by name, only starts the program. */
	struct module *program =
		space->program && !module_is_loader(space->program) ? space->program : NULL;
	uint32_t program_id;
	TRY(module_id(&space->all->modules, program, &program_id));
	return writer_put(catalog_writer(space->all->catalog), sql_store_space, DB_INT(space->id),
			  DB_INT(WRITER_RECORDING_ID), DB_INT_IF(space->pid >= 0, space->pid),
			  DB_ID(program_id));
}

struct error *space_set_program(struct space *space, struct module *program)
{
	space->program = program;
	return space->id ? store(space) : NULL;
}

struct error *space_id(struct space *space, uint32_t *id)
{
	if (!space->id) {
		space->id = ++space->all->stored;
		TRY(store(space));
	}
	*id = space->id;
	return NULL;
}
