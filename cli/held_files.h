/* Passes the binaries that the recorder has open on to the analyzer. */
#pragma once

#include "analyzer/names/analysis.h"
#include "collector/process/module.h"

/* Puts them in `options`, which borrows *files. Those are the caller's to free. */
MUST_CHECK struct error *held_files_list(const open_modules *modules, struct analysis_file **files,
					 struct analysis_options *options);
