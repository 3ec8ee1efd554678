#include "analyzer/names/listing.h"

#include "analyzer/names/debug_worth.h"
#include "analyzer/names/dwarf/lines.h"
#include "analyzer/names/dwarf/lists.h"
#include "analyzer/names/named_instruction.h"
#include "base/arch/disassembly.h"
#include "base/arch/instruction.h"
#include "base/elf/demangle.h"
#include "base/number.h"
#include "base/text.h"

enum {
	MOST_INSTRUCTIONS = 200000, /* which only a damaged binary's function exceeds */
};

/* One copy of a function: its entry in DWARF, or else its start. */
struct listed_copy {
	struct listed_copy_key {
		const struct named_module *module;
		const struct die *die;
		uint64_t start;
	} key;
};

struct copy_walk {
	struct listing *listing;
	struct listed_stretch stretch;
	uint64_t bias; /* from an offset to an address */
};

struct error *listing_start(struct listing *listing, struct db *db, const char *symfs)
{
	*listing = (struct listing){ .options.symfs = symfs,
				     .listed = MAP_OF(struct listed_copy, key) };
	naming_start(&listing->naming, db, &listing->options);
	TRY(debug_worth_recall(&listing->naming));
	return modules_load(&listing->naming);
}

/* The innermost frame of the walk's function, or an empty one. */
static struct source_frame frame_at(const struct copy_walk *walk, uint64_t address)
{
	struct named_instruction instruction = { .module = walk->stretch.module };
	instruction_name_code(&walk->listing->naming, &instruction, address);
	for (size_t i = 0; i < instruction.frame_count; i++)
		if (text_equal(instruction.frames[i].function, walk->stretch.function))
			return instruction.frames[i];
	return (struct source_frame){ 0 };
}

/* With the name of the function or the variable that it refers to. */
static const char *spell(struct arena *arena, struct binary *binary, const struct x86_text *code,
			 uint64_t address)
{
	const struct elf_symbol *symbol = NULL;
	if (code->target)
		symbol = binary_symbol_at(binary, ELF_FUNCTION, code->target)
				 ?: binary_symbol_at(binary, ELF_VARIABLE, code->target);
	const char *name = symbol && symbol != binary_symbol_at(binary, ELF_FUNCTION, address)
				   ? demangle(arena, symbol->name)
				   : NULL;
	return name ? arena_format(arena, "%s <%s>", code->text, name)
		    : arena_text(arena, code->length ? code->text : "(bad)");
}

static void extend(struct listed_stretch *stretch, const struct source_frame *frame)
{
	if (frame->line > stretch->last && text_equal(frame->file, stretch->file))
		stretch->last = frame->line;
}

static struct error *add_range(struct copy_walk *walk, uint64_t address, uint64_t end)
{
	struct listing *listing = walk->listing;
	struct binary *binary = walk->stretch.module->binary;
	while (address < end && listing->instructions.count < MOST_INSTRUCTIONS) {
		uint8_t bytes[X86_LONGEST_BYTES];
		size_t size = elf_file_read(binary->elf, address, bytes, sizeof(bytes));
		if (!size || !elf_file_is_x86_64(binary->elf))
			break;
		struct x86_text code = x86_disassemble(bytes, size, address);
		struct source_frame frame = frame_at(walk, address);
		struct listed_instruction listed = {
			.module_id = walk->stretch.module->id,
			.offset = address - walk->bias,
			.address = address,
			.length = code.length ?: 1,
			.text = spell(&listing->naming.arena, binary, &code, address),
			.file = frame.file,
			.line = frame.line,
		};
		TRY_ALLOC(vec_push(&listing->instructions, listed));
		extend(&walk->stretch, &frame);
		address += listed.length;
	}
	return NULL;
}

static struct error *add_copy(struct copy_walk *walk, uint64_t address)
{
	struct listed_stretch *stretch = &walk->stretch;
	struct source_frame frame = frame_at(walk, address);
	struct listed_copy_key key = { stretch->module, frame.die };
	uint64_t end = 0;
	if (!frame.die &&
	    !elf_file_function_range(stretch->module->binary->elf, address, &key.start, &end))
		return NULL;
	bool added;
	TRY_ALLOC(map_insert(&walk->listing->listed, &key, &added));
	if (!added)
		return NULL;
	/* What the compiler made, such as the body of a parallel loop, is declared nowhere. */
	struct source_line declared = lines_declared(frame.die);
	bool is_declared = declared.file && declared.line;
	stretch->file = is_declared ? declared.file : frame.file;
	stretch->last = stretch->first = is_declared ? declared.line : frame.line;
	extend(stretch, &frame);
	size_t first = walk->listing->instructions.count;
	if (!frame.die)
		TRY(add_range(walk, key.start, end));
	else
		for (struct list ranges = list_of_ranges(frame.die); list_next(&ranges);)
			TRY(add_range(walk, ranges.lo, ranges.hi));
	for (size_t i = first; !is_declared && i < walk->listing->instructions.count; i++) {
		const struct listed_instruction *listed = &walk->listing->instructions.items[i];
		if (listed->line && text_equal(listed->file, stretch->file))
			stretch->first = MIN(stretch->first, listed->line);
	}
	TRY_ALLOC(!stretch->file || !stretch->first ||
		  vec_push(&walk->listing->stretches, *stretch));
	return NULL;
}

struct error *listing_add(struct listing *listing, int64_t module_id, uint64_t offset,
			  const char *function, struct notes *notes)
{
	struct naming *naming = &listing->naming;
	struct named_module *module = map_find(&naming->modules, &module_id);
	struct binary *binary = module_binary(naming, module);
	struct copy_walk walk = { listing, { module, arena_text(&naming->arena, function) } };
	if (binary && elf_file_text_bias(binary->elf, offset, &walk.bias))
		TRY(add_copy(&walk, offset + walk.bias));
	TRY_ALLOC(!naming_ran_short(naming));
	if (binary)
		return NULL;
	if (!module || module->path[0] != '/')
		return notes_add(notes,
				 "This code is in no file, so only its samples can be shown.");
	return notes_add(
		notes,
		"%s %s, so there is no source or assembly. Put the recorded file under DIR,"
		" and add --symfs DIR.",
		module->path,
		module->differs ? "has changed since it was recorded"
				: "was not found as it was recorded");
}

void listing_clear(struct listing *listing)
{
	naming_clear(&listing->naming);
	vec_free(&listing->instructions);
	vec_free(&listing->stretches);
	map_clear(&listing->listed);
}
