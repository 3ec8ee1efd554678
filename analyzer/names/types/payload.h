/*
 * The program's own object inside a standard library's record: the T of a list's node, of
 * make_shared's control block, or of Rust's Arc<Mutex<T>>.
 */
#pragma once

#include "analyzer/names/types/type.h"

/* NULL if there is none. A map's node has none, as its key and its value are two objects. */
struct type *payload_of(const struct type *holder, int64_t *offset);
