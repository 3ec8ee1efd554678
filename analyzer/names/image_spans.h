/* Divides a loaded ELF file, and its thread-local block, into variables and what lies between. */
#pragma once

#include "analyzer/names/origin.h"

struct span image_span_at(struct naming *naming, const struct origin_map *origin, int64_t offset);
struct span image_tls_span_at(struct naming *naming, const struct origin_map *origin,
			      int64_t offset);
