#include "collector/import/header.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/utsname.h>

#include "base/number.h"
#include "base/text.h"
#include "collector/import/format.h"

enum {
	MISC_BUILD_ID_HAS_SIZE = 1 << 15
};

struct error *header_init(struct header *header, struct notes *notes)
{
	*header = (struct header){ .build_ids = MAP_OF_STRINGS(struct header_build_id),
				   .notes = notes };
	return topology_create(&header->topology);
}

void header_clear(struct header *header)
{
	free(header->host);
	free(header->kernel);
	free(header->arch);
	free(header->cpu_model);
	free(header->cpuid);
	free(header->command);
	VEC_FOREACH(event, &header->events)
		vec_free(&event->ids);
	vec_free(&header->events);
	VEC_FOREACH(name, &header->names)
		free(name->name);
	vec_free(&header->names);
	VEC_FOREACH(pmu, &header->pmus)
		free(pmu->name);
	vec_free(&header->pmus);
	map_clear(&header->build_ids);
	vec_free(&header->new_build_ids);
	topology_free(header->topology);
}

char *header_copy_text(struct cursor text)
{
	char *copy = strndup(cursor_left(&text) ? (const char *)text.at : "", cursor_left(&text));
	if (copy)
		text_repair(copy);
	return copy;
}

struct error *header_past_limit(const char *what, uint64_t limit)
{
	return error_code(EFBIG, "it is damaged, or past the limit of %" PRIu64 " %s", limit, what);
}

struct error *header_check_id_count(const struct header *header, uint64_t count)
{
	if (count > IMPORT_MOST_IDS - header->id_count)
		return header_past_limit("event ids", IMPORT_MOST_IDS);
	return NULL;
}

struct error *header_add_event(struct header *header, struct cursor attr, struct cursor ids)
{
	size_t count = cursor_left(&ids) / sizeof(uint64_t);
	TRY(header_check_id_count(header, count));
	if (header->events.count == IMPORT_MOST_EVENTS)
		return header_past_limit("events", IMPORT_MOST_EVENTS);
	TRY_ALLOC(vec_push(&header->events, (struct header_event){ 0 }));
	struct header_event *event = &header->events.items[header->events.count - 1];
	cursor_copy(&attr, &event->attr, MIN(cursor_left(&attr), sizeof(event->attr)));
	TRY_ALLOC(vec_reserve(&event->ids, count));
	while (event->ids.count < count)
		event->ids.items[event->ids.count++] = cursor_u64(&ids);
	header->id_count += count;
	return NULL;
}

struct error *header_add_name(struct header *header, uint64_t id, size_t position,
			      struct cursor name)
{
	/* An event may be named twice: by a feature and by an update. */
	if (header->names.count == 2 * IMPORT_MOST_EVENTS)
		return header_past_limit("events", IMPORT_MOST_EVENTS);
	char *copy = header_copy_text(name);
	if (copy && vec_push(&header->names, (struct header_name){ id, position, copy }))
		return NULL;
	free(copy);
	return &error_no_memory;
}

bool header_is_from_here(const struct header *header)
{
	struct utsname here;
	return !uname(&here) && text_equal(header->host, here.nodename);
}

const char *header_event_name(const struct header *header, size_t index)
{
	const struct header_event *event = &header->events.items[index];
	uint64_t id = event->ids.count ? event->ids.items[0] : 0;
	const char *latest = NULL;
	VEC_FOREACH(name, &header->names)
		if (name->name[0] && (id && name->id ? name->id == id : name->position == index))
			latest = name->name;
	return latest;
}

const char *header_pmu_name(const struct header *header, uint32_t type)
{
	VEC_FOREACH(pmu, &header->pmus)
		if (pmu->type == type)
			return pmu->name;
	return NULL;
}

/* Older perf pads a short id with zeros, and does not say so. */
static size_t unpadded_size(const uint8_t *id)
{
	size_t size = BUILD_ID_BYTES;
	while (size && !memcmp(id + size - 4, "\0\0\0\0", 4))
		size -= 4;
	return size;
}

static struct error *keep_build_id(struct header *header, const char *path, const char *hex)
{
	if (map_count(&header->build_ids) == IMPORT_MOST_BUILD_IDS)
		return header_past_limit("build ids", IMPORT_MOST_BUILD_IDS);
	bool added;
	struct header_build_id *entry = map_insert(&header->build_ids, path, &added);
	TRY_ALLOC(entry);
	if (text_equal(entry->hex, hex))
		return NULL;
	TRY_ALLOC(vec_push(&header->new_build_ids, entry));
	if (added) {
		memcpy(entry->hex, hex, strlen(hex) + 1);
		return NULL;
	}
	/* Either id would give some process the wrong names, so it gets one that no file has. */
	memset(entry->hex, '0', sizeof(entry->hex) - 1);
	return notes_add(header->notes,
			 "a path had several builds during the recording, and stays unnamed; "
			 "'perf record --buildid-mmap' tells them apart");
}

struct error *header_add_build_id(struct header *header, uint16_t misc, struct cursor *body)
{
	cursor_u32(body); /* the machine's pid */
	const uint8_t *id = cursor_take(body, BUILD_ID_BYTES);
	size_t size = cursor_u32(body) & 0xff;
	const char *path = cursor_string(body);
	unsigned mode = misc & PERF_RECORD_MISC_CPUMODE_MASK;
	if (body->failed || mode == PERF_RECORD_MISC_GUEST_KERNEL ||
	    mode == PERF_RECORD_MISC_GUEST_USER)
		return NULL;
	size = misc & MISC_BUILD_ID_HAS_SIZE ? MIN(size, BUILD_ID_BYTES) : unpadded_size(id);
	char hex[2 * BUILD_ID_BYTES + 1];
	text_hex(hex, id, size);
	return size ? keep_build_id(header, path, hex) : NULL;
}
