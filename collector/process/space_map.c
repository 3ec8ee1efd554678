/*
 * Works out what an MMAP record means. The kernel reports the whole area after merging it with its
 * neighbours, reports mprotect in the same way, and never reports munmap. So the part that is new
 * has to be told from what was there before.
 */
#include <sys/mman.h>

#include "base/number.h"
#include "base/text.h"
#include "collector/process/image.h"
#include "collector/process/space.h"

enum {
	/* A task that was attached twice over reports everything twice, this close together. */
	ECHO_NS = 20000,
	MOST_NEIGHBOURS = 256, /* in one merged area that are told apart */
	/* How far above the program's code the kernel may start the brk heap. */
	BRK_RANDOM_RANGE = (1 << 30) + (64 << 20),
};

static enum mapping_kind kind_of(const struct space *space, const struct mmap_record *map)
{
	const char *name = map->name;
	if (text_equal(name, "[heap]"))
		return MAPPING_BRK;
	if (text_equal(name, "[stack]"))
		return MAPPING_STACK;
	if (text_starts_with(name, "/dev/zero") || text_starts_with(name, "/anon_hugepage") ||
	    text_starts_with(name, "[anon_shmem:"))
		return map->flags & MAP_SHARED ? MAPPING_SHARED : MAPPING_ANON;
	if (text_equal(name, "[vdso]") || (space->pid < 0 && *name))
		return MAPPING_FILE;
	/* Also //toolong and //enomem, for which the kernel could give no name. */
	return !*name || *name == '[' || text_starts_with(name, "//") ? MAPPING_ANON : MAPPING_FILE;
}

struct error *space_describe(struct space *space, const struct mmap_record *map, pid_t tid,
			     uint64_t time_ns, struct mapping *mapping)
{
	struct modules *modules = &space->all->modules;
	*mapping = (struct mapping){
		.start = map->start,
		.end = map->start + MIN(map->size, UINT64_MAX - map->start),
		.born_ns = time_ns,
		.died_ns = STILL_ALIVE,
		.base = map->start,
		.size = map->size,
		.kind = kind_of(space, map),
		.prot = map->prot,
		.serial = ++space->all->serials,
		.shared = map->flags & MAP_SHARED,
	};
	if (mapping->kind == MAPPING_STACK)
		mapping->base = mapping->end;
	if (mapping->kind == MAPPING_FILE || mapping->kind == MAPPING_SHARED) {
		/* Old kernels give the vdso, like anonymous memory, an address as its offset. */
		if (!text_equal(map->name, "[vdso]"))
			mapping->base -= map->offset;
		return modules_find(modules, map, tid, &mapping->module);
	}
	if (mapping->kind == MAPPING_ANON && *map->name == '[') {
		struct module_path *name;
		TRY(modules_intern(modules, map->name, &name));
		mapping->name = name->text;
	}
	return NULL;
}

static struct error *add(struct space *space, const struct mapping *mapping)
{
	return mapping_set_add(&space->maps, space->all->catalog, mapping);
}

/* What lay at an address just before `new` was mapped. */
static struct mapping *at(struct space *space, uint64_t address, const struct mapping *new)
{
	return mapping_set_find(&space->maps, address, new->born_ns);
}

static bool is_private_memory(const struct mapping *mapping)
{
	return mapping && (mapping->kind == MAPPING_ANON || mapping->kind == MAPPING_BSS);
}

/* Whether known memory fills the range, and some of it had other rights. */
static bool is_mprotect(struct space *space, const struct mapping *new)
{
	bool differs = false;
	for (uint64_t address = new->start; address < new->end;) {
		const struct mapping *old = at(space, address, new);
		if (!is_private_memory(old))
			return false;
		/* More likely than a guard page is a reservation where a closed library was. */
		if (!new->prot && old->kind == MAPPING_BSS && old->image.module != space->program)
			return false;
		differs |= old->prot != new->prot;
		address = old->end;
	}
	return differs;
}

