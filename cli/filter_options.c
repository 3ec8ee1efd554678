#include "cli/filter_options.h"

struct error *filter_from_options(const struct arguments *arguments, struct filter *filter)
{
	*filter = (struct filter){
		.captures = arguments_value(arguments, "capture", NULL),
		.pids = arguments_value(arguments, "pid", NULL),
		.tids = arguments_value(arguments, "tid", NULL),
		.time = arguments_value(arguments, "time", NULL),
		.object = arguments_value(arguments, "object", NULL),
		.type = arguments_value(arguments, "type", NULL),
		.function = arguments_value(arguments, "function", NULL),
		.comm = arguments_value(arguments, "comm", NULL),
		.program = arguments_value(arguments, "program", NULL),
		.cpus = arguments_value(arguments, "cpu", NULL),
	};
	return filter_check(filter);
}
