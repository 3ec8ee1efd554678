/* Names heap blocks by the first frame of their allocation stack that means something. */
#pragma once

#include "analyzer/names/naming.h"

MUST_CHECK struct error *sites_name_all(struct naming *naming);
