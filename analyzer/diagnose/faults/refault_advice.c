#include "analyzer/diagnose/faults/refault_advice.h"

#include <math.h>

#include "analyzer/diagnose/fix_wording.h"
#include "analyzer/query/units.h"
#include "base/number.h"
#include "base/text.h"

enum {
	MOST_NAMED_SITES = 3,
	/* A worker's arena in glibc is made of 64 MiB heaps, and no setting keeps an empty one. */
	SAFE_IN_ARENA_BYTES = 48 << 20,
};

/* "a (x.c:1), b (x.c:2), c (x.c:3) and 4 more sites". */
static char *name_sites(const struct refaults *refaults)
{
	size_t count = refaults->sites.count, named = MIN(count, MOST_NAMED_SITES);
	AUTO_FREE char *text = strdup("");
	for (size_t i = 0; text && i < named; i++) {
		const struct refaulted_site *site = &refaults->sites.items[i];
		const char *joint = i + 1 == count ? " and " : ", ";
		AUTO_FREE char *before = TAKE(text);
		text = site->place ? text_format("%s%s%s (%s)", before, i ? joint : "", site->label,
						 site->place)
				   : text_format("%s%s%s", before, i ? joint : "", site->label);
	}
	if (!text || named == count)
		return TAKE(text);
	return text_format("%s and %zu more site%s", text, count - named,
			   plural((int64_t)(count - named)));
}

char *refault_advice_evidence(const struct refaults *refaults, double kernel_share)
{
	AUTO_FREE char *sites = name_sites(refaults);
	double faults = 0, rounds = refaults->sites.items[0].rounds, most_rounds = rounds;
	VEC_FOREACH(site, &refaults->sites) {
		faults += site->faults;
		rounds = fmin(rounds, site->rounds);
		most_rounds = fmax(most_rounds, site->rounds);
	}
	if (!sites)
		return NULL;
	return text_format(
		"%s of the CPU time is in the kernel: %s %s allocated and faulted in again"
		" %s%s times, which accounts for %s of the %s page faults.",
		format_percent(kernel_share).text, sites, refaults->sites.count > 1 ? "are" : "is",
		llround(most_rounds) > llround(rounds) ? "up to " : "",
		format_count(llround(most_rounds)).text,
		format_percent(faults / refaults->all_faults).text,
		format_count(llround(refaults->all_faults)).text);
}

/* The settings with which glibc keeps the sites' memory, or "" if there are none. */
static char *name_tunables(const struct refaults *refaults)
{
	double peak_bytes = 0, worker_bytes = 0;
	VEC_FOREACH(site, &refaults->sites) {
		peak_bytes += site->is_mapped ? 0 : site->peak_bytes;
		worker_bytes += site->is_of_worker && !site->is_mapped ? site->peak_bytes : 0;
	}
	if (refaults->sites.items[0].is_mapped || refaults->has_other_malloc)
		return strdup("");
	return text_format(
		" Without an edit,"
		" GLIBC_TUNABLES=glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold=%.0f%s"
		" makes glibc's malloc keep freed memory.",
		1e9 * ceil(4 * peak_bytes / 1e9),
		worker_bytes > SAFE_IN_ARENA_BYTES ? ":glibc.malloc.arena_max=1" : "");
}

char *refault_advice_remedy(const struct refaults *refaults)
{
	const struct refaulted_site *first = &refaults->sites.items[0];
	AUTO_FREE char *tunables = name_tunables(refaults);
	if (!tunables)
		return NULL;
	if (first->is_crowd && !first->is_mapped)
		return text_format("Keep these blocks between uses, in a pool or a free list.%s",
				   tunables);
	return text_format("Keep %s buffer between uses: %s.%s",
			   refaults->sites.count > 1 ? "each" : "this",
			   fix_wording_keeping(first->language, first->is_mapped), tunables);
}
