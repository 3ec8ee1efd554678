/*
 * A physical address says where the page was at the sample. Without one we ask where it is now,
 * and believe that unless something shows that it has been replaced or moved in between. Where the
 * page is gone, we use the node it was last seen on, or the machine's only one.
 */
#include "collector/pages/page_nodes.h"

#include "base/number.h"
#include "collector/pages/page_cache.h"

enum {
	PAGE_REPLACED = PAGE_ENDED - 1, /* a later fault or mapping put another page there */
	LARGEST_CACHED_PAGE_BYTES = 2 << 20,
};

static const enum node_gap state_gaps[] = {
	[-PAGE_ZERO] = GAP_ZERO_PAGE,	   [-PAGE_ABSENT] = GAP_NOT_RESIDENT,
	[-PAGE_UNMAPPED] = GAP_NOT_MAPPED, [-PAGE_HIDDEN] = GAP_HIDDEN,
	[-PAGE_REFUSED] = GAP_REFUSED,	   [-PAGE_ENDED] = GAP_PROCESS_ENDED,
	[-PAGE_REPLACED] = GAP_REPLACED,
};

/* A query that needs the kernel. */
struct page_question {
	uint64_t page;
	uint32_t space_id;
	uint32_t index; /* in the batch, so also the order in time */
};

struct page_nodes {
	struct topology *topology;
	struct notes *notes;
	bool faults_have_phys_addr;
	bool refusal_noted, hiding_noted;
	unsigned page_shift;
	struct page_asker asker;
	struct page_cache cache;
	/* Scratch for one batch. */
	VEC(struct page_question) questions;
	VEC(void *) pages;
	VEC(int) states;
};

struct error *page_nodes_create(struct topology *topology, const struct page_asker *asker,
				struct notes *notes, struct page_nodes **nodes)
{
	struct page_nodes *made = calloc(1, sizeof(*made));
	TRY_ALLOC(made);
	*made = (struct page_nodes){ .topology = topology, .notes = notes, .asker = *asker };
	page_cache_init(&made->cache);
	if (asker->ask)
		made->page_shift = (unsigned)__builtin_ctzll(asker->page_size);
	*nodes = made;
	return NULL;
}

void page_nodes_free(struct page_nodes *nodes)
{
	if (!nodes)
		return;
	page_cache_clear(&nodes->cache);
	vec_free(&nodes->questions);
	vec_free(&nodes->pages);
	vec_free(&nodes->states);
	free(nodes);
}

/* Returns whether that settles the query. Until then, `node` holds a page_state. */
static bool answer_from_sample(struct page_nodes *nodes, struct page_query *query)
{
	query->gap = GAP_NONE;
	query->node = query->addr ? topology_memory_node(nodes->topology, query->phys_addr) : -1;
	nodes->faults_have_phys_addr |= query->fault && query->phys_addr;
	if (!query->addr || query->node >= 0)
		return true;
	if (!nodes->asker.ask)
		query->gap = query->phys_addr ? GAP_UNKNOWN_MEMORY_BLOCK : GAP_NO_PHYSICAL_ADDRESS;
	else if (query->addr >> 63)
		query->gap = GAP_KERNEL_ADDRESS;
	else if (query->fault && !query->phys_addr && nodes->faults_have_phys_addr)
		query->gap = GAP_ZERO_PAGE;
	else
		query->node = nodes->asker.always_refused ? PAGE_REFUSED : PAGE_REPLACED;
	return query->gap;
}

static int compare_questions(const void *left, const void *right)
{
	const struct page_question *a = left, *b = right;
	if (a->space_id != b->space_id)
		return COMPARE(a->space_id, b->space_id);
	return a->page != b->page ? COMPARE(a->page, b->page) : COMPARE(a->index, b->index);
}

/* Asks once for each distinct page. What is there now is not what a sample before a fault saw. */
static void ask_about_space(struct page_nodes *nodes, struct page_query *queries,
			    const struct page_question *questions, size_t count)
{
	size_t distinct = 0;
	uint32_t latest = 0;
	for (size_t i = 0; i < count; i++) {
		if (!i || questions[i].page != questions[i - 1].page)
			nodes->pages.items[distinct++] =
				(void *)(uintptr_t)(questions[i].page << nodes->page_shift);
		latest = MAX(latest, questions[i].index);
	}
	nodes->asker.ask(nodes->asker.context, queries[latest].pid, queries[latest].tid,
			 nodes->pages.items, nodes->states.items, distinct);
	int state = PAGE_REPLACED;
	for (size_t i = count; i--;) {
		struct page_query *query = &queries[questions[i].index];
		if (i + 1 == count || questions[i].page != questions[i + 1].page)
			state = nodes->states.items[--distinct];
		query->node = state;
		if (query->fault && state != PAGE_REFUSED)
			state = PAGE_REPLACED;
	}
}

