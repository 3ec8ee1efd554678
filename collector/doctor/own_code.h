/* Decodes timer samples of this very program, as `record` would another's. */
#pragma once

#include "collector/source/source.h"

struct own_code {
	struct decoder *decoder;
	struct code_place place;
};

/* Starts from zeroes, and is to be cleared also after a failure. */
MUST_CHECK struct error *own_code_open(struct own_code *code);
void own_code_clear(struct own_code *code);
/* A probe's `recover`, whose context is the own_code. */
MUST_CHECK struct error *own_code_recover(void *context, const struct event *event,
					  const struct sample *sample,
					  struct decoded_sample *decoded);
