#include "collector/preload/fix/fixed_globals.h"

#include "collector/preload/fix/fixed_ranges.h"
#include "collector/preload/fix/fixer.h"
#include "collector/preload/fix/page_fixes.h"
#include "collector/preload/fix/plan_modules.h"
#include "collector/preload/loaded_symbols.h"

/* A file's pages take no advice, so an initialised global gets others at the same address. */
static void fix_by_copying(struct page_span pages)
{
	long start = (long)pages.start, size = (long)pages.size,
	     flags = MREMAP_MAYMOVE | MREMAP_FIXED;
	void *aside = system_zeros(pages.size), *fresh = system_zeros(pages.size);
	if (!aside || !fresh ||
	    system_call_6(SYS_mremap, start, size, size, flags, (long)aside, 0) < 0)
		return;
	system_call_6(SYS_mremap, (long)fresh, size, size, flags, start, 0);
	page_fix_apply(pages);
	/* Not by memcpy, whose own data this may be. */
	volatile uint64_t *words = (uint64_t *)pages.start;
	for (size_t i = 0; i < pages.size / sizeof(*words); i++)
		words[i] = ((const uint64_t *)aside)[i];
	system_call(SYS_munmap, (long)aside, size, 0, 0);
	fixer.plan->outcome.was_copied = true;
}

/* Only its whole pages, since the others hold its neighbours too. */
static void fix_global(const struct plan_module *module, const struct fix_global *global)
{
	uintptr_t image = plan_module_image(module, global->text_offset);
	struct page_span pages = page_span_within(image + (uintptr_t)global->offset, global->size);
	if (!image || !pages.size || !plan_module_holds(module, pages.start, pages.size, false) ||
	    !fixer_found())
		return;
	if (fixer.applies && plan_module_holds(module, pages.start, pages.size, true))
		fix_by_copying(pages);
	else
		page_fix_apply(pages);
	ranges_add((struct fixed_range){ pages.start, pages.size, RANGE_OTHER });
	fixer_count((void *)pages.start, pages.size);
}

void fixed_globals_start(void)
{
	const struct fix_plan *plan = fixer.plan;
	for (const struct link_map *object = symbols_first_object(); object;
	     object = object->l_next) {
		struct plan_module module;
		if (!plan_module_at((uintptr_t)object->l_ld, &module))
			continue;
		for (uint32_t i = 0; i < plan->global_count; i++)
			if (plan->globals[i].module == module.number)
				fix_global(&module, &plan->globals[i]);
	}
}
