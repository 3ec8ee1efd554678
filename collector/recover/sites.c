#include "collector/recover/sites.h"

#include "base/number.h"
#include "collector/recover/write_back.h"

/* A cache that outgrows its budget starts again empty: what is hot is soon back. */
enum {
	SITE_BUDGET_BYTES = 48 << 20,
	FUNCTION_BUDGET_BYTES = 16 << 20,
	WITNESS_BEFORE_BYTES = SITE_WITNESS_BYTES - 16,
};

struct cached_function {
	struct site_key key;
	struct x86_function function;
};

void sites_init(struct sites *sites)
{
	*sites = (struct sites){ MAP_OF(struct site, key), MAP_OF(struct cached_function, key) };
}

static void drop_sites(struct sites *sites)
{
	MAP_FOREACH(struct site, site, &sites->sites)
		paths_clear(&site->paths);
	map_clear(&sites->sites);
	sites->site_bytes = 0;
}

static void drop_functions(struct sites *sites)
{
	MAP_FOREACH(struct cached_function, cached, &sites->functions)
		x86_function_clear(&cached->function);
	map_clear(&sites->functions);
	sites->function_bytes = 0;
}

void sites_clear(struct sites *sites)
{
	drop_sites(sites);
	drop_functions(sites);
}

/* NULL unless the file knows a function that has an instruction at `address`. */
static struct error *find_function(struct sites *sites, struct elf_file *elf, uint64_t address,
				   const struct x86_function **function)
{
	struct site_key key = { (uintptr_t)elf };
	uint64_t end;
	*function = NULL;
	if (!elf || !elf_file_function_range(elf, address, &key.address, &end))
		return NULL;
	if (sites->function_bytes > FUNCTION_BUDGET_BYTES)
		drop_functions(sites);

	bool added;
	struct cached_function *cached = map_insert(&sites->functions, &key, &added);
	TRY_ALLOC(cached);
	if (added) {
		struct error *error = code_load_function(elf, key.address, end, &cached->function);
		if (error) {
			drop_functions(sites);
			return error;
		}
		sites->function_bytes +=
			sizeof(*cached) + x86_function_footprint_bytes(&cached->function);
	}
	if (x86_function_decode(&cached->function, address, &(struct x86_instruction){ 0 }))
		*function = &cached->function;
	return NULL;
}

static struct error *find_paths(struct sites *sites, const struct code_place *place,
				struct site *site)
{
	uint64_t address = site->key.address;
	const struct x86_function *function;
	CLEANUP(x86_function_clear) struct x86_function window = { 0 };
	TRY(find_function(sites, place->elf, address, &function));
	site->knows_function = function;
	if (!function) {
		TRY(code_load_window(place, address, &window));
		function = &window;
	}
	if (x86_function_piece(function, address))
		TRY(paths_find(function, !site->knows_function, address, &site->paths));
	site->has_paths = true;
	sites->site_bytes += paths_footprint_bytes(&site->paths);
	return NULL;
}

static void decode_site(const struct code_place *place, struct site *site)
{
	uint8_t code[WRITE_BACK_REACH_BYTES];
	size_t size = code_read(place, site->key.address, code, sizeof(code));
	site->is_decoded = x86_decode(code, size, site->key.address, &site->instruction);
	size_t length = site->instruction.length;
	site->writes_back = site->is_decoded &&
			    write_back_follows(&site->instruction, 1, code + length, size - length);
}

/* Once the process is gone, what was last seen of its code has to serve. */
static bool was_rewritten(const struct code_place *place, struct site *site)
{
	uint8_t now[SITE_WITNESS_BYTES] = { 0 };
	uint64_t before = MIN(site->key.address - place->start, WITNESS_BEFORE_BYTES);
	if (place->elf || !code_read(place, site->key.address - before, now, sizeof(now)) ||
	    memcmp(now, site->witness, sizeof(now)) == 0)
		return false;
	memcpy(site->witness, now, sizeof(now));
	return true;
}

struct error *sites_get(struct sites *sites, const struct code_place *place, uint64_t address,
			bool with_paths, const struct site **site)
{
	if (sites->site_bytes > SITE_BUDGET_BYTES)
		drop_sites(sites);
	struct site_key key = { place->elf ? (uintptr_t)place->elf : place->start, address };
	bool added;
	struct site *entry = map_insert(&sites->sites, &key, &added);
	TRY_ALLOC(entry);
	if (was_rewritten(place, entry) || added) {
		sites->site_bytes += sizeof(*entry);
		paths_clear(&entry->paths);
		entry->has_paths = false;
		decode_site(place, entry);
	}
	if (with_paths && entry->is_decoded && !entry->has_paths)
		TRY(find_paths(sites, place, entry));
	*site = entry;
	return NULL;
}
