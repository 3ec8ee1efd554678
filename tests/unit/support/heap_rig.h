/* A real collector for heap events, and the means to play the tracker. Also used for fuzzing. */
#pragma once

#include <libgen.h>
#include <stdlib.h>
#include <sys/shm.h>

#include "base/clock.h"
#include "base/number.h"
#include "base/text.h"
#include "collector/heap/heap.h"
#include "collector/heap/ticks.h"
#include "collector/preload/protocol.h"
#include "schema/capture.h"

struct rig {
	struct db *db;
	struct writer *writer;
	struct catalog *catalog;
	struct notes notes;
	struct heap *heap;
	struct segment *segment;
	struct ticks clock;
};

static inline uint64_t rig_now_ns(void *context)
{
	(void)context;
	return clock_monotonic_ns();
}

static inline struct error *rig_locate_code(void *context, pid_t pid, uint64_t time_ns,
					    struct heap_code *code)
{
	(void)context, (void)pid, (void)time_ns, (void)code;
	return NULL;
}

static inline struct error *rig_store_frame(void *context, const struct heap_code *code,
					    uint32_t caller_id, uint32_t *frame_id)
{
	struct rig *rig = context;
	uint32_t instruction_id;
	TRY(catalog_instruction(rig->catalog,
				&(struct instruction){ code->ip, .role = ROLE_RETURN },
				&instruction_id));
	return catalog_frame(rig->catalog, caller_id, instruction_id, frame_id);
}

static inline struct error *rig_remapped(void *context, pid_t pid, uint64_t time_ns,
					 uint64_t old_start, uint64_t old_size, uint64_t new_start,
					 uint64_t new_size)
{
	(void)context, (void)pid, (void)time_ns;
	(void)old_start, (void)old_size, (void)new_start, (void)new_size;
	return NULL;
}

static inline struct error *rig_thread_pointer(void *context, pid_t pid, pid_t tid,
					       uint64_t pointer)
{
	(void)context, (void)pid, (void)tid, (void)pointer;
	return NULL;
}

static inline struct error *rig_open_capture(struct rig *rig)
{
	*rig = (struct rig){ 0 };
	TRY(db_open("scratch", SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_MEMORY,
		    &rig->db));
	TRY(capture_create_schema(rig->db));
	TRY(writer_create(rig->db, &rig->writer));
	return catalog_create(rig->writer, &rig->catalog);
}

static inline struct error *rig_open_heap(struct rig *rig)
{
	/* Tests are built somewhere below build/tests. */
	AUTO_FREE char *build = realpath("/proc/self/exe", NULL);
	TRY_ALLOC(build);
	for (char *slash; !text_ends_with(build, "/tests") && (slash = strrchr(build, '/'));)
		*slash = '\0';
	struct heap_options options = { .track_blocks = true, .program_folder = dirname(build) };
	TRY(heap_create(&options, &rig->notes, &rig->heap));
	struct heap_hooks hooks = {
		rig, rig_now_ns, rig_locate_code, rig_store_frame, rig_remapped, rig_thread_pointer
	};
	TRY(heap_connect(rig->heap, rig->catalog, &hooks));
	for (char *const *variable = heap_environment(rig->heap); *variable; variable++)
		if (text_starts_with(*variable, SEGMENT_VARIABLE "="))
			rig->segment =
				shmat((int)strtol(*variable + sizeof(SEGMENT_VARIABLE), NULL, 16),
				      NULL, 0);
	if (!rig->segment || rig->segment == (void *)-1)
		return error_new("no segment: %s",
				 rig->notes.lines.count ? *rig->notes.lines.items : "");
	rig->clock.use_tsc = rig->segment->settings.use_tsc;
	return NULL;
}

static inline void rig_close_heap(struct rig *rig)
{
	shmdt(TAKE(rig->segment));
	heap_free(TAKE(rig->heap));
	notes_clear(&rig->notes);
}

static inline void rig_close(struct rig *rig)
{
	rig_close_heap(rig);
	catalog_free(rig->catalog);
	writer_free(rig->writer);
	db_close(rig->db);
}

/* Takes the chunk for a thread, as the tracker does. */
static inline struct chunk *rig_take_chunk(struct rig *rig, unsigned index,
					   struct chunk_owner owner)
{
	uint64_t bit = UINT64_C(1) << index % 64;
	rig->segment->vacant[index / 64] &= ~bit;
	rig->segment->chunks[index].owner = owner;
	rig->segment->started[index / 64] |= bit;
	return &rig->segment->chunks[index];
}

/* False if the words do not fit. */
static inline bool rig_append(struct chunk *chunk, const uint64_t *words, size_t count)
{
	if (chunk->used + count > CHUNK_WORDS)
		return false;
	memcpy(chunk->words + chunk->used, words, count * sizeof(*words));
	chunk->used += (uint32_t)count;
	return true;
}
