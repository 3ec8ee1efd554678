/*
 * Tells apart a site's large blocks where no variable does, as for an interpreter's arrays: by
 * their size, and by the call that led to the site. They must have been in use at the same time,
 * or they may be one array that has grown.
 */
#pragma once

#include "analyzer/names/naming.h"

MUST_CHECK struct error *size_classes_divide(struct naming *naming);