static struct error *change_rights(struct space *space, const struct mapping *new)
{
	const struct mapping *old;
	for (uint64_t address = new->start;
	     address < new->end && (old = at(space, address, new));) {
		struct mapping part = *old;
		part.start = address;
		address = part.end = MIN(old->end, new->end);
		part.prot = new->prot;
		part.original_sought = false;
		part.born_ns = new->born_ns;
		part.placement = (struct placement){ 0 };
		if (old->prot != new->prot)
			TRY(mapping_set_change(&space->maps, space->all->catalog, &part));
	}
	return NULL;
}

static bool could_have_merged(const struct mapping *old, const struct mapping *new)
{
	return is_private_memory(old) && old->prot == new->prot && old->name == new->name &&
	       old->start >= new->start && old->end <= new->end;
}

/*
 * Narrows a merged area to the part that is new, so that its neighbours stay the objects they
 * were. With munmap unreported, an area that is all known must have been mapped again in part:
 * if it is one mapping, or starts with the .bss of what may be a closed library, then that.
 */
static void keep_neighbours(struct space *space, struct mapping *new)
{
	const struct mapping *first = at(space, new->start, new), *old;
	uint64_t start = new->start, end = new->end;
	while (new->start < new->end && could_have_merged(old = at(space, new->start, new), new) &&
	       (old->kind == MAPPING_ANON || old == first))
		new->start = old->end;
	while (new->start < new->end &&
	       could_have_merged(old = at(space, new->end - 1, new), new) &&
	       old->kind == MAPPING_ANON)
		new->end = old->start;
	if (new->start == new->end && first && (first->end == end || first->kind == MAPPING_BSS) &&
	    new->born_ns - first->born_ns > ECHO_NS) {
		new->start = start;
		new->end = first->end;
	}
	new->base = new->start;
	new->size = new->end - new->start;
}

/* The kernel calls the heap's first growth //anon. It lies at a random page above the program. */
static bool is_first_brk(const struct space *space, const struct mapping *new)
{
	/* Only a program that lies at a fixed, low address can ask for a round one near itself. */
	bool is_chosen = space->program_end <= UINT32_MAX && new->start % (1 << 24) == 0;
	return !space->brk_start && space->program_end && !space->unreported && !is_chosen &&
	       new->prot == (PROT_READ | PROT_WRITE) &&
	       new->start - space->program_end < BRK_RANDOM_RANGE;
}

static struct error *map_brk(struct space *space, struct mapping *new)
{
	/* Without address randomisation the heap merges with the program's .bss. */
	TRY(image_claim_bss(space, new));
	const struct mapping *old = at(space, new->start, new);
	if (old && old->kind == MAPPING_BSS)
		new->start = old->end;
	if (new->start >= new->end)
		return NULL;
	old = at(space, new->start, new);
	if (old && old->kind == MAPPING_BRK)
		new->serial = old->serial;
	space->brk_start = new->start;
	new->kind = MAPPING_BRK;
	new->base = new->start;
	new->size = new->end - new->start;
	return add(space, new);
}

/* Every record of an area repeats all of it, so telling its pieces apart would be quadratic. */
static bool has_too_many_pieces(const struct space *space, const struct mapping *new)
{
	size_t first = mapping_set_index(&space->maps, new->start);
	return mapping_set_index(&space->maps, new->end) > first + MOST_NEIGHBOURS;
}

/* Takes the area as one mapping, as the kernel does, but for a .bss that it starts with. */
static struct error *map_whole_area(struct space *space, struct mapping *new)
{
	const struct mapping *old;
	while (could_have_merged(old = at(space, new->start, new), new) && old->kind == MAPPING_BSS)
		new->start = old->end;
	new->base = new->start;
	new->size = new->end - new->start;
	return add(space, new);
}

static struct error *map_anonymous(struct space *space, struct mapping *new,
				   struct heap_renewal *renewal)
{
	if (has_too_many_pieces(space, new))
		return map_whole_area(space, new);
	if (is_mprotect(space, new))
		return change_rights(space, new);
	uint64_t reported = new->size;
	keep_neighbours(space, new);
	*renewal = (struct heap_renewal){ renewal->tid, new->start, new->size, .is_anonymous = true,
					  .is_guess = new->size != reported };
	TRY(image_claim_bss(space, new));
	if (new->start >= new->end)
		return NULL;
	return is_first_brk(space, new) ? map_brk(space, new) : add(space, new);
}

