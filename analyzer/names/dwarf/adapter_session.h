/* Private to the adapter: starting libdwarf on a file, which is where its versions differ. */
#pragma once

#include <libdwarf.h>

#include "analyzer/names/dwarf/die.h"

enum {
	HIDDEN_SIBLING = DW_AT_ordering, /* stands for DW_AT_sibling; nothing else reads it */
};

struct adapter {
	Dwarf_Debug debug;
	Dwarf_Error error; /* libdwarf frees them all at the end */
};

#define OK(call) ((call) == DW_DLV_OK)

/* NULL if libdwarf will not have the file's sections. */
struct adapter *adapter_session_start(struct debug_file *file);
void adapter_session_end(struct adapter *adapter);
