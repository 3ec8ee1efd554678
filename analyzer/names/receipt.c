#include "analyzer/names/receipt.h"

#include "analyzer/names/flow/flow.h"
#include "analyzer/names/folded_call.h"
#include "analyzer/names/wrapper.h"
#include "base/text.h"

enum {
	/* Of one unit, in the search for an array: about a tenth of a second's work. */
	MOST_SEARCHED_INSTRUCTIONS = 50000,
};

static struct die *function_of(const struct named_instruction *call)
{
	const struct binary *binary = call->module ? call->module->binary : NULL;
	return binary ? debug_info_function_at(binary->debug, call->address - 1) : NULL;
}

static const struct deduction *deductions_in(const struct named_instruction *call,
					     struct die *function, size_t *count)
{
	const struct binary *binary = call->module->binary;
	return flow_findings_in(binary->debug, binary->elf, function, count);
}

/* NULL if the function cannot be followed. */
static const struct deduction *deduction_of(const struct named_instruction *call)
{
	if (call->fold || !function_of(call))
		return NULL;
	const struct binary *binary = call->module->binary;
	return flow_finding_at(binary->debug, binary->elf, call->address - 1);
}

/* Whether one of the program's wrappers may return another address than the one that it got. */
static bool may_shift(const struct stack_call *call, const struct stack_call *site)
{
	if (wrapper_is_module(call->instruction->module) || wrapper_is_container(call->frame))
		return false;
	/* Inlined in the site, it is seen through, unless its signature is taken at its word. */
	if (call->instruction == site->instruction)
		return wrapper_promised_type(call->frame);
	const struct deduction *made = deduction_of(call->instruction);
	return !made || !made->returned;
}

/* The library's std::string has no debug information, but its symbols name its characters. */
static struct type *character_of(const struct stack_call *call, const struct stack_call *site)
{
	const char *name = wrapper_string_character(call->frame);
	/* After link-time optimisation, the types are in the unit of the declaration. */
	const struct die *declaration = name ? die_with(site->frame->die, DW_AT_name) : NULL;
	if (declaration)
		DIE_FOREACH(child, &declaration->unit->root)
			if (child->tag == DW_TAG_base_type && text_equal(die_name(child), name))
				return type_of(child);
	return NULL;
}

/* Asks the wrappers, from the allocator outwards. False if the site does not get the block. */
static bool ask_wrappers(const struct allocation_stack *stack, const struct stack_call *site,
			 struct receipt *receipt)
{
	/* What folded code promises, or what it calls, may be another function's type. */
	const struct stack_call *first = site;
	while (first > stack->calls && !first[-1].instruction->fold)
		first--;
	/* Rust's allocators hand a block on inside a Result, or through a field. */
	bool is_rust = die_language(site->frame->die) == DW_LANG_Rust;
	bool reaches_site = true;
	for (const struct stack_call *call = stack->calls; call < site; call++) {
		receipt->may_shift |= may_shift(call, site);
		if (call >= first) {
			receipt->type =
				wrapper_promised_type(call->frame) ?: character_of(call, site);
			receipt->counted = receipt->type;
			receipt->shared = receipt->is_flat_table =
				wrapper_is_flat_table(call->frame);
			if (receipt->type || receipt->shared ||
			    (!is_rust && wrapper_keeps_block(call->frame)))
				return false;
		}
		if (wrapper_is_container(call->frame))
			reaches_site &= call->instruction == site->instruction;
	}
	return reaches_site;
}

static bool is_product(struct size_argument amount, int64_t size)
{
	return amount.factor ? amount.factor == size && !amount.constant : amount.constant == size;
}

/* A wrapper is taken to have the parameters of the allocator that it calls. */
static void read_size(const struct deduction *call, const char *allocator, struct receipt *receipt)
{
	int64_t size = receipt->type->size;
	bool is_calloc = text_equal(allocator, "calloc");
	bool is_second =
		!is_calloc && !text_equal(allocator, "malloc") && !text_equal(allocator, "new");
	/* A header and its payload, rounded up to the alignment, look like a number of headers. */
	bool is_alignment = (receipt->shared || receipt->type->is_open) && is_second &&
			    call->amounts[0].constant == size;
	for (size_t i = is_second; i <= (size_t)(is_second || is_calloc); i++) {
		struct size_argument amount = call->amounts[i];
		/* Any size is a number of bytes. */
		receipt->counted |= size > 1 && !is_alignment && is_product(amount, size);
		receipt->shared |= type_is_record(receipt->type) && !receipt->type->is_open &&
				   amount.constant >= size && amount.factor % size;
	}
}

