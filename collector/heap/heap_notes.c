#include "collector/heap/heap_notes.h"

#include <inttypes.h>
#include <stdio.h>

#include "collector/heap/rows.sql.h"

enum {
	ARENA_NOTE_SAMPLES = 100,
	ARENA_NOTE_PERCENT = 33,
};

static const char *const reasons[COVERAGE_LIMIT] = {
	[COVERAGE_SANITIZER] =
		"a sanitizer's allocator must stay in charge; build without it to get allocation sites",
	[COVERAGE_OWN_ALLOCATOR] =
		"the program has its own malloc; link the allocator as a shared library to get allocation sites",
	[COVERAGE_LOW_LIMIT] =
		"the tracker stood down to leave the program all of its limit on address space or data (ulimit -v, ulimit -d); raise the limit to get allocation sites",
	[COVERAGE_LOCKED_MEMORY] =
		"the tracker stood down, as its memory made mlockall fail; raise the limit on locked memory (ulimit -l) by 66 MiB to get allocation sites",
	[COVERAGE_SECCOMP] =
		"the tracker stood down when the program came under seccomp, which may forbid its system calls; turn the sandbox off to get allocation sites",
	[COVERAGE_NO_TSC] =
		"the tracker stood down when the program disabled the TSC, which is its clock",
	[COVERAGE_CLONE] =
		"the tracker stood down when the program called clone with CLONE_VM or CLONE_SETTLS, since such a child has no thread-local storage for it",
	[COVERAGE_UNREACHABLE] =
		"the tracker cannot reach the recorder as another user, from another IPC or pid namespace, or without /proc; run loadstone record in there",
	[COVERAGE_NONE] =
		"the tracker cannot be preloaded into a program that is static, 32-bit, setuid or not linked with glibc, or is started with another LD_PRELOAD or environment",
};

struct error *heap_notes_store_totals(const struct processes *processes)
{
	struct census census[COVERAGE_LIMIT];
	processes_count(processes, census);
	uint64_t untracked = 0;
	for (int coverage = 0; coverage < COVERAGE_LIMIT; coverage++)
		untracked += coverage == COVERAGE_FULL ? 0 : census[coverage].count;
	struct inbox_totals totals = inbox_totals(processes->context->inbox);
	return writer_put(catalog_writer(processes->context->catalog), sql_put_heap_run,
			  DB_INT(WRITER_RECORDING_ID), DB_INT(census[COVERAGE_FULL].count),
			  DB_INT(untracked), DB_INT(totals.events), DB_INT(totals.dropped));
}

static struct error *note_untracked(const struct census *census, const char *reason,
				    struct notes *notes)
{
	char names[NAMED_PROCESSES * (PROCESS_NAME_BYTES + 2)] = "";
	for (size_t i = 0, length = 0; i < census->name_count; i++)
		length += (size_t)snprintf(names + length, sizeof(names) - length, "%s%s",
					   i ? ", " : "", census->names[i]);
	return notes_add(notes, "the heap was not tracked in %s%s, so mappings are shown: %s",
			 names, census->has_more_names ? " and others" : "", reason);
}

static struct error *note_losses(const struct memory_context *context, struct notes *notes)
{
	struct inbox_totals totals = inbox_totals(context->inbox);
	struct sites_losses losses = sites_losses(context->sites);
	if (totals.abandoned)
		TRY(notes_add(
			notes,
			"the recorder stood still for ten seconds, so the program dropped its heap events and stopped tracking: later samples have no site"));
	else if (totals.dropped)
		TRY(notes_add(
			notes,
			"%" PRIu64
			" heap events were dropped, as the recorder did not keep up: samples that they could affect have no site, and sites' totals are inexact",
			totals.dropped));
	if (totals.damaged_chunks)
		TRY(notes_add(
			notes,
			"the program overwrote heap events: blocks allocated before that have no site"));
	if (losses.stacks_cut)
		TRY(notes_add(
			notes,
			"there were very many allocation stacks, so the later ones keep only their inner frames"));
	if (losses.names_ignored)
		TRY(notes_add(
			notes,
			"the program gave its ranges too many different names, and the later ones were ignored"));
	return NULL;
}

/* From outside, a private arena cannot be told from one large array. */
static struct error *note_mappings(const struct memory_context *context, struct notes *notes)
{
	uint64_t count = context->queries_in_mappings;
	if (count < ARENA_NOTE_SAMPLES || count * 100 < context->queries * ARENA_NOTE_PERCENT)
		return NULL;
	return notes_add(
		notes,
		"much of the sampled memory comes straight from mmap; if that is a private arena, the heap inside it was not tracked: name its parts with loadstone.h");
}

struct error *heap_notes_add(const struct processes *processes, struct notes *notes)
{
	struct census census[COVERAGE_LIMIT];
	processes_count(processes, census);
	for (int coverage = 0; coverage < COVERAGE_LIMIT; coverage++)
		if (census[coverage].count && reasons[coverage])
			TRY(note_untracked(&census[coverage], reasons[coverage], notes));
	TRY(note_mappings(processes->context, notes));
	return note_losses(processes->context, notes);
}
