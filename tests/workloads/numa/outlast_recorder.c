/* Linked with --wrap=free, this keeps a program's memory until the recorder has caught up. */
#include "outlast_recorder.h"

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's names */
void __real_free(void *block);
void __wrap_free(void *block);

void __wrap_free(void *block)
{
	outlast_recorder();
	__real_free(block);
}
/* NOLINTEND(bugprone-reserved-identifier) */
