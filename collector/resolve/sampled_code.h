/* The code behind a sample: the instruction that made the access, and where its callers lie. */
#pragma once

#include "collector/process/sighting.h"
#include "collector/resolve/code_place.h"
#include "collector/resolve/decoded_sample.h"

enum {
	DEEPEST_STACK = 2048, /* frames; the kernel's own chains end at 127 */
};

struct sampled_code {
	struct instruction instruction; /* at the IP as it was sampled */
	const char *kernel_function;	/* NULL if it is in none that is known */
	struct code_place place;	/* zeroed unless that is in a known mapping of user code */
	bool is_tracker;		/* the heap tracker's own */
	bool is_generated;		/* by a JIT compiler */
};

MUST_CHECK struct error *sampled_code_locate(const struct sighting *seen,
					     const struct decoded_sample *sample,
					     struct sampled_code *code);
/*
 * Stores the instruction that the sample, once its source has completed it, is blamed on. A first
 * touch is not counted among the samples.
 */
MUST_CHECK struct error *sampled_code_store(const struct sighting *seen,
					    const struct decoded_sample *sample,
					    const struct sampled_code *code, bool is_counted,
					    uint32_t *instruction_id);
/* From the records alone: a call chain holds too much rubbish to ask the inspector about. */
MUST_CHECK struct error *sampled_code_locate_caller(const struct sighting *seen, bool in_kernel,
						    struct instruction *caller, bool *is_code);
