#include "base/arch/control_flow.h"

#include <assert.h>

#include "base/arch/function_file.h"
#include "base/arch/jump_tables.h"
#include "base/number.h"
#include "base/sorted.h"

struct block_edge {
	struct x86_block *from, *to;
};

struct edge_builder {
	struct x86_control_flow *flow;
	const struct x86_function *function;
	VEC(struct block_edge) edges;
	struct block_note {
		struct x86_block *table;	/* the one that it is the first to jump through */
		const struct x86_block *latest; /* its latest successor, to notice repeats */
	} * notes;				/* by block */
};

static int compare_blocks(const void *left, const void *right)
{
	const struct x86_block *a = left, *b = right;
	return COMPARE(a->address, b->address);
}

/* Symbols and debug information can give ranges that overlap. The earlier piece stands. */
static bool overlaps_earlier(const struct x86_function *function, const struct x86_piece *piece)
{
	for (const struct x86_piece *other = function->pieces.items; other < piece; other++)
		if (other->address < piece->address + piece->size &&
		    piece->address < other->address + other->size)
			return true;
	return false;
}

static struct error *split_piece(struct x86_control_flow *flow, const struct x86_function *function,
				 const struct x86_piece *piece)
{
	const struct x86_jump *jumps = function->jumps.items;
	size_t jump = SORTED_COUNT(i, function->jumps.count, jumps[i].target < piece->address);
	struct x86_block *open = NULL; /* the block that the next instruction may continue */
	for (size_t at = 0; at < piece->size; at += MAX(piece->marks[at].length, 1)) {
		struct x86_mark mark = piece->marks[at];
		uint64_t address = piece->address + at;
		if (!mark.length) {
			open = NULL;
			continue;
		}
		while (jump < function->jumps.count && jumps[jump].target < address)
			jump++;
		bool is_target = (address && jump < function->jumps.count &&
				  jumps[jump].target == address) ||
				 address == function->entry;
		if (!open || is_target || (open->is_padding && !mark.is_nop)) {
			TRY_ALLOC(vec_push(&flow->blocks, (struct x86_block){ address }));
			open = &flow->blocks.items[flow->blocks.count - 1];
		}
		open->last = address;
		open->end = address + mark.length;
		if (open->address == address && mark.is_nop && at + mark.length < piece->size)
			open->is_padding =
				!is_target && !x86_function_step_back(function, open->end);
		if (!x86_flow_runs_on(mark.flow) || mark.flow == X86_FLOW_BRANCH)
			open = NULL;
	}
	return NULL;
}

static struct error *add_edge(struct edge_builder *builder, struct x86_block *from,
			      struct x86_block *to)
{
	struct block_note *note = &builder->notes[x86_block_index(builder->flow, from)];
	if (TAKE_OR(note->latest, to) == to)
		return NULL;
	TRY_ALLOC(vec_push(&builder->edges, (struct block_edge){ from, to }));
	from->successors.count++;
	to->predecessors.count++;
	return NULL;
}

/* NULL for a jump in a piece that was left out. */
static struct x86_block *block_ending_in(const struct x86_control_flow *flow, uint64_t jump)
{
	struct x86_block *block = x86_block_at(flow, jump);
	return block && block->last == jump && !block->is_padding ? block : NULL;
}

static struct error *link_tables(struct edge_builder *builder, const table_use_list *uses)
{
	struct x86_control_flow *flow = builder->flow;
	VEC_FOREACH(use, uses) {
		const struct x86_table_use *first = &uses->items[use->first];
		struct x86_block *from = block_ending_in(flow, use->jump);
		struct x86_block *owner = block_ending_in(flow, first->jump);
		if (!first->cases || !from || !owner)
			continue;
		struct block_note *note = &builder->notes[x86_block_index(flow, owner)];
		if (!note->table) {
			assert(flow->blocks.count < flow->blocks.capacity); /* so no block moves */
			note->table = &flow->blocks.items[flow->blocks.count++];
			*note->table = (struct x86_block){ 0 };
		}
		TRY(add_edge(builder, from, note->table));
	}
	return NULL;
}

