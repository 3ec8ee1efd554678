#include "collector/process/title.h"

#include "base/number.h"
#include "collector/process/space.sql.h"

enum {
	FIRST_PAUSE_NS = 20 * NS_PER_MS
};

struct error *title_look(const struct sighting *seen)
{
	struct space *space = seen->space;
	if (seen->time_ns < space->title_due_ns || !sighting_askable_tid(seen))
		return NULL;
	const struct inspector *inspector = space->all->inspector;
	space->title_pause_ns = MAX(2 * space->title_pause_ns, FIRST_PAUSE_NS);
	space->title_due_ns = inspector_now_ns(inspector) + space->title_pause_ns;
	struct process_identity identity;
	if (!inspector->read_identity(space->pid, &identity))
		return NULL;
	/* What was read may be of the program that it has exec'd since. */
	TRY(inspector->catch_up(inspector->context));
	if (!sighting_askable_tid(seen))
		return NULL;
	uint32_t id;
	TRY(space_id(space, &id));
	return writer_put(catalog_writer(space->all->catalog), sql_store_title, DB_INT(id),
			  DB_TEXT(identity.title), DB_TEXT(identity.cgroup),
			  DB_ID(identity.inner_pid));
}
