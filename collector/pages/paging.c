#include "collector/pages/paging.h"

#ifdef __x86_64__
#include <cpuid.h>
#endif
#include <inttypes.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "base/number.h"

#define HUGE_PAGES "%s/kernel/mm/transparent_hugepage"

#ifdef __x86_64__
/* Intel since Ice Lake: each subleaf of 0x18 describes one TLB. */
static unsigned entries_by_subleaves(void)
{
	enum {
		DATA = 1,
		UNIFIED = 3,
		LOADS_ONLY = 4,
		MOST_SUBLEAVES = 32,
	};
	unsigned last = 0, entries = 0, eax, ebx, sets, edx;
	for (unsigned i = 0; i <= last && __get_cpuid_count(0x18, i, &eax, &ebx, &sets, &edx);
	     i++) {
		if (!i)
			last = MIN(eax, MOST_SUBLEAVES);
		unsigned type = edx & 0x1f, level = edx >> 5 & 7, ways = ebx >> 16;
		bool has_small_pages = ebx & 1;
		/* The second level can be in two halves, which both take 4 KiB pages. */
		if (level == 2 && has_small_pages &&
		    (type == DATA || type == UNIFIED || type == LOADS_ONLY))
			entries += ways * sets;
	}
	return entries;
}

/* Older Intel cores: each byte of leaf 2 is a code from a table in Intel's manual. */
static unsigned entries_by_descriptors(void)
{
	unsigned words[4];
	if (!__get_cpuid(2, &words[0], &words[1], &words[2], &words[3]))
		return 0;
	for (size_t i = 1; i < sizeof(words); i++) {
		bool is_valid = !(words[i / 4] >> 31);
		uint8_t code = is_valid ? (uint8_t)(words[i / 4] >> i % 4 * 8) : 0;
		unsigned entries = code == 0xc3	  ? 1536
				   : code == 0xc1 ? 1024
				   : code == 0xca ? 512
						  : 0;
		if (entries)
			return entries;
	}
	return 0;
}

/* AMD. Intel leaves these bits zero. */
static unsigned entries_by_extended_leaf(void)
{
	unsigned eax, ebx, ecx, edx;
	if (!__get_cpuid(0x80000006, &eax, &ebx, &ecx, &edx))
		return 0;
	unsigned entries = ebx >> 16 & 0xfff;
	/*
	 * Zen 5 has more than the field holds, and says that it counts in units of 32. A hypervisor
	 * may hide that, but no 64-bit core has had fewer than 512 entries.
	 */
	bool is_scaled =
		entries < 512 || (__get_cpuid(0x80000021, &eax, &ebx, &ecx, &edx) && eax >> 14 & 1);
	return is_scaled ? 32 * entries : entries;
}

unsigned paging_tlb_entries(void)
{
	return entries_by_subleaves() ?: entries_by_descriptors() ?: entries_by_extended_leaf();
}
#else
unsigned paging_tlb_entries(void)
{
	return 0;
}
#endif

uint64_t paging_huge_bytes(void)
{
	uint64_t page_bytes = (uint64_t)getpagesize();
	return page_bytes / sizeof(uint64_t) * page_bytes;
}

/* The word in brackets, as in "always [madvise] never". */
static const char *chosen_mode(const char *text)
{
	if (!text)
		return NULL;
	return strstr(text, "[always]")	   ? "always"
	       : strstr(text, "[madvise]") ? "madvise"
	       : strstr(text, "[never]")   ? "never"
					   : NULL;
}

const char *paging_huge_mode(void)
{
	/* Since Linux 6.8 each size has a setting, which is usually to inherit the general one. */
	AUTO_FREE char *own = NULL;
	AUTO_FREE char *general = NULL;
	error_free(file_read(&own, NULL, HUGE_PAGES "/hugepages-%" PRIu64 "kB/enabled",
			     sysfs_root(), paging_huge_bytes() / 1024));
	error_free(file_read(&general, NULL, HUGE_PAGES "/enabled", sysfs_root()));
	return chosen_mode(own) ?: chosen_mode(general);
}
