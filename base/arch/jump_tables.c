#include "base/arch/jump_tables.h"

#include "base/number.h"

enum {
	/* A switch inside a case may find its table only once that case is known to be reached. */
	MOST_ROUNDS = 4,
	/* Tables are compared with each other, so their number is bounded. */
	MOST_TABLES = 1024,
	/* In instructions visited and entries read. Each byte of the function adds one. */
	LEAST_BUDGET = 1 << 14,
};

struct table_reader {
	struct x86_function *function;
	struct elf_file *elf;
	table_use_list *uses;
	VEC(size_t) tables;	    /* their first uses */
	VEC(uint64_t) unresolved;   /* indirect jumps */
	VEC(struct x86_jump) cases; /* found in this round */
	size_t budget;
};

static void table_reader_clear(struct table_reader *reader)
{
	vec_free(&reader->tables);
	vec_free(&reader->unresolved);
	vec_free(&reader->cases);
}

static size_t entry_bytes(const struct x86_table *table)
{
	return table->is_relative ? sizeof(int32_t) : sizeof(uint64_t);
}

static struct error *add_use(struct table_reader *reader, uint64_t jump, struct x86_table table)
{
	struct x86_table_use use = { jump, table, reader->uses->count };
	VEC_FOREACH(first, &reader->tables) {
		const struct x86_table *known = &reader->uses->items[*first].table;
		if (known->address == table.address && known->is_relative == table.is_relative)
			use.first = *first;
	}
	if (use.first == reader->uses->count) {
		if (reader->tables.count == MOST_TABLES)
			return NULL;
		TRY_ALLOC(vec_push(&reader->tables, use.first));
	}
	TRY_ALLOC(vec_push(reader->uses, use));
	struct x86_table *shared = &reader->uses->items[use.first].table;
	shared->count = MAX(shared->count, table.count);
	return NULL;
}

static struct error *find_tables(struct table_reader *reader)
{
	size_t left = 0;
	VEC_FOREACH(jump, &reader->unresolved) {
		struct x86_table table;
		TRY(x86_dispatch_find_table(reader->function, *jump, &reader->budget, &table));
		if (table.address)
			TRY(add_use(reader, *jump, table));
		else
			reader->unresolved.items[left++] = *jump;
	}
	reader->unresolved.count = left;
	return NULL;
}

/* A table ends where its guard says, and at the latest where the next one starts. */
static uint64_t most_entries(const struct table_reader *reader, const struct x86_table *table)
{
	uint64_t most = table->count ?: UINT32_MAX;
	VEC_FOREACH(first, &reader->tables) {
		uint64_t other = reader->uses->items[*first].table.address;
		if (other > table->address)
			most = MIN(most, (other - table->address) / entry_bytes(table));
	}
	return most;
}

static bool read_entry(struct elf_file *elf, const struct x86_table *table, uint64_t index,
		       uint64_t *target)
{
	uint64_t address = table->address + index * entry_bytes(table);
	if (!table->is_relative)
		return elf_file_read_word(elf, address, target);
	int32_t distance = 0;
	size_t got = elf_file_read(elf, address, &distance, sizeof(distance));
	*target = table->address + (uint64_t)(int64_t)distance;
	return got == sizeof(distance);
}

/* Whether a block starts there even without the table. */
static bool starts_block(const struct x86_function *function, uint64_t address)
{
	size_t jumps;
	x86_function_jumps_to(function, address, &jumps);
	return jumps || !x86_function_step_back(function, address);
}

/*
 * Without a guard, a table is read up to the first entry that is no instruction of the function.
 * What follows a table of distances can point at one by chance, so such a table is taken to end
 * with its last entry that starts a block. A missed case does less harm than an invented one.
 */
static struct error *read_cases(struct table_reader *reader, struct x86_table_use *use)
{
	const struct x86_function *function = reader->function;
	const struct x86_table *table = &use->table;
	size_t before = reader->cases.count, trusted = before;
	uint64_t most = most_entries(reader, table), target;
	for (uint64_t i = 0; i < most && reader->budget; i++) {
		reader->budget--;
		if (!read_entry(reader->elf, table, i, &target))
			break;
		if (!target || target == function->entry || !x86_function_mark(function, target)) {
			if (!table->count)
				break;
			continue;
		}
		TRY_ALLOC(vec_push(&reader->cases, (struct x86_jump){ target, use->jump }));
		if (table->count || !table->is_relative || starts_block(function, target))
			trusted = reader->cases.count;
	}
	reader->cases.count = trusted;
	use->cases = trusted - before;
	return NULL;
}

struct error *x86_jump_tables_read(struct x86_function *function, struct elf_file *elf,
				   table_use_list *uses)
{
	CLEANUP(table_reader_clear)
	struct table_reader reader = { function, elf, uses, .budget = LEAST_BUDGET };
	VEC_FOREACH(piece, &function->pieces)
		reader.budget += piece->size;
	size_t count;
	const struct x86_jump *indirect = x86_function_jumps_to(function, 0, &count);
	for (size_t i = 0; i < count; i++)
		TRY_ALLOC(vec_push(&reader.unresolved, indirect[i].source));

	for (int round = 0; round < MOST_ROUNDS; round++) {
		size_t known = reader.tables.count;
		TRY(find_tables(&reader));
		for (size_t i = known; i < reader.tables.count; i++)
			TRY(read_cases(&reader, &uses->items[reader.tables.items[i]]));
		if (!reader.cases.count)
			break;
		VEC_FOREACH(found, &reader.cases)
			TRY_ALLOC(vec_push(&function->jumps, *found));
		reader.cases.count = 0;
		x86_function_index(function);
	}
	return NULL;
}
