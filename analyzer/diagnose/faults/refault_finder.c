/* Finds memory that is freed and faulted in again, at a cost in kernel time. */
#include <math.h>

#include "analyzer/diagnose/faults/refault_advice.h"
#include "analyzer/diagnose/findings.h"
#include "analyzer/query/account.h"
#include "analyzer/query/phrase.h"
#include "analyzer/query/units.h"
#include "base/fix.h"

static const double LEAST_SHARE = 0.05;
/*
 * The most that it takes to fault memory in and free it: 5 µs for a page of 4 KiB, as in a virtual
 * machine. More kernel time than that has another cause.
 */
static const double MOST_NS_PER_BYTE = 1.25;
static const double SMALL_PAGE_BYTES = 4096;

/* The part of all CPU time that these faults can have taken. */
static double share_of(const struct account *account, const struct refaults *refaults,
		       double faults, double bytes)
{
	return fmin(account_share(account, ACCOUNT_KERNEL) * faults / refaults->all_faults,
		    bytes * MOST_NS_PER_BYTE / account->all.cpu_ns);
}

static struct error *add_finding(const struct refaults *refaults, double share, double kernel_share,
				 struct findings *findings)
{
	const struct refaulted_site *first = &refaults->sites.items[0];
	AUTO_FREE char *evidence = refault_advice_evidence(refaults, kernel_share);
	AUTO_FREE char *advice = refault_advice_remedy(refaults);
	AUTO_FREE char *option = object_labels_option(first->object_id, first->label);
	AUTO_FREE char *view = option ? text_format("objects %s", option) : NULL;
	AUTO_FREE char *ids = strdup("");
	VEC_FOREACH(site, &refaults->sites)
		ids = phrase_append_id(ids, site->object_id);
	TRY_ALLOC(evidence && advice && view && ids);
	findings->explained_kernel_share += share;
	return findings_add(findings, &(struct finding){ .kind = "page faults",
							 .share = share,
							 .is_of_all_time = true,
							 .object_id = first->object_id,
							 .subject = first->name,
							 .label = first->label,
							 .tag = "faulted in again",
							 .evidence = evidence,
							 .advice = advice,
							 .view = view,
							 .fix = fix_kind_names[FIX_KEEP_FREED],
							 .fixed_ids = ids });
}

static struct error *add_doubt(const struct refaults *refaults, struct notes *doubts)
{
	return notes_add(doubts,
			 "Page faults: cannot tell which memory takes %s repeated faults; %s.",
			 format_count(llround(refaults->repeated_faults)).text,
			 refaults->knows_sites ? "record with --source faults"
					       : "that needs heap tracking, or --source faults");
}

static struct error *find(struct report *report, struct findings *findings)
{
	struct account account;
	TRY(account_read(report, &account));
	double kernel_share = account_share(&account, ACCOUNT_KERNEL);
	/* The kernel's time and its count of faults are of whole recordings. */
	if (report->filtered || kernel_share < LEAST_SHARE)
		return NULL;
	CLEANUP(refaults_clear) struct refaults refaults = { 0 };
	TRY(refaults_count(report, &refaults));
	double faults = 0, bytes = 0, repeated = refaults.repeated_faults;
	if (!(repeated > 0 && repeated <= refaults.all_faults) ||
	    kernel_share * repeated < LEAST_SHARE * refaults.all_faults)
		return NULL;
	TRY(refaults_find_sites(report, &refaults));
	VEC_FOREACH(site, &refaults.sites) {
		faults += site->faults;
		bytes += site->faulted_bytes;
	}
	double share = share_of(&account, &refaults, faults, bytes);
	if (share >= LEAST_SHARE)
		return add_finding(&refaults, share, kernel_share, findings);
	bool matters = share_of(&account, &refaults, repeated, repeated * SMALL_PAGE_BYTES) >=
		       2 * LEAST_SHARE;
	return matters && !report->metric.traits.counts_faults
		       ? add_doubt(&refaults, &findings->doubts)
		       : NULL;
}

const struct finder refault_finder = { .find = find, .needs_no_data = true };
