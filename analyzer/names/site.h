/* Gives the blocks of each allocation stack their object: by site, and by the variable that holds
 * them. */
#pragma once

#include "analyzer/names/naming.h"

MUST_CHECK struct error *sites_name_all(struct naming *naming);
