/* Reads from a capture how to recognise its objects in another run. */
#pragma once

#include "analyzer/diagnose/trial/fixable.h"

MUST_CHECK struct error *target_read(struct report *report, const fixables *objects,
				     struct fix_target *target);
