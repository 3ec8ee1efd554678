#include "collector/heap/summary.h"

#include <inttypes.h>
#include <stdio.h>

#include "collector/heap/rows.sql.h"

static const char *const reasons[PROCESS_SILENT + 1] = {
	[COVERAGE_SANITIZER] =
		"a sanitizer's allocator must stay in charge; build without it to get allocation sites",
	[COVERAGE_OWN_ALLOCATOR] =
		"the program has its own malloc; link the allocator as a shared library to get allocation sites",
	[COVERAGE_LOW_LIMIT] =
		"the limit on address space (ulimit -v) is under 520 MiB, too little to share with the tracker",
	[PROCESS_SILENT] =
		"the tracker cannot enter a program that is static, 32-bit or setuid, or is started without our environment, user or namespaces",
};

struct error *summary_write(const struct processes *processes)
{
	struct census census[PROCESS_SILENT + 1];
	processes_count(processes, census);
	uint64_t untracked = 0;
	for (int coverage = 0; coverage <= PROCESS_SILENT; coverage++)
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
	if (totals.dropped)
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

struct error *summary_add_notes(const struct processes *processes, struct notes *notes)
{
	struct census census[PROCESS_SILENT + 1];
	processes_count(processes, census);
	for (int coverage = 0; coverage <= PROCESS_SILENT; coverage++)
		if (census[coverage].count && reasons[coverage])
			TRY(note_untracked(&census[coverage], reasons[coverage], notes));
	return note_losses(processes->context, notes);
}
