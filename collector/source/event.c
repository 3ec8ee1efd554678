#include "collector/source/event.h"

const char *source_kind_name(enum source_kind kind)
{
	static const char *const names[] = {
		[SOURCE_OTHER] = "other", [SOURCE_PEBS] = "pebs",     [SOURCE_IBS] = "ibs",
		[SOURCE_TIMER] = "timer", [SOURCE_FAULTS] = "faults", [SOURCE_WATCH] = "watch",
	};
	return names[kind];
}

const char *access_op_name(enum access_op op)
{
	static const char *const names[] = {
		[OP_LOAD] = "load",
		[OP_STORE] = "store",
		[OP_UPDATE] = "update",
	};
	return names[op];
}
