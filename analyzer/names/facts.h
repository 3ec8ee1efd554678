/* Names the samples, and turns the rollups into facts and slice_facts. It reads few samples. */
#pragma once

#include "analyzer/names/naming.h"

MUST_CHECK struct error *facts_store(struct naming *naming);
