/*
 * A fault's record says nothing of its cause. The evidence is the page's history and, while
 * balancing is on, a record from the fault's start: the kernel gives a page size there only if a
 * page is mapped already, and counts one that balancing has taken away as mapped.
 */
#include "collector/resolve/touches.h"

#include <sys/mman.h>

#include "base/number.h"

enum {
	MOST_RELATIVES = 256 /* processes that are searched for one that shares a page */
};

/* A page's entry in a history. */
struct page_entry {
	struct spaces *all;
	bool predates_attach; /* its mapping does */
	struct page_history *history;
	uint64_t place;
	bool is_common; /* the same page in every process that maps it */
	struct page_past past;
};

static void find_entry(struct space *space, const struct mapping *mapping, uint64_t address,
		       uint64_t page_size, struct page_entry *entry)
{
	struct module *module = mapping->module;
	entry->all = space->all;
	entry->predates_attach = mapping->serial <= space->adopted_serial;
	/* Without an inode, one module stands for all pieces of anonymous shared memory. */
	entry->is_common = module && (module->inode || mapping->kind == MAPPING_FILE) &&
			   (mapping->shared || !(mapping->prot & PROT_WRITE));
	entry->history = entry->is_common ? &module->history : &space->history;
	entry->place = align_down(address - (entry->is_common ? mapping->base : 0), page_size ?: 1);
	entry->past = page_history_get(entry->history, entry->place);
	if (!entry->is_common && entry->past.serial < mapping->serial)
		entry->past = (struct page_past){ 0 };
}

static struct error *amend(struct page_entry *entry, uint64_t page_size)
{
	entry->past.serial = entry->past.serial ?: entry->all->serials;
	return page_history_amend(entry->history, &entry->all->history_bytes, entry->place,
				  page_size, entry->past);
}

struct error *touches_begin_fault(const struct sighting *seen, uint64_t address, uint64_t page_size)
{
	struct begun_fault *begun = &seen->task->fault;
	*begun = (struct begun_fault){ address, page_size ? FOUND_PAGE : FOUND_NOTHING };
	const struct mapping *mapping =
		mapping_set_find(&seen->space->maps, address, seen->time_ns);
	if (!mapping || __builtin_popcountll(page_size) > 1)
		return NULL;
	struct page_entry entry;
	find_entry(seen->space, mapping, address, page_size, &entry);
	if (page_size) {
		entry.past.is_probed = true;
		return amend(&entry, page_size);
	}
	if (entry.past.is_probed)
		begun->found = FOUND_MIGRATION;
	return NULL;
}

/* Whether a fork has left another process with the very page. */
static bool has_sharer(const struct tasks *tasks, const struct space *space,
		       const struct page_entry *entry)
{
	if (map_count(&tasks->processes) > MOST_RELATIVES)
		return true;
	MAP_FOREACH(struct process, process, &tasks->processes) {
		const struct space *other = process->space;
		if (other != space && other->lineage == space->lineage &&
		    page_history_get(&other->history, entry->place).touch_id ==
			    entry->past.touch_id)
			return true;
	}
	return false;
}

static enum refault judge_common(const struct page_touch *touch, const struct page_entry *entry,
				 enum fault_finding found)
{
	if (found == FOUND_PAGE || found == FOUND_MIGRATION) {
		/* The first write to a file's page faults too, to mark it as dirty. */
		bool may_be_dirtying = touch->mapping->kind == MAPPING_FILE && !touch->only_reads;
		return may_be_dirtying ? REFAULT_REPEAT : REFAULT_HINT;
	}
	return entry->past.touch_id || entry->predates_attach ? REFAULT_REPEAT : REFAULT_NONE;
}

