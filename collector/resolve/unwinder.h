/*
 * Finds a sample's callers from its registers and its copy of the stack, by the call frame
 * information of the mapped files. The result has the form of the kernel's own call chains. A stack
 * ends where a step is in doubt.
 */
#pragma once

#include "collector/resolve/sampled_code.h"

enum stack_ending {
	STACK_COMPLETE,	   /* at the start of the program or thread */
	STACK_COPY_ENDS,   /* the sample holds too little of it */
	STACK_COPY_BREAKS, /* the kernel stopped copying at a page that was not in memory */
	STACK_LACKS_FILE,  /* in a binary that is not at hand */
	STACK_LACKS_RULES, /* in code that does not say how to go on, or on another stack */
	STACK_ENDINGS,
};

struct unwinder;

MUST_CHECK struct error *unwinder_create(struct unwinder **unwinder);
void unwinder_free(struct unwinder *unwinder);

/*
 * Replaces the user part of the sample's call chain, which is then valid until the next call.
 * Leaves it alone if the sample is not of 64-bit x86 code, or lacks the registers or the stack.
 */
MUST_CHECK struct error *unwinder_run(struct unwinder *unwinder, const struct sighting *seen,
				      struct decoded_sample *sample, enum stack_ending *ending);
