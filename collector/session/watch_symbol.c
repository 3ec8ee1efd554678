#include "collector/session/watch_symbol.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>

#include "base/cursor.h"
#include "base/elf/demangle.h"
#include "base/number.h"
#include "base/quantity.h"
#include "base/text.h"
#include "collector/process/proc/module_file.h"
#include "collector/process/proc/proc.h"

/* Up to the next slash. */
static bool read_bytes(struct cursor *rest, uint64_t *bytes)
{
	size_t length = MIN(strcspn((const char *)rest->at, "/"), cursor_left(rest));
	return quantity_bytes(cursor_take(rest, length), length, bytes);
}

struct error *watch_spec_parse(const char *text, struct watch_spec *spec)
{
	/* Two colons are C++'s, and belong to the symbol. */
	const char *colon = strrchr(text, ':');
	const char *mode = colon && colon > text && colon[-1] != ':' ? colon + 1 : "";
	*spec = (struct watch_spec){ .reads_too = text_lists("rw wr", mode, strlen(mode)) };
	size_t length =
		text_lists("w rw wr", mode, strlen(mode)) ? (size_t)(colon - text) : strlen(text);
	if (strcasecmp(mode, "r") == 0)
		return error_new("--watch %s: x86 cannot watch reads alone; use :rw", text);
	size_t name_length = MIN(strcspn(text, "+/"), length);
	struct cursor rest = cursor_over(text + name_length, length - name_length);
	bool is_valid = name_length && name_length < sizeof(spec->symbol);
	if ((spec->has_offset = cursor_accept(&rest, "+")))
		is_valid &= read_bytes(&rest, &spec->offset);
	bool has_size = cursor_accept(&rest, "/");
	if (has_size)
		is_valid &= read_bytes(&rest, &spec->size);
	if (!is_valid || cursor_left(&rest))
		return error_new("--watch takes SYMBOL[+OFFSET][/BYTES][:w|:rw], not '%s'", text);
	if (has_size && (!spec->size || spec->size > WATCH_MOST_BYTES))
		return error_new("--watch %s: from 1 to %d bytes can be watched", text,
				 WATCH_MOST_BYTES);
	memcpy(spec->symbol, text, name_length);
	return NULL;
}

/* As written in the source: C++ names are mangled, and statics in functions get a ".N". */
static bool is_spelled(const char *stored, const char *wanted)
{
	CLEANUP(arena_clear) struct arena arena = { 0 };
	return text_equal(demangle(&arena, stored), wanted);
}

static struct error *find_symbol(struct elf_file *elf, const char *name,
				 const struct elf_symbol **found)
{
	size_t count;
	const struct elf_symbol *symbols = elf_file_symbols(elf, ELF_VARIABLE, &count);
	for (int loosely = 0; loosely <= 1 && !*found; loosely++) {
		for (size_t i = 0; i < count; i++) {
			if (!(loosely ? is_spelled : text_equal)(symbols[i].name, name))
				continue;
			if (*found && (*found)->address != symbols[i].address)
				return error_new(
					"--watch: several variables are called %s (%s at 0x%" PRIx64
					", %s at 0x%" PRIx64 "); name one that is unique",
					name, (*found)->name, (*found)->address, symbols[i].name,
					symbols[i].address);
			*found = &symbols[i];
		}
	}
	symbols = elf_file_symbols(elf, ELF_THREAD_LOCAL, &count);
	for (size_t i = 0; !*found && i < count; i++)
		if (text_equal(symbols[i].name, name))
			return error_new("--watch: %s is thread-local; only globals can be watched",
					 name);
	return NULL;
}

static struct error *choose_bytes(const struct watch_spec *spec, const struct elf_symbol *symbol,
				  uint64_t bias, struct watch_target *target)
{
	uint64_t size = symbol->size ? symbol->size : sizeof(uint64_t);
	if (spec->offset >= size)
		return error_new("--watch: %s has only %" PRIu64 " bytes, so +%" PRIu64
				 " is outside it",
				 spec->symbol, size, spec->offset);
	*target = (struct watch_target){ bias + symbol->address + spec->offset, spec->size, size };
	/* An offset picks out a field, taken to be as wide as its alignment allows. */
	uint64_t field =
		(target->address | sizeof(uint64_t)) & -(target->address | sizeof(uint64_t));
	uint64_t slots = WATCH_MOST_BYTES - target->address % sizeof(uint64_t);
	if (!target->size)
		target->size = MIN(size - spec->offset, spec->has_offset ? field : slots);
	return NULL;
}

static struct error *search_module(const struct watch_spec *spec, const struct mmap_record *code,
				   pid_t tid, struct watch_target *target)
{
	const struct mapped_file file = { .name = code->name,
					  .build_id = "",
					  .inode = code->inode,
					  .start = code->start,
					  .size = code->size };
	AUTO(elf_file_close) struct elf_file *elf = module_file_open(&file, tid);
	uint64_t bias;
	if (!elf || !elf_file_text_bias(elf, code->offset, &bias))
		return NULL;
	const struct elf_symbol *symbol = NULL;
	TRY(find_symbol(elf, spec->symbol, &symbol));
	return symbol ? choose_bytes(spec, symbol, code->start - code->offset - bias, target)
		      : NULL;
}

struct error *watch_resolve(const struct watch_spec *spec, pid_t pid, struct watch_target *target)
{
	AUTO_VEC pid_list tids = { 0 };
	TRY(proc_threads(pid, &tids));
	char program[PATH_MAX];
	pid_t tid = pid;
	for (size_t i = 0; !proc_program_path(tid, program, sizeof(program)) && i < tids.count; i++)
		tid = tids.items[i];
	CLEANUP(proc_maps_clear) struct proc_maps maps = { 0 };
	TRY(proc_maps_read(tid, &maps));
	*target = (struct watch_target){ 0 };
	for (int libraries = 0; libraries <= 1; libraries++)
		VEC_FOREACH(line, &maps.lines)
			if (!target->size && (line->prot & PROT_EXEC) && line->inode &&
			    text_equal(line->name, program) != libraries)
				TRY(search_module(spec, line, tid, target));
	if (target->size)
		return NULL;
	return error_code(
		ENOENT,
		"--watch: neither %s nor its libraries have a variable %s; 'nm' lists the symbols, and a stripped file has few",
		program, spec->symbol);
}