static enum refault judge_private(const struct tasks *tasks, const struct space *space,
				  const struct page_touch *touch, const struct page_entry *entry,
				  enum fault_finding found)
{
	const struct page_past *past = &entry->past;
	bool is_file = touch->mapping->kind == MAPPING_FILE;
	if (found == FOUND_MIGRATION)
		return REFAULT_REPEAT;
	if (past->is_borrowed && touch->only_reads && (is_file || found == FOUND_PAGE))
		return REFAULT_REPEAT;
	if (found == FOUND_NOTHING || past->is_borrowed)
		return REFAULT_NONE;
	/* After a fork, a write copies the page, unless the other side has let go of it. */
	bool was_there = found == FOUND_PAGE || past->touch_id;
	if (was_there && !touch->only_reads && past->forks != entry->history->forks)
		return has_sharer(tasks, space, entry) ? REFAULT_NONE : REFAULT_REPEAT;
	if (found == FOUND_PAGE) {
		/* The kernel maps a file's pages ahead, and the first write copies one. */
		bool copies_file =
			is_file && !touch->only_reads && !past->touch_id && !entry->predates_attach;
		return copies_file ? REFAULT_NONE : REFAULT_HINT;
	}
	/* Without the fault's start, a page that was freed and placed anew looks the same. */
	if (!entry->all->is_balanced)
		return REFAULT_NONE;
	if (past->touch_id)
		return REFAULT_HINT;
	return entry->predates_attach ? REFAULT_REPEAT : REFAULT_NONE;
}

struct error *touches_judge(const struct tasks *tasks, const struct sighting *seen,
			    const struct page_touch *touch, struct judged_touch *judged)
{
	*judged = (struct judged_touch){ 0 };
	if (!touch->mapping)
		return NULL;
	struct page_entry entry;
	find_entry(seen->space, touch->mapping, touch->address,
		   touch->is_fault ? touch->page_size : 0, &entry);
	if (!touch->is_fault) {
		judged->first_touch_id = entry.past.touch_id;
		judged->page_size = entry.past.touch_id
					    ? page_history_huge_size(entry.history, entry.place)
					    : 0;
		return NULL;
	}
	struct begun_fault begun = TAKE_OR(seen->task->fault, (struct begun_fault){ 0 });
	enum fault_finding found = begun.address == touch->address ? begun.found : FOUND_UNKNOWN;
	*judged = (struct judged_touch){
		.refault = entry.is_common
				   ? judge_common(touch, &entry, found)
				   : judge_private(tasks, seen->space, touch, &entry, found),
		.history = entry.history,
		.place = entry.place,
		.page_size = touch->page_size,
	};
	/* A thread that only waited for a migration leaves the page to the one that made it. */
	if (found == FOUND_MIGRATION)
		return NULL;
	judged->space = space_hold(seen->space);
	if (judged->refault) {
		entry.past.is_probed = false;
		if (!touch->only_reads)
			entry.past.forks = entry.history->forks;
		return amend(&entry, touch->page_size);
	}
	struct page_past placed = { .touch_id = touch->row_id,
				    .serial = entry.all->serials,
				    .forks = entry.history->forks,
				    .is_borrowed = touch->only_reads && !entry.is_common };
	return page_history_put(entry.history, &entry.all->history_bytes, entry.place,
				touch->page_size, placed);
}

static struct error *note_node(struct judged_touch *judged, int node)
{
	struct page_entry entry = { judged->space->all, .history = judged->history, judged->place };
	entry.past = page_history_get(entry.history, entry.place);
	struct page_past *past = &entry.past;
	unsigned now = (unsigned)(node + 1);
	if (judged->refault == REFAULT_HINT && now && past->node && past->node != now) {
		judged->refault = past->left_node == now ? REFAULT_RETURN : REFAULT_MOVE;
		past->left_node = past->node;
	}
	if (!past->serial || !now || past->node == now)
		return NULL;
	past->node = now;
	return amend(&entry, judged->page_size);
}

struct error *touches_conclude(struct judged_touch *judged, int node)
{
	/* Without balancing nothing will ask for the node. */
	struct error *error =
		judged->space && judged->space->all->is_balanced ? note_node(judged, node) : NULL;
	touches_drop(judged);
	return error;
}

void touches_drop(struct judged_touch *judged)
{
	space_release(TAKE(judged->space));
}
