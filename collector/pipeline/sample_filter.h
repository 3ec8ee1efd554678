/* Which live samples are dropped: repeats, and those outside what the user asked for. */
#pragma once

#include "collector/process/sighting.h"

MUST_CHECK struct error *filter_sample(const struct pipeline *pipeline,
				       const struct known_event *known, const struct sighting *seen,
				       bool *unwanted);
