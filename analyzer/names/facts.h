/* Turns the rollups into facts and slice_facts, reading as few samples as it can. */
#pragma once

#include "analyzer/names/naming.h"

MUST_CHECK struct error *facts_store(struct naming *naming);