/* False if the function only hands the block on as a void *, so that its caller must be asked. */
static bool ask_code(const struct named_instruction *call, const char *allocator,
		     struct receipt *receipt)
{
	const struct deduction *made = deduction_of(call);
	struct die *function = function_of(call);
	if (!made)
		return true;
	receipt->call = call;
	receipt->type = type_element(made->result);
	if (!receipt->type)
		return !made->returned || !wrapper_returns_untyped(function);
	size_t count;
	const struct deduction *all = deductions_in(call, function, &count);
	for (size_t i = 0; i < count; i++)
		receipt->shared |= all[i].recast && type_alike(all[i].recast, receipt->type);
	if (receipt->type->size)
		read_size(made, allocator, receipt);
	return true;
}

static void ask_callers(const struct allocation_stack *stack, const struct stack_call *site,
			const char *allocator, struct receipt *receipt)
{
	for (const struct stack_call *call = site; call < stack->calls + stack->count; call++)
		if ((call == site || call->instruction != call[-1].instruction) &&
		    ask_code(call->instruction, allocator, receipt))
			return;
}

/* The type is the caller's word. How the size is made is the same in all folded functions. */
static void ask_folded(const struct stack_call *site, const char *allocator,
		       struct receipt *receipt)
{
	const struct named_instruction *call = site->instruction;
	receipt->type = type_element(folded_call_receiver(call, site[1].instruction));
	if (!receipt->type || receipt->type->size <= 1)
		return;
	const struct binary *binary = call->module->binary;
	read_size(flow_finding_at(binary->debug, binary->elf, call->address - 1), allocator,
		  receipt);
}

struct receipt receipt_of(const struct allocation_stack *stack, const struct stack_call *site,
			  const char *allocator)
{
	struct receipt receipt = { .call = site->instruction,
				   .is_rounded = text_equal(allocator, "memalign") ||
						 text_equal(allocator, "mmap") };
	for (const struct stack_call *call = stack->calls; call < site; call++)
		receipt.is_text |= wrapper_string_character(call->frame) != NULL;
	if (!site->instruction->fold) {
		if (ask_wrappers(stack, site, &receipt))
			ask_callers(stack, site, allocator, &receipt);
	} else if (site + 1 < stack->calls + stack->count) {
		ask_folded(site, allocator, &receipt);
	}
	receipt.type = type_element(receipt.type);
	if (receipt.type && !receipt.type->size)
		receipt.type = NULL;
	return receipt;
}

void receipt_assume(struct receipt *receipt, struct type *type, const char *allocator)
{
	const struct deduction *made = deduction_of(receipt->call);
	type = type_element(type);
	if (receipt->type || receipt->is_flat_table || !made || !type || type->size <= 1)
		return;
	receipt->type = type;
	read_size(made, allocator, receipt);
}

void receipt_merge(struct receipt *receipt, const struct receipt *other)
{
	receipt->counted &= other->counted;
	receipt->is_text &= other->is_text;
	receipt->is_rounded &= other->is_rounded;
	receipt->may_shift |= other->may_shift;
	receipt->shared |= other->shared;
	receipt->is_flat_table |= other->is_flat_table;
}

static bool is_indexed_in(const struct receipt *receipt, struct die *function, size_t *searched)
{
	size_t count;
	const struct deduction *all = deductions_in(receipt->call, function, &count);
	*searched += count + 1;
	for (size_t i = 0; i < count; i++)
		if (flow_steps_along(&all[i], receipt->type) && all[i].skipped_bytes <= 0 &&
		    type_alike(all[i].type, receipt->type))
			return true;
	return false;
}

bool receipt_is_indexed(const struct receipt *receipt)
{
	struct die *own = function_of(receipt->call), *function = own;
	size_t searched = 0;
	for (size_t i = 0; function && searched < MOST_SEARCHED_INSTRUCTIONS; i++) {
		if (is_indexed_in(receipt, function, &searched))
			return true;
		function = debug_info_nth_function(own->unit, i);
	}
	return false;
}
