#include "cli/held_files.h"

struct error *held_files_list(const open_modules *modules, struct analysis_file **files,
			      struct analysis_options *options)
{
	TRY_ALLOC(*files = calloc(modules->count + 1, sizeof(**files)));
	for (size_t i = 0; i < modules->count; i++)
		(*files)[i] = (struct analysis_file){ modules->items[i].id, modules->items[i].fd };
	options->files = *files;
	options->file_count = modules->count;
	return NULL;
}
