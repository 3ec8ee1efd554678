#include "collector/resolve/stack_census.h"

enum {
	FEW_STACKS = 20,
	WORTH_SAYING_PERCENT = 5,
	MOSTLY_PERCENT = 50,
};

/* 0 if they are too few to speak of. */
static double percent_of(uint64_t count, uint64_t all)
{
	return count < FEW_STACKS ? 0 : 100.0 * (double)count / (double)all;
}

struct error *stack_census_tell(const struct stack_census *census, struct notes *notes)
{
	double percent = percent_of(census->without_callers, census->walked);
	if (percent > MOSTLY_PERCENT)
		TRY(notes_add(
			notes,
			"%.0f%% of the samples have no callers, since their code keeps no frame pointers; record with --call-graph dwarf",
			percent));
	uint64_t all = 0;
	for (enum stack_ending ending = 0; ending < STACK_ENDINGS; ending++)
		all += census->unwound[ending];
	percent = percent_of(census->unwound[STACK_COPY_ENDS], all);
	if (percent > WORTH_SAYING_PERCENT)
		TRY(notes_add(
			notes,
			"%.0f%% of the stacks lack their outer callers, being deeper than the %u bytes that were copied; %s",
			percent, census->copied_bytes,
			census->copied_bytes < MOST_STACK_COPY_BYTES
				? "record with --call-graph dwarf,65528"
				: "the kernel copies no more, so build with -fno-omit-frame-pointer and record with -g"));
	percent = percent_of(census->unwound[STACK_COPY_BREAKS], all);
	if (percent > WORTH_SAYING_PERCENT)
		TRY(notes_add(
			notes,
			"%.0f%% of the stacks lack their outer callers, since the kernel stops copying at an untouched page, as in a large local array; build with -fno-omit-frame-pointer and record with -g",
			percent));
	percent = percent_of(census->unwound[STACK_LACKS_FILE], all);
	if (percent > WORTH_SAYING_PERCENT)
		TRY(notes_add(
			notes,
			"%.0f%% of the stacks end in a binary whose build was not found; for an import, record with --buildid-mmap and give the binaries with --symfs",
			percent));
	percent = percent_of(census->unwound[STACK_LACKS_RULES], all);
	if (percent <= WORTH_SAYING_PERCENT)
		return NULL;
	return notes_add(
		notes,
		"%.0f%% of the stacks end early, on a coroutine's or signal handler's own stack or in code that has neither .eh_frame nor frame pointers; build with -fasynchronous-unwind-tables, and run Java with -XX:+PreserveFramePointer",
		percent);
}
