/*
 * Decides whether a binary's debug information is read. It is, unless reading it would take far
 * longer than the samples that it can name are worth. Symbol tables are read either way.
 */
#pragma once

#include "analyzer/names/named_module.h"

/* Call it before a capture's names are replaced: what gave them source lines is read again. */
MUST_CHECK struct error *debug_worth_recall(struct naming *naming);
/* Of a module with a binary. While its `debug_bytes` is 0, the size does not count against it. */
bool debug_is_worth_reading(struct naming *naming, const struct named_module *module);
/* Whether the module's was passed over for its size. */
bool debug_was_too_large(const struct named_module *module);
/* How to have it read, as the end of a sentence. */
const char *debug_worth_remedy(const struct naming *naming);
/* Why it was passed over for its size, and the remedy; NULL if it was not. */
const char *debug_worth_note(struct naming *naming, const struct named_module *module);
