/* A working set that is far beyond the TLB's reach, on small pages. */
#include "analyzer/diagnose/fix_wording.h"
#include "analyzer/diagnose/patterns/huge_pages.sql.h"
#include "analyzer/diagnose/patterns/problems.h"
#include "analyzer/query/phrase.h"
#include "analyzer/query/units.h"
#include "base/fix.h"

#define MODE_FILE "/sys/kernel/mm/transparent_hugepage/enabled"

static char *advise_asking(const struct db_rows *row)
{
	enum language language = problem_language(row);
	bool is_malloced = text_equal(db_text(row, "kind"), "heap") && !db_int(row, "is_mapped") &&
			   language != LANGUAGE_GO;
	bool is_in_pieces =
		db_int(row, "blocks") > 1 &&
		db_int(row, "bytes_allocated") / db_int(row, "blocks") < FIX_HUGE_PAGE_BYTES;
	const char *setting = "run it with GLIBC_TUNABLES=glibc.malloc.hugetlb=1";
	if (is_malloced && is_in_pieces)
		return text_format("If malloc is that of glibc 2.35 or later, %s.", setting);
	return text_format("Call %s before it is first written%s%s.",
			   fix_wording_huge_pages(language),
			   is_malloced ? "; or, with the malloc of glibc 2.35 or later, " : "",
			   is_malloced ? setting : "");
}

static char *advise(const struct db_rows *row)
{
	const char *mode = db_text(row, "huge_pages");
	if (text_equal(db_text(row, "kind"), "file") || db_int(row, "is_shared"))
		return strdup(
			"Files and shared memory seldom get transparent huge pages. Reserve some"
			" (sysctl vm.nr_hugepages), and keep the data in a mapping with MAP_HUGETLB.");
	const char *first = "";
	if (text_equal(mode, "never"))
		first = "Huge pages are off on that machine: as root, write madvise to " MODE_FILE
			".";
	else if (text_equal(mode, "always"))
		first = "Huge pages are on, but the kernel gave none unasked, as when memory is fragmented.";
	AUTO_FREE char *asking = advise_asking(row);
	return phrase_append(strdup(first), " ", asking);
}

static void word(const struct db_rows *row, struct finding *finding)
{
	const char *pattern = db_text(row, "pattern");
	struct short_text page = format_count(db_int(row, "page_size") >> 10);
	finding->kind = "huge pages";
	finding->part_won = db_real(row, "part_won");
	finding->tag = text_format("%s KiB pages", page.text);
	finding->advice = advise(row);
	finding->fix = db_int(row, "is_shared") ? NULL : fix_kind_names[FIX_HUGE_PAGES];
	char *evidence =
		text_format("%s makes %s over %s in %s KiB pages, of which the TLB covers %s.",
			    problem_text(row, "code"),
			    text_equal(pattern, "chase")    ? "a pointer chase"
			    : text_equal(pattern, "stride") ? "long strides"
							    : "scattered accesses",
			    format_bytes(db_real(row, "bytes")).text, page.text,
			    format_bytes(db_real(row, "reach")).text);
	if (!db_is_null(row, "tlb_miss_share")) {
		AUTO_FREE char *misses =
			text_format("Accesses that miss it have %s of the cost.",
				    format_percent(db_real(row, "tlb_miss_share")).text);
		evidence = phrase_append(evidence, " ", misses);
	}
	finding->evidence = evidence;
}

const struct problem huge_pages_problem = { sql_small_pages, word };
