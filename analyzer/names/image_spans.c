#include "analyzer/names/image_spans.h"

#include <gelf.h>

#include "analyzer/names/wrapper.h"
#include "base/elf/demangle.h"
#include "base/number.h"
#include "base/text.h"

/* One lookup. Its spans are in the file's own addresses. */
struct lookup {
	struct naming *naming;
	const struct origin_map *origin;
	struct binary *binary;
	enum elf_symbol_kind kind;
	int64_t address;
	struct span span; /* narrows as more is learnt */
};

static int64_t wrapping_add(int64_t a, uint64_t b)
{
	return (int64_t)((uint64_t)a + b);
}

/* Narrows the span to one side of an extent, or to its inside; says whether it is the inside. */
static bool narrow(struct lookup *lookup, uint64_t start, uint64_t size)
{
	if (!size || start > INT64_MAX || size > INT64_MAX - start)
		return false;
	const int64_t edges[] = { (int64_t)start, (int64_t)(start + size) };
	for (size_t i = 0; i < COUNT_OF(edges); i++) {
		if (edges[i] <= lookup->address)
			lookup->span.lo = MAX(lookup->span.lo, edges[i]);
		else
			lookup->span.hi = MIN(lookup->span.hi, edges[i]);
	}
	return edges[0] <= lookup->address && lookup->address < edges[1];
}

static void narrow_by_symbols(struct lookup *lookup, struct elf_file *elf)
{
	size_t count = 0;
	const struct elf_symbol *symbols =
		elf ? elf_file_symbols_near(elf, lookup->kind, (uint64_t)MAX(lookup->address, 0),
					    &count)
		    : NULL;
	for (size_t i = 0; i < count; i++)
		narrow(lookup, symbols[i].address, symbols[i].size);
}

/* An object that is a named part of a module, such as "libc.so.6 (.got)". */
static struct object *part_object(struct naming *naming, const struct named_module *module,
				  const char *kind, const char *part, uint64_t size)
{
	const char *identity = module_identity(naming, module);
	struct object model = {
		.identity = arena_format(&naming->arena, "%s:%s:%s", kind, identity ?: "", part),
		.kind = kind,
		.name = arena_format(&naming->arena, "%s (%s)", text_basename(module->path), part),
		.module = module->path,
		.size = (int64_t)size,
	};
	return object_intern(naming, model);
}

static void describe(const struct lookup *lookup, const struct elf_symbol *symbol)
{
	struct object *object = lookup->span.object;
	/* A runtime's busy variables lie beside its busy code, except for errno and the locale. */
	enum debug_effort effort = DEBUG_THOROUGH;
	if (wrapper_is_module(lookup->origin->module))
		effort = lookup->kind == ELF_THREAD_LOCAL ? DEBUG_GLANCE : DEBUG_AT_HAND;
	const struct die *variable =
		debug_info_omits(symbol->name)
			? NULL
			: debug_info_variable_at(lookup->binary->debug, symbol->address,
						 lookup->kind == ELF_THREAD_LOCAL, effort);
	if (!variable)
		return;
	object_describe(lookup->naming, object, variable);
	/* Compilers decorate the symbol of a static local, each in its own way. */
	if (object->function && !is_mangled(symbol->name))
		object->name = object->variable = die_name(variable) ?: object->name;
}

static bool find_variable(struct lookup *lookup, const char *kind)
{
	struct naming *naming = lookup->naming;
	narrow_by_symbols(lookup, lookup->binary->elf);
	narrow_by_symbols(lookup, lookup->binary->debug_elf);
	const struct elf_symbol *symbol =
		binary_symbol_at(lookup->binary, lookup->kind, (uint64_t)lookup->address);
	if (!symbol)
		return false;
	struct object model = {
		.identity =
			arena_format(&naming->arena, "%s:%s:%llx", kind, lookup->binary->identity,
				     (unsigned long long)symbol->address),
		.kind = kind,
		.name = demangle(&naming->arena, symbol->name),
		.module = lookup->origin->module->path,
		.size = (int64_t)symbol->size,
	};
	model.variable = model.name;
	lookup->span.base = (int64_t)symbol->address;
	lookup->span.object = object_intern(naming, model);
	if (lookup->span.object && !lookup->span.object->typing.declared)
		describe(lookup, symbol);
	return true;
}

