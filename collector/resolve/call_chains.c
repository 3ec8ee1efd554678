#include "collector/resolve/call_chains.h"

#include "base/number.h"
#include "collector/process/code_site.h"

enum {
	MOST_CALLS_BEFORE_INTERRUPT = 2,
	MOST_REMEMBERED_BYTES = 8 << 20, /* then all is forgotten: what is hot is soon back */
};

/* What is left of a chain. */
struct chain_rest {
	struct cursor ips;
	bool in_kernel, first_of_context;
};

struct known_chain {
	struct chain_key {
		uint64_t digest;
		uint64_t code_changes; /* in the space and the kernel, so a change makes new keys */
		uint32_t space_number;
		uint16_t in_kernel, first_of_context;
	} key;
	uint32_t frame_id;
	size_t size;
	void *ips;
};

void call_chains_clear(struct call_chains *chains)
{
	MAP_FOREACH(struct known_chain, known, &chains->known)
		free(known->ips);
	map_clear(&chains->known);
	chains->bytes = 0;
}

/* Without the binary, the whole mapping has to stand for the function. */
static bool is_in_sampled_function(const struct sampled_code *code, uint64_t ip)
{
	const struct code_place *place = &code->place;
	uint64_t sampled = code->instruction.ip, start, end;
	if (ip == sampled || !place->end)
		return (int64_t)(ip ^ sampled) >= 0; /* both are in the kernel, or neither */
	if (place->elf && elf_file_function_range(place->elf, sampled - place->bias, &start, &end))
		return ip - place->bias >= start && ip - place->bias < end;
	return ip >= place->start && ip < place->end;
}

/*
 * How many of the chain's addresses are no callers. PEBS and IBS unwind from an interrupt that
 * comes a little after the sampled instruction. By then the thread may have called another
 * function, or have returned: then the first address is already the caller's.
 */
static size_t count_own_addresses(struct cursor chain, const struct sampled_code *code)
{
	size_t in_kernel = 0, count = 0;
	while (cursor_left(&chain) && count <= MOST_CALLS_BEFORE_INTERRUPT) {
		uint64_t ip = cursor_u64(&chain);
		if (ip >= (uint64_t)PERF_CONTEXT_MAX)
			continue;
		if (is_in_sampled_function(code, ip))
			return in_kernel + count + 1;
		if ((int64_t)ip < 0)
			in_kernel++;
		else
			count++;
	}
	return in_kernel;
}

/* False at the end. */
static bool next_caller(struct chain_rest *chain, struct instruction *caller)
{
	while (cursor_left(&chain->ips)) {
		uint64_t ip = cursor_u64(&chain->ips);
		if (ip >= (uint64_t)PERF_CONTEXT_MAX) {
			chain->in_kernel = ip != (uint64_t)PERF_CONTEXT_USER;
			chain->first_of_context = true;
			continue;
		}
		/* Each context starts with the IP at which it was interrupted. */
		*caller = (struct instruction){ ip, .role = chain->first_of_context ? ROLE_SAMPLED
										    : ROLE_RETURN };
		chain->first_of_context = false;
		return true;
	}
	return false;
}

/* *is_generated: some of it is, so the same addresses may be other code the next time. */
static struct error *store_frames(const struct sighting *seen, struct chain_rest chain,
				  uint32_t *frame_id, bool *is_generated)
{
	struct spaces *all = seen->space->all;
	uint32_t ids[DEEPEST_STACK];
	size_t depth = 0;
	*is_generated = false;
	for (struct instruction caller; depth < DEEPEST_STACK && next_caller(&chain, &caller);) {
		bool is_code;
		TRY(sampled_code_locate_caller(seen, chain.in_kernel, &caller, &is_code));
		/* Without frame pointers the kernel walks into rubbish that would fill the file. */
		if (!is_code)
			break;
		*is_generated |= !chain.in_kernel && !caller.module_id;
		TRY(code_site_store(all, &caller, &ids[depth++]));
	}
	for (*frame_id = 0; depth;)
		TRY(catalog_frame(all->catalog, *frame_id, ids[--depth], frame_id));
	return NULL;
}

static struct chain_key key_of(const struct space *space, struct chain_rest chain)
{
	struct chain_key key = {
		.code_changes =
			space->maps.code_changes + space->all->kernel_space->maps.code_changes,
		.space_number = space->number,
		.in_kernel = chain.in_kernel,
		.first_of_context = chain.first_of_context,
	};
	while (cursor_left(&chain.ips))
		key.digest = (key.digest ^ cursor_u64(&chain.ips)) * UINT64_C(0x100000001b3);
	return key;
}

static struct error *remember(struct call_chains *chains, const struct chain_key *key,
			      struct cursor ips, uint32_t frame_id)
{
	if (chains->bytes > MOST_REMEMBERED_BYTES)
		call_chains_clear(chains);
	if (!chains->bytes)
		chains->known = MAP_OF(struct known_chain, key);
	size_t size = cursor_left(&ips);
	chains->bytes += sizeof(struct known_chain) + size;
	AUTO_FREE void *copy = malloc(size);
	struct known_chain *known = copy ? map_insert(&chains->known, key, NULL) : NULL;
	TRY_ALLOC(known);
	memcpy(copy, ips.at, size);
	free(known->ips);
	*known = (struct known_chain){ *key, frame_id, size, TAKE(copy) };
	return NULL;
}

struct error *call_chains_store(struct call_chains *chains, const struct sighting *seen,
				const struct decoded_sample *sample,
				const struct sampled_code *code, uint32_t *frame_id)
{
	struct chain_rest chain = { cursor_over(sample->call_chain,
						sample->call_chain_length * sizeof(uint64_t)),
				    .first_of_context = true };
	for (size_t own = count_own_addresses(chain.ips, code); own; own--)
		next_caller(&chain, &(struct instruction){ 0 });
	size_t size = cursor_left(&chain.ips);
	*frame_id = 0;
	if (!size || !chain.ips.at)
		return NULL;

	/* A sample from before the last change may have run other code at the same addresses. */
	bool is_current = seen->time_ns >= seen->space->maps.code_changed_ns, is_generated;
	const struct chain_key key = key_of(seen->space, chain);
	const struct known_chain *known = is_current ? map_find(&chains->known, &key) : NULL;
	if (known && known->size == size && memcmp(known->ips, chain.ips.at, size) == 0) {
		*frame_id = known->frame_id;
		return NULL;
	}
	TRY(store_frames(seen, chain, frame_id, &is_generated));
	return is_current && !is_generated ? remember(chains, &key, chain.ips, *frame_id) : NULL;
}
