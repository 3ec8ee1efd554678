#include "collector/heap/allocation_sites.h"

#include "base/number.h"
#include "base/text.h"
#include "collector/heap/rows.sql.h"

enum {
	/* Recursive programs have stacks without number. Past these counts, new ones are cut. */
	WHOLE_STACKS = 1 << 16,
	MEDIUM_STACKS = 1 << 17,
	MEDIUM_DEPTH = 12,
	SHORT_DEPTH = 4,

	LOCATED_SLOTS = 1 << 15,
	NAME_LIMIT = 1 << 16,
	SHARED_LIMIT = 1 << 14,

	/* Which sites are stored though no sample hit them. */
	LARGEST_COUNT = 512,
	LARGE_PEAK_BYTES = 16 << 10,
	LARGE_TOTAL_BYTES = 1 << 20,

	LABEL_SEPARATOR = '\n', /* between a range's name and its type, which are printable */
};

struct code_entry {
	struct {
		uint64_t module_id, offset; /* outside any module, the address */
	} key;
	uint32_t number;
};

struct stack_key {
	uint32_t allocator, depth;
	uint32_t shared_number;	     /* sets each shared mapping apart */
	uint32_t codes[STACK_DEPTH]; /* by their numbers, from 1; innermost first */
};

struct stack_entry {
	struct stack_key key;
	struct allocation_site site;
};

struct name_entry {
	const char *label;
	struct allocation_site site;
};

struct explanation {
	uint64_t stack;
	struct allocation_site *site;
};

struct located {
	uint64_t epoch, ip;
	uint32_t number;
};

struct allocation_sites {
	struct catalog *catalog;
	const struct heap_hooks *hooks;
	struct map code_numbers, stacks, names;
	VEC(struct heap_code) codes;
	VEC(struct allocation_site *) stored;
	uint32_t shared_count;
	struct sites_losses losses;
	struct located located[LOCATED_SLOTS]; /* saves asking the address spaces again */
	/* The tracker remembers one stack in each slot. The second covers races between threads. */
	struct explanation explained[STACK_SLOTS][2];
};

static const char *const allocator_names[ALLOCATOR_LIMIT] = {
	[ALLOCATOR_MALLOC] = "malloc",	 [ALLOCATOR_CALLOC] = "calloc",
	[ALLOCATOR_REALLOC] = "realloc", [ALLOCATOR_ALIGNED] = "memalign",
	[ALLOCATOR_NEW] = "new",	 [ALLOCATOR_MMAP] = "mmap",
	[ALLOCATOR_RESERVE] = "mmap",	 [ALLOCATOR_MREMAP] = "mremap",
	[ALLOCATOR_ARENA] = "mmap",
};

struct allocation_sites *sites_create(struct catalog *catalog, const struct heap_hooks *hooks)
{
	struct allocation_sites *sites = calloc(1, sizeof(*sites));
	if (!sites)
		return NULL;
	sites->catalog = catalog;
	sites->hooks = hooks;
	sites->code_numbers = MAP_OF(struct code_entry, key);
	sites->stacks = MAP_OF(struct stack_entry, key);
	sites->names = MAP_OF_STRINGS(struct name_entry);
	return sites;
}

void sites_free(struct allocation_sites *sites)
{
	if (!sites)
		return;
	map_clear(&sites->code_numbers);
	map_clear(&sites->stacks);
	map_clear(&sites->names);
	vec_free(&sites->codes);
	vec_free(&sites->stored);
	free(sites);
}

static struct error *intern_code(struct allocation_sites *sites, pid_t pid, uint64_t time_ns,
				 uint64_t ip, uint32_t *number)
{
	struct heap_code code = { .ip = ip };
	TRY(sites->hooks->locate_code(sites->hooks->context, pid, time_ns, &code));
	struct code_entry wanted = { { code.module_id, code.offset ?: ip } };
	TRY_ALLOC(vec_reserve(&sites->codes, sites->codes.count + 1));
	bool added;
	struct code_entry *entry = map_insert(&sites->code_numbers, &wanted.key, &added);
	TRY_ALLOC(entry);
	if (added) {
		sites->codes.items[sites->codes.count++] = code;
		entry->number = (uint32_t)sites->codes.count;
	}
	*number = entry->number;
	return NULL;
}

