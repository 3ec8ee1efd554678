#include "collector/import/import.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/number.h"
#include "base/text.h"
#include "collector/import/binaries.h"
#include "collector/import/container.h"
#include "collector/import/feed.h"
#include "collector/perf/perf_record.h"

enum {
	JUST_NOW_SECONDS = 5
};

struct import {
	const struct import_options *options;
	struct header header;
	struct container container;

	struct feed feed;
	uint64_t done_bytes;
	uint64_t first_ns; /* of the samples */
};

static void import_clear(struct import *import)
{
	pipeline_free(import->feed.pipeline);
	container_close(&import->container);
	header_clear(&import->header);
}

/* The open part that is furthest behind in time, or NULL. */
static struct container_part *slowest_part(const struct container *container)
{
	struct container_part *slowest = NULL;
	VEC_FOREACH(part, &container->parts)
		if (stream_state(part->stream) == STREAM_OPEN &&
		    (!slowest || part->latest_ns < slowest->latest_ns))
			slowest = part;
	return slowest;
}

static struct error *read_piece(struct import *import, struct container_part *part)
{
	struct stream_piece piece;
	uint64_t offset = stream_offset(part->stream);
	TRY(stream_next(part->stream, &piece));
	import->done_bytes += stream_offset(part->stream) - offset;
	if (stream_state(part->stream) != STREAM_OPEN)
		return NULL;
	TRY(feed_piece(&import->feed, piece));
	/* Any event's attr will do: perf keeps the time at one place in all samples. */
	uint64_t time_ns;
	if (!cursor_left(&piece.first_sample) ||
	    !perf_record_peek_time(&import->header.events.items[0].attr, piece.first_sample.at,
				   cursor_left(&piece.first_sample), &time_ns))
		return NULL;
	part->latest_ns = MAX(part->latest_ns, time_ns);
	import->first_ns = MIN(import->first_ns, time_ns);
	return NULL;
}

/* Few files say when they began. That decides whether a binary here may have changed since. */
static void estimate_start(struct import *import)
{
	struct header *header = &import->header;
	uint64_t last_ns = pipeline_latest_ns(import->feed.pipeline);
	if (header->started_at || !header_is_from_here(header))
		return;
	/* A pipe has no date. It is being written now only if its last sample is fresh. */
	uint64_t now_ns = clock_monotonic_ns();
	if (!import->container.size_bytes &&
	    MAX(now_ns, last_ns) - MIN(now_ns, last_ns) > JUST_NOW_SECONDS * NS_PER_SECOND)
		return;
	header->started_at = header->written_at;
	/* A file's time is that of its last write, and a pipe's that of its first. */
	if (import->container.size_bytes && import->first_ns < last_ns)
		header->started_at -= (int64_t)((last_ns - import->first_ns) / NS_PER_SECOND);
}

static struct error *read_records(struct import *import)
{
	const struct import_options *options = import->options;
	struct pipeline *pipeline = import->feed.pipeline;
	for (struct container_part *part; (part = slowest_part(&import->container));) {
		if (import->header.is_stat)
			break;
		/* Each ring's file is in time order, so all have been read up to the slowest. */
		if (!import->feed.by_rounds && part->latest_ns)
			TRY(pipeline_flush(pipeline, part->latest_ns));
		TRY(read_piece(import, part));
		if (options->progress)
			options->progress(options->context, import->done_bytes,
					  import->container.size_bytes,
					  pipeline_totals(pipeline)->samples);
	}
	estimate_start(import);
	return feed_finish(&import->feed);
}

static struct error *check_usable(const struct import *import, uint64_t samples)
{
	if (import->header.is_stat)
		return error_new(
			"it holds the counts of 'perf stat', not samples; 'perf mem record' "
			"writes samples");
	if (!import->header.events.count)
		return error_new("it ends before any event is described, so it holds no samples");
	if (import->header.has_aux_trace && !samples)
		return error_new("it holds only AUX trace (Intel PT, Arm SPE or CoreSight); 'perf "
				 "inject --itrace' turns that into samples");
	return NULL;
}