static bool holds_data(const GElf_Shdr *header, const char *name)
{
	return name && !(header->sh_flags & SHF_EXECINSTR) &&
	       (header->sh_flags & SHF_WRITE || text_starts_with(name, ".rodata"));
}

static bool find_data_section(struct lookup *lookup)
{
	Elf *elf = elf_file_handle(lookup->binary->elf);
	size_t names;
	if (elf_getshdrstrndx(elf, &names))
		return false;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		GElf_Shdr header;
		if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_ALLOC) ||
		    header.sh_flags & SHF_TLS)
			continue;
		const char *name = elf_strptr(elf, names, header.sh_name);
		if (!holds_data(&header, name) || !narrow(lookup, header.sh_addr, header.sh_size))
			continue;
		lookup->span.base = (int64_t)header.sh_addr;
		lookup->span.object = part_object(lookup->naming, lookup->origin->module, "global",
						  name, header.sh_size);
		return true;
	}
	return false;
}

/* Code, headers and tables are the file itself. What no segment's pages cover is not the image. */
static void find_segment(struct lookup *lookup)
{
	enum {
		PAGE_BYTES = 4096
	};
	struct naming *naming = lookup->naming;
	size_t count;
	const struct elf_segment *segments = elf_file_segments(lookup->binary->elf, &count);
	for (const struct elf_segment *segment = segments; count--; segment++) {
		uint64_t start = align_down(segment->address, PAGE_BYTES);
		uint64_t end = align_up(segment->address + segment->memory_size, PAGE_BYTES);
		if (!narrow(lookup, start, end - start)) {
			lookup->span.base = lookup->span.lo == INT64_MIN ? 0 : lookup->span.lo;
		} else if (segment->writable) {
			lookup->span.base = (int64_t)start;
			lookup->span.object = part_object(naming, lookup->origin->module, "global",
							  "data", end - start);
			return;
		} else {
			lookup->span.base = (int64_t)(segment->address - segment->offset);
			lookup->span.object = origin_file_object(naming, lookup->origin);
			return;
		}
	}
	lookup->span.object = origin_own_object(naming, lookup->origin, "anon", "[anon]");
	if (lookup->span.object)
		lookup->span.object->size = 0;
}

static struct span unnamed(struct naming *naming, const struct origin_map *origin, const char *kind)
{
	return span_everywhere(
		origin->module ? part_object(naming, origin->module, kind, "no symbols", 0) : NULL);
}

struct span image_span_at(struct naming *naming, const struct origin_map *origin, int64_t offset)
{
	struct binary *binary = module_binary(naming, origin->module);
	uint64_t bias;
	if (!binary || !elf_file_text_bias(binary->elf, origin->text_offset, &bias))
		return unnamed(naming, origin, "global");
	struct lookup lookup = {
		naming,
		origin,
		binary,
		ELF_VARIABLE,
		wrapping_add(offset, bias),
		span_everywhere(NULL),
	};
	if (!find_variable(&lookup, "global") && !find_data_section(&lookup))
		find_segment(&lookup);

	struct span span = lookup.span;
	span.lo = span.lo == INT64_MIN ? INT64_MIN : wrapping_add(span.lo, -bias);
	span.hi = span.hi == INT64_MAX ? INT64_MAX : wrapping_add(span.hi, -bias);
	span.base = wrapping_add(span.base, -bias);
	return span;
}

struct span image_tls_span_at(struct naming *naming, const struct origin_map *origin,
			      int64_t offset)
{
	if (!origin->module && origin->name) {
		const char *identity = arena_format(&naming->arena, "tls:%s", origin->name);
		struct object model = { .identity = identity, .kind = "tls", .name = origin->name };
		return span_everywhere(object_intern(naming, model));
	}
	struct binary *binary = module_binary(naming, origin->module);
	if (!origin->module || !binary)
		return unnamed(naming, origin, "tls");
	struct lookup lookup = {
		naming, origin, binary, ELF_THREAD_LOCAL, offset, span_everywhere(NULL),
	};
	const struct elf_segment *block = elf_file_tls(binary->elf);
	if (!find_variable(&lookup, "tls"))
		lookup.span.object = part_object(naming, origin->module, "tls", "thread-local data",
						 block ? block->memory_size : 0);
	return lookup.span;
}