static struct error *insert_stack(struct allocation_sites *sites, const struct stack_key *key,
				  struct allocation_site **site)
{
	struct stack_entry *entry = map_insert(&sites->stacks, key, NULL);
	TRY_ALLOC(entry);
	entry->site.stack = &entry->key;
	*site = &entry->site;
	return NULL;
}

static struct error *intern_stack(struct allocation_sites *sites, struct stack_key *key,
				  struct allocation_site **site)
{
	size_t count = map_count(&sites->stacks);
	if (count >= WHOLE_STACKS && !map_find(&sites->stacks, key)) {
		uint32_t depth = count < MEDIUM_STACKS ? MEDIUM_DEPTH : SHORT_DEPTH;
		while (key->depth > depth)
			key->codes[--key->depth] = 0;
		sites->losses.stacks_cut |= depth == SHORT_DEPTH;
	}
	return insert_stack(sites, key, site);
}

/* A function that is on the stack twice, by recursion, keeps only its inner frame. */
static void push_unless_present(struct stack_key *key, uint32_t code)
{
	bool present = false;
	for (uint32_t i = 0; i < STACK_DEPTH; i++)
		present |= key->codes[i] == code;
	if (!present)
		key->codes[key->depth++] = code;
}

static struct error *read_stack(struct allocation_sites *sites, const struct heap_event *event,
				uint64_t time_ns, struct allocation_site **site)
{
	struct stack_key key = { .allocator = (uint32_t)event->variant };
	for (size_t i = 0; i < event->word_count; i++) {
		uint64_t ip = event->words[i];
		struct located *located =
			&sites->located[(ip ^ ip >> 15 ^ event->epoch) % LOCATED_SLOTS];
		if (located->ip != ip || located->epoch != event->epoch || !located->number) {
			*located = (struct located){ event->epoch, ip };
			TRY(intern_code(sites, event->owner->pid, time_ns, ip, &located->number));
		}
		push_unless_present(&key, located->number);
	}
	return intern_stack(sites, &key, site);
}

struct error *sites_explain(struct allocation_sites *sites, const struct heap_event *event,
			    uint64_t time_ns)
{
	struct explanation *pair = sites->explained[stack_slot(event->stack)];
	if (pair[0].stack == event->stack)
		return NULL;
	struct explanation latest = pair[1];
	if (latest.stack != event->stack) {
		latest.stack = event->stack;
		TRY(read_stack(sites, event, time_ns, &latest.site));
	}
	pair[1] = pair[0];
	pair[0] = latest;
	return NULL;
}

struct allocation_site *sites_find(struct allocation_sites *sites, uint64_t stack)
{
	const struct explanation *pair = sites->explained[stack_slot(stack)];
	return pair[0].stack == stack ? pair[0].site : pair[1].stack == stack ? pair[1].site : NULL;
}

struct error *sites_name(struct allocation_sites *sites, const struct heap_event *event,
			 struct allocation_site **site)
{
	char name[sizeof(event->words) + 2] = "", label[sizeof(name)];
	memcpy(name, event->words, event->word_count * sizeof(*event->words));
	char *type = name + strlen(name) + 1;
	*site = NULL;
	if (!*name)
		return NULL;
	/* Either may get shorter. */
	text_make_printable(name);
	text_make_printable(type);
	char *separator = stpcpy(label, name);
	*separator = LABEL_SEPARATOR;
	memcpy(separator + 1, type, strlen(type) + 1);
	if (map_count(&sites->names) >= NAME_LIMIT && !map_find(&sites->names, label)) {
		sites->losses.names_ignored = true;
		return NULL;
	}
	struct name_entry *entry = map_insert(&sites->names, label, NULL);
	TRY_ALLOC(entry);
	entry->site.label = entry->label;
	*site = &entry->site;
	return NULL;
}

struct error *sites_share(struct allocation_sites *sites, uint64_t start,
			  struct allocation_site **site)
{
	if (!*site || sites->shared_count == SHARED_LIMIT) {
		*site = NULL;
		return NULL;
	}
	struct stack_key key = *(*site)->stack;
	key.shared_number = ++sites->shared_count;
	TRY(insert_stack(sites, &key, site));
	(*site)->shared_base = start;
	return NULL;
}