static struct error *ask_kernel(struct page_nodes *nodes, struct page_query *queries)
{
	size_t count = nodes->questions.count;
	TRY_ALLOC(vec_reserve(&nodes->pages, count) && vec_reserve(&nodes->states, count));
	vec_sort(&nodes->questions, compare_questions);
	const struct page_question *questions = nodes->questions.items;
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && questions[end].space_id == questions[first].space_id)
			end++;
		ask_about_space(nodes, queries, questions + first, end - first);
	}
	return NULL;
}

static struct error *note_obstacle(struct page_nodes *nodes, int state)
{
	if (state == PAGE_REFUSED && !nodes->refusal_noted) {
		nodes->refusal_noted = true;
		return notes_add(nodes->notes,
				 "some pages have no node because move_pages was refused: %s",
				 nodes->asker.always_refused
					 ? "allow it in the seccomp profile (Docker's default one "
					   "does not), or record as root on the host"
					 : "record as the program's user, or with CAP_SYS_PTRACE");
	}
	if (state == PAGE_HIDDEN && !nodes->hiding_noted) {
		nodes->hiding_noted = true;
		return notes_add(nodes->notes,
				 "some pages have no node because automatic NUMA balancing hides "
				 "them on this kernel: record as root, or set "
				 "kernel.numa_balancing=0");
	}
	return NULL;
}

/* Whether a page was there at the sample, although the kernel cannot tell us its node now. */
static bool page_existed(const struct page_query *query, int state)
{
	if (state == PAGE_ABSENT)
		return query->fault;
	if (state == PAGE_UNMAPPED)
		return query->fault || query->mapping_id;
	return state != PAGE_ZERO && state != PAGE_REFUSED;
}

/* `seen` is the node on which the page was last seen, or -1. */
static struct error *recall(struct page_nodes *nodes, struct page_query *query, int seen)
{
	int state = query->node;
	query->node = state == PAGE_ZERO ? -1 : seen;
	if (query->node < 0 && page_existed(query, state))
		query->node = topology_only_memory_node(nodes->topology);
	if (query->node >= 0)
		return NULL;
	query->gap = state_gaps[-state];
	return note_obstacle(nodes, state);
}

/* One fault places all of a huge page. */
static struct error *remember(struct page_nodes *nodes, struct mapping_key key,
			      const struct page_query *query, int node)
{
	uint64_t bytes = query->fault ? MIN(query->page_size, LARGEST_CACHED_PAGE_BYTES) : 0;
	uint64_t count = MAX(bytes >> nodes->page_shift, 1);
	uint64_t first = align_down(query->addr >> nodes->page_shift, count);
	for (uint64_t page = first; page < first + count; page++)
		TRY(page_cache_put(&nodes->cache, key, page, node));
	return NULL;
}

/* Sets the kernel's answer against what is known of the page's past. */
static struct error *reconcile(struct page_nodes *nodes, struct page_query *query, uint64_t now_ns)
{
	struct mapping_key key = { query->space_id, query->mapping_id };
	bool moving = page_cache_may_be_moving(&nodes->cache, key, query->time_ns);
	int seen = query->fault
			   ? -1
			   : page_cache_get(&nodes->cache, key, query->addr >> nodes->page_shift);
	if (query->node < 0 && !query->gap)
		TRY(recall(nodes, query, moving ? -1 : seen));
	bool moved = seen >= 0 && query->node >= 0 && query->node != seen;
	if (moved && !query->phys_addr) {
		/* The old node stays cached: every sample up to now may be from before the move. */
		page_cache_note_move(&nodes->cache, key, now_ns);
		query->node = -1;
		query->gap = GAP_MIGRATING;
		return NULL;
	}
	if (moved) /* Its neighbours' nodes are in doubt too. */
		page_cache_forget(&nodes->cache, key);
	if (!query->mapping_id || (moving && query->node < 0))
		return NULL;
	return remember(nodes, key, query, query->node);
}

struct error *page_nodes_resolve(struct page_nodes *nodes, struct page_query *queries, size_t count,
				 uint64_t now_ns)
{
	nodes->questions.count = 0;
	for (size_t i = 0; i < count; i++) {
		struct page_query *query = &queries[i];
		if (answer_from_sample(nodes, query) || query->stale)
			continue;
		struct page_question question = { query->addr >> nodes->page_shift, query->space_id,
						  (uint32_t)i };
		TRY_ALLOC(vec_push(&nodes->questions, question));
	}
	if (!nodes->asker.ask)
		return NULL;
	TRY(ask_kernel(nodes, queries));
	for (size_t i = 0; i < count; i++)
		if (queries[i].addr)
			TRY(reconcile(nodes, &queries[i], now_ns));
	return NULL;
}