/*
 * perf lists the mappings of a process that was running already by address, and the program lies
 * below its libraries. A live recording asks /proc instead.
 */
static bool is_listed_program(const struct space *space, const struct mapping *code)
{
	const char *path = code->module->path->text;
	if (space->all->inspector->read_maps || space->pid < 0 || code->born_ns || *path != '/' ||
	    code->module->is_memfd || strstr(text_basename(path), ".so"))
		return false;
	VEC_FOREACH(below, &space->maps.current)
		if ((*below)->kind == MAPPING_FILE && ((*below)->prot & PROT_EXEC))
			return false;
	return true;
}

/* The kernel maps the program before its interpreter, unless that is run by name to load it. */
static struct error *note_code(struct space *space, const struct mapping *code)
{
	bool is_program;
	if (space->unreported) {
		is_program = !space->program && is_listed_program(space, code);
	} else if (space->program) {
		is_program = module_is_loader(space->program) &&
			     !text_equal(code->module->path->text, "[vdso]");
	} else {
		is_program = true;
		space->program_end = code->end;
	}
	return is_program ? space_set_program(space, code->module) : NULL;
}

static bool is_same_file(const struct mapping *old, const struct mapping *new)
{
	return old && old->module && old->module->path == new->module->path &&
	       old->base == new->base;
}

/* Where the same part of the file lay already, the record tells of mprotect or of a merge. */
static void find_new_part_of_file(struct space *space, const struct mapping *new,
				  struct heap_renewal *renewal)
{
	uint64_t start = new->start, end = new->end;
	const struct mapping *old;
	while (start < end && is_same_file(old = at(space, start, new), new))
		start = old->end;
	while (start < end && is_same_file(old = at(space, end - 1, new), new))
		end = old->start;
	renewal->start = start;
	renewal->size = start < end ? end - start : 0;
}

struct error *space_map(struct space *space, const struct mmap_record *map, pid_t tid,
			uint64_t time_ns, struct heap_renewal *wanted)
{
	struct heap_renewal unwanted, *renewal = wanted ?: &unwanted;
	*renewal = (struct heap_renewal){ tid };
	struct mapping new;
	TRY(space_describe(space, map, tid, time_ns, &new));
	if (new.kind == MAPPING_ANON)
		return map_anonymous(space, &new, renewal);
	if (new.kind == MAPPING_BRK)
		return map_brk(space, &new);
	if (new.kind == MAPPING_FILE || new.kind == MAPPING_SHARED)
		find_new_part_of_file(space, &new, renewal);
	const struct mapping *old = at(space, new.end - 1, &new);
	if (new.kind == MAPPING_STACK && old && old->kind == MAPPING_STACK)
		new.serial = old->serial;
	if (new.kind == MAPPING_FILE && (new.prot &PROT_EXEC))
		TRY(note_code(space, &new));
	return add(space, &new);
}

struct error *space_remap(struct space *space, uint64_t time_ns, uint64_t old_start,
			  uint64_t old_size, uint64_t new_start, uint64_t new_size)
{
	const struct mapping *old = mapping_set_find(&space->maps, old_start, time_ns);
	struct mapping moved = {
		.start = new_start,
		.end = new_start + new_size,
		.born_ns = time_ns,
		.died_ns = STILL_ALIVE,
		.base = new_start,
		.size = new_size,
		.kind = MAPPING_ANON,
		.prot = old ? old->prot : PROT_READ | PROT_WRITE,
		.serial = ++space->all->serials,
	};
	if (old && old->module) {
		moved.kind = old->kind;
		moved.module = old->module;
		moved.shared = old->shared;
		moved.base = old->base + (new_start - old_start);
	}
	TRY(mapping_set_remove(&space->maps, space->all->catalog, old_start, old_start + old_size,
			       time_ns));
	return add(space, &moved);
}