enum allocator site_allocator(const struct allocation_site *site)
{
	return site && site->stack ? site->stack->allocator : ALLOCATOR_LIMIT;
}

bool site_is_arena(const struct allocation_site *site)
{
	return site_allocator(site) == ALLOCATOR_ARENA;
}

bool site_is_private_mapping(const struct allocation_site *site)
{
	return site->stack && site->stack->allocator >= ALLOCATOR_MMAP && !site_is_arena(site) &&
	       !site->shared_base;
}

static struct error *write_totals(struct allocation_sites *sites, struct allocation_site *site)
{
	site->blocks_written = site->blocks;
	return writer_put(catalog_writer(sites->catalog), sql_put_site, DB_INT(site->origin_id),
			  DB_ID(site->frame_id),
			  DB_TEXT(site->stack ? allocator_names[site->stack->allocator] : NULL),
			  DB_INT(site->blocks), DB_INT(site->bytes), DB_INT(site->peak_bytes),
			  DB_INT_IF(site->blocks, site->min_size),
			  DB_INT_IF(site->blocks, site->max_size), DB_ID(site->size_gcd));
}

static struct error *store_stack(struct allocation_sites *sites, struct allocation_site *site)
{
	const struct heap_hooks *hooks = sites->hooks;
	site->frame_id = 0;
	for (uint32_t i = site->stack->depth; i--;)
		TRY(hooks->store_frame(hooks->context,
				       &sites->codes.items[site->stack->codes[i] - 1],
				       site->frame_id, &site->frame_id));
	struct origin origin = { .kind = "block", .shared = site->stack->shared_number != 0 };
	return catalog_add_origin(sites->catalog, &origin, &site->origin_id);
}

static struct error *store_name(struct allocation_sites *sites, struct allocation_site *site)
{
	const char *type = strchr(site->label, LABEL_SEPARATOR) + 1;
	AUTO_FREE char *name = strndup(site->label, (size_t)(type - 1 - site->label));
	TRY_ALLOC(name);
	struct origin origin = { .kind = "range", .name = name, .type_name = *type ? type : NULL };
	return catalog_add_origin(sites->catalog, &origin, &site->origin_id);
}

struct error *sites_store(struct allocation_sites *sites, struct allocation_site *site)
{
	if (site->origin_id)
		return NULL;
	TRY(site->stack ? store_stack(sites, site) : store_name(sites, site));
	TRY_ALLOC(vec_push(&sites->stored, site));
	return write_totals(sites, site);
}

static int by_falling_peak(const void *left, const void *right)
{
	const struct allocation_site *a = *(struct allocation_site *const *)left,
				     *b = *(struct allocation_site *const *)right;
	return COMPARE(b->peak_bytes, a->peak_bytes);
}

static bool is_large(const struct allocation_site *site)
{
	/* Reserved address space is not memory, and an arena's blocks are counted already. */
	enum allocator allocator = site_allocator(site);
	if (site->origin_id || allocator == ALLOCATOR_RESERVE || allocator == ALLOCATOR_ARENA)
		return false;
	return site->peak_bytes >= LARGE_PEAK_BYTES || site->bytes >= LARGE_TOTAL_BYTES;
}

struct error *sites_store_largest(struct allocation_sites *sites)
{
	AUTO_VEC VEC(struct allocation_site *) large = { 0 };
	MAP_FOREACH(struct stack_entry, entry, &sites->stacks)
		TRY_ALLOC(!is_large(&entry->site) || vec_push(&large, &entry->site));
	MAP_FOREACH(struct name_entry, entry, &sites->names)
		TRY_ALLOC(!is_large(&entry->site) || vec_push(&large, &entry->site));
	vec_sort(&large, by_falling_peak);
	for (size_t i = 0; i < MIN(large.count, LARGEST_COUNT); i++)
		TRY(sites_store(sites, large.items[i]));
	return NULL;
}

struct error *sites_write_totals(struct allocation_sites *sites)
{
	VEC_FOREACH(site, &sites->stored)
		if ((*site)->blocks != (*site)->blocks_written)
			TRY(write_totals(sites, *site));
	return NULL;
}

struct sites_losses sites_losses(const struct allocation_sites *sites)
{
	return sites->losses;
}
