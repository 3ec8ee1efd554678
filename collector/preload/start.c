/*
 * The tracker's constructor. The library is linked with -z initfirst, so this runs before every
 * other: before libc has set `environ`, and before a sanitizer can handle the calls it intercepts.
 */
#include <pthread.h>

#include "collector/preload/channel.h"
#include "collector/preload/deep_binding.h"
#include "collector/preload/fix/fixer.h"
#include "collector/preload/join.h"
#include "collector/preload/loaded_symbols.h"
#include "collector/preload/loader.h"
#include "collector/preload/mappings.h"
#include "collector/preload/next.h"
#include "collector/preload/operators.h"

static const char *find_setting(char **environment, const char *prefix)
{
	for (; environment && *environment; environment++) {
		const char *value = after_prefix(*environment, prefix);
		if (value)
			return value;
	}
	return NULL;
}

static enum heap_coverage find_coverage(void)
{
	struct link_map *first = symbols_first_object();
	if (symbols_definer(first, "__sanitizer_get_allocated_size"))
		return COVERAGE_SANITIZER;
	bool comes_first = symbols_definer(first, "malloc") == symbols_own_object() &&
			   symbols_definer(first, "free") == symbols_own_object();
	return comes_first ? COVERAGE_FULL : COVERAGE_OWN_ALLOCATOR;
}

/*
 * AddressSanitizer refuses to start unless it is the first library that has a name, for fear that
 * calls bypass it. None does: the tracker passes them all on.
 */
static void make_way_for_sanitizer(void)
{
	symbols_own_object()->l_name[0] = '\0';
}

__attribute__((constructor)) static void start(int count, char **arguments, char **environment)
{
	(void)count;
	(void)arguments;
	next_resolve();
	deep_binding_start();
	enum heap_coverage coverage = find_coverage();
	loader_start();
	if (coverage != COVERAGE_SANITIZER)
		mappings_start();
	const char *plan = find_setting(environment, PLAN_VARIABLE "=");
	if (plan)
		fixer_start(plan, coverage);
	operators_start();
	const char *setting = find_setting(environment, SEGMENT_VARIABLE "=");
	bool attached = setting && join_recording(setting, coverage);
	if (coverage == COVERAGE_SANITIZER)
		make_way_for_sanitizer();
	else if (attached) /* left to its first event, a child could take its vfork child's pid */
		pthread_atfork(NULL, NULL, channel_forked);
}