static struct error *link_into(struct edge_builder *builder, struct x86_block *block)
{
	const struct x86_control_flow *flow = builder->flow;
	if (block != flow->blocks.items && block[-1].end == block->address &&
	    !block[-1].is_padding && x86_function_step_back(builder->function, block->address))
		TRY(add_edge(builder, block - 1, block));
	size_t count;
	const struct x86_jump *jumps =
		x86_function_jumps_to(builder->function, block->address, &count);
	for (size_t i = 0; i < count && block->address; i++) {
		struct x86_block *from = block_ending_in(flow, jumps[i].source);
		if (from)
			TRY(add_edge(builder,
				     builder->notes[x86_block_index(flow, from)].table ?: from,
				     block));
	}
	return NULL;
}

/* Gives each list, whose length has been counted, its part of one array, and fills it. */
static struct error *fill_lists(struct edge_builder *builder)
{
	struct x86_control_flow *flow = builder->flow;
	flow->edge_count = builder->edges.count;
	TRY_ALLOC(flow->edges = calloc(2 * flow->edge_count + 1, sizeof(struct x86_block *)));
	struct x86_block **room = flow->edges;
	VEC_FOREACH(block, &flow->blocks) {
		block->predecessors.items = room;
		room += TAKE_OR(block->predecessors.count, 0);
		block->successors.items = room;
		room += TAKE_OR(block->successors.count, 0);
	}
	assert(room == flow->edges + 2 * flow->edge_count);
	VEC_FOREACH(edge, &builder->edges) {
		assert(!edge->from->is_padding && !edge->to->is_padding);
		edge->from->successors.items[edge->from->successors.count++] = edge->to;
		edge->to->predecessors.items[edge->to->predecessors.count++] = edge->from;
	}
	return NULL;
}

static void edge_builder_clear(struct edge_builder *builder)
{
	vec_free(&builder->edges);
	free(builder->notes);
}

static struct error *link_blocks(struct x86_control_flow *flow, const struct x86_function *function,
				 const table_use_list *uses)
{
	CLEANUP(edge_builder_clear) struct edge_builder builder = { flow, function };
	size_t most = flow->code_blocks + uses->count;
	TRY_ALLOC(vec_reserve(&flow->blocks, most));
	TRY_ALLOC(builder.notes = calloc(most + 1, sizeof(*builder.notes)));
	TRY(link_tables(&builder, uses));
	for (size_t i = 0; i < flow->code_blocks; i++)
		if (!flow->blocks.items[i].is_padding)
			TRY(link_into(&builder, &flow->blocks.items[i]));
	return fill_lists(&builder);
}

struct error *x86_control_flow_build(struct x86_control_flow *flow, struct x86_function *function,
				     struct elf_file *elf)
{
	assert(function->is_indexed && !flow->blocks.count);
	AUTO_VEC table_use_list uses = { 0 };
	if (elf) {
		x86_function_mark_dead_ends(function, elf);
		TRY(x86_jump_tables_read(function, elf, &uses));
	}
	VEC_FOREACH(piece, &function->pieces)
		if (!overlaps_earlier(function, piece))
			TRY(split_piece(flow, function, piece));
	if (function->pieces.count > 1)
		vec_sort(&flow->blocks, compare_blocks);
	flow->code_blocks = flow->blocks.count;
	TRY(link_blocks(flow, function, &uses));

	struct x86_block *entry = function->entry ? x86_block_at(flow, function->entry) : NULL;
	flow->entry = entry && entry->address == function->entry ? entry : NULL;
	return NULL;
}

void x86_control_flow_clear(struct x86_control_flow *flow)
{
	vec_free(&flow->blocks);
	free(flow->edges);
	*flow = (struct x86_control_flow){ 0 };
}

struct x86_block *x86_block_at(const struct x86_control_flow *flow, uint64_t address)
{
	struct x86_block *blocks = flow->blocks.items;
	size_t before = SORTED_COUNT(i, flow->code_blocks, blocks[i].address <= address);
	return before && address < blocks[before - 1].end ? &blocks[before - 1] : NULL;
}