/* Adds a note for each reason why the capture is not complete. */
static struct error *note_gaps(const struct import *import, bool *complete)
{
	const struct container *container = &import->container;
	struct notes *notes = import->options->notes;
	bool damaged = false;
	bool cut = container->features_cut;
	VEC_FOREACH(part, &container->parts) {
		cut |= stream_state(part->stream) == STREAM_CUT;
		if (stream_state(part->stream) != STREAM_DAMAGED)
			continue;
		damaged = true;
		TRY(notes_add(notes,
			      "the file is damaged near byte %" PRIu64
			      ": the records after that could not be read",
			      stream_offset(part->stream)));
	}
	*complete = !cut && !damaged && !container->unfinished;
	if (container->unfinished)
		return notes_add(notes, "perf did not finish the file: its last samples, build ids "
					"and topology are missing");
	return cut ? notes_add(notes, "the file is truncated: the capture has what came before "
				      "the cut")
		   : NULL;
}

static bool asks_for_addresses(const struct header *header)
{
	VEC_FOREACH(event, &header->events)
		if (event->attr.sample_type & PERF_SAMPLE_ADDR)
			return true;
	return false;
}

static struct error *note_contents(const struct import *import,
				   const struct pipeline_totals *totals)
{
	struct notes *notes = import->options->notes;
	uint64_t damaged = totals->damaged + import->feed.damaged;
	if (damaged)
		TRY(notes_add(notes, "%" PRIu64 " damaged records were skipped", damaged));
	if (import->header.has_aux_trace)
		TRY(notes_add(notes,
			      "the file's AUX trace was skipped; only its samples were read"));
	if (!totals->samples)
		return notes_add(notes, "the file holds no samples");
	if (totals->with_address)
		return NULL;
	return notes_add(notes,
			 "the file has no data addresses: %s; to get them use 'perf mem record' on "
			 "a machine with PEBS or IBS, or 'loadstone record' anywhere",
			 asks_for_addresses(&import->header)
				 ? "every address is 0, as in a VM or with an event that is no "
				   "memory event"
				 : "perf was not asked for any");
}

static struct error *read_file(struct import *import, struct db *db)
{
	const struct import_options *options = import->options;
	TRY(header_init(&import->header, options->notes));
	TRY(container_open(&import->container, options->path, &import->header));

	struct pipeline_options pipeline = { .db = db,
					     .topology = import->header.topology,
					     .notes = options->notes,
					     .finder = { binaries_find, binaries_find_kallsyms,
							 (void *)options->symfs } };
	import->feed = (struct feed){ .header = &import->header,
				      .by_rounds = import->container.parts.count == 1 };
	TRY(pipeline_create(&pipeline, &import->feed.pipeline));
	TRY(read_records(import));
	return check_usable(import, pipeline_totals(import->feed.pipeline)->samples);
}

struct error *import_run(const struct import_options *options, struct db *db,
			 struct import_result *result)
{
	CLEANUP(import_clear) struct import import = { .options = options, .first_ns = UINT64_MAX };
	struct error *error = read_file(&import, db);
	if (error)
		return error_wrap(error, "cannot import %s",
				  text_equal(options->path, "-") ? "standard input"
								 : options->path);
	struct pipeline *pipeline = import.feed.pipeline;
	TRY(note_gaps(&import, &result->complete));
	TRY(note_contents(&import, pipeline_totals(pipeline)));
	TRY(pipeline_store_topology(pipeline));
	const struct header *header = &import.header;
	pipeline_locate_maps(pipeline,
			     (struct imported_maps){ options->symfs, header_is_from_here(header),
						     header->owner, header->started_at });
	TRY(pipeline_finish(pipeline, result->complete));
	result->totals = *pipeline_totals(pipeline);
	return NULL;
}
