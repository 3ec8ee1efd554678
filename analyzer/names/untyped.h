/* Writes the notes on why many samples have no type, though their code has debug information. */
#pragma once

#include "analyzer/names/naming.h"

MUST_CHECK struct error *untyped_explain(struct naming *naming);
