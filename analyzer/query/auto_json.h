/* Jansson, and AUTO(json_decref) for its values. */
#pragma once

#include <jansson.h>

#include "base/cleanup.h"

DEFINE_AUTO(json_t, json_decref);
