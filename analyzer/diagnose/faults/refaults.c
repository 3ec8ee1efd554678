#include "analyzer/diagnose/faults/refaults.h"

#include <math.h>

#include "analyzer/diagnose/faults/refaults.sql.h"
#include "base/number.h"

enum {
	/* A vector that grows once, by doubling, allocates less than this many times its peak. */
	LEAST_ROUNDS = 3,
	/* glibc learns to keep smaller blocks, but always unmaps one of this size. */
	ALWAYS_UNMAPPED_BYTES = 32 << 20,
	LEAST_PEAK_BYTES = 16 << 10,
	CROWD_BLOCKS = 64,
};

/* The part of a site's pages for which there must be faults, or malloc is taken to recycle them. */
static const double LEAST_FAULTED_PART = 1.0 / 4;
/* The same for memory that is surely returned, but of which little may be touched. */
static const double LEAST_TOUCHED_PART = 1.0 / 32;

struct fault_budget {
	double left; /* repeated faults that no site has yet */
	/* Those that surely returned pages may have had, by a read and then a write. */
	double doubled;
	bool are_sampled;
	bool malloc_recycles; /* a site with a larger peak than those to come */
};

/* Sets the site's faults, unless there are too few left for it. */
static void charge(struct fault_budget *budget, const struct db_rows *row,
		   struct refaulted_site *site)
{
	double again_bytes = db_real(row, "bytes") - site->peak_bytes;
	double base_page = db_real(row, "base_page");
	/* The faults of small blocks hit malloc's own headers, and so are not sampled as theirs. */
	if (budget->are_sampled && db_real(row, "bytes") / db_real(row, "blocks") > base_page) {
		double faults = db_real(row, "sampled_faults");
		double bytes = fmax(db_real(row, "sampled_bytes"), faults * base_page);
		if (bytes < LEAST_ROUNDS * site->peak_bytes)
			return;
		site->faulted_bytes = bytes - site->peak_bytes;
		site->faults = fmin(faults * site->faulted_bytes / bytes, budget->left);
		return;
	}
	double pages = again_bytes * db_real(row, "pages_per_byte");
	bool is_returned = db_int(row, "is_returned");
	if (!is_returned && budget->left - budget->doubled < LEAST_FAULTED_PART * pages)
		budget->malloc_recycles = true;
	if (is_returned ? budget->left < LEAST_TOUCHED_PART * pages : budget->malloc_recycles)
		return;
	/* A block on huge pages still has small ones at its ends, which few samples hit. */
	site->faults = fmin(again_bytes / base_page, budget->left);
	budget->doubled += is_returned ? site->faults : 0;
	site->faulted_bytes = again_bytes * fmin(site->faults / pages, 1);
}

static struct error *add_site(struct refaults *refaults, struct fault_budget *budget,
			      const struct db_rows *row)
{
	struct refaulted_site site = {
		.object_id = db_int(row, "object_id"),
		.language = language_named(db_text(row, "language")),
		.is_mapped = db_int(row, "is_mapped"),
		.is_of_worker = db_int(row, "is_of_worker"),
		.peak_bytes = db_real(row, "peak_bytes"),
		.rounds = db_real(row, "bytes") / db_real(row, "peak_bytes"),
	};
	site.is_crowd = db_real(row, "blocks") > CROWD_BLOCKS * site.rounds;
	charge(budget, row, &site);
	if (!(site.faults > 0))
		return NULL;
	budget->left -= site.faults;
	TRY_ALLOC(vec_push(&refaults->sites, site));
	struct refaulted_site *kept = &refaults->sites.items[refaults->sites.count - 1];
	const char *place = db_text(row, "place");
	TRY_ALLOC(kept->name = strdup(db_text(row, "name") ?: ""));
	TRY_ALLOC(kept->label = strdup(db_text(row, "label") ?: ""));
	TRY_ALLOC(!place || strstr(kept->label, place) || (kept->place = strdup(place)));
	return NULL;
}

static int by_faulted_bytes(const void *left, const void *right)
{
	const struct refaulted_site *a = left, *b = right;
	return COMPARE(b->faulted_bytes, a->faulted_bytes) ?: COMPARE(a->object_id, b->object_id);
}

struct error *refaults_count(struct report *report, struct refaults *refaults)
{
	AUTO_ROWS struct db_rows counts = { 0 };
	TRY(db_query(report->db, &counts, sql_fault_counts));
	if (!db_next(&counts))
		return db_rows_error(&counts);
	refaults->all_faults = db_real(&counts, "all_faults");
	refaults->repeated_faults = db_real(&counts, "repeated_faults");
	refaults->knows_sites = db_int(&counts, "knows_sites");
	refaults->has_other_malloc = db_int(&counts, "has_other_malloc");
	refaults->are_sampled = db_int(&counts, "are_sampled");
	return NULL;
}

struct error *refaults_find_sites(struct report *report, struct refaults *refaults)
{
	struct fault_budget budget = { refaults->repeated_faults,
				       .are_sampled = refaults->are_sampled };
	AUTO_ROWS struct db_rows rows = { 0 };
	TRY(db_query(report->db, &rows, sql_churning_sites, DB_INT(LEAST_ROUNDS),
		     DB_INT(ALWAYS_UNMAPPED_BYTES), DB_INT(LEAST_PEAK_BYTES)));
	while (db_next(&rows))
		TRY(add_site(refaults, &budget, &rows));
	vec_sort(&refaults->sites, by_faulted_bytes);
	return db_rows_error(&rows);
}

void refaults_clear(struct refaults *refaults)
{
	VEC_FOREACH(site, &refaults->sites) {
		free(site->name);
		free(site->label);
		free(site->place);
	}
	vec_free(&refaults->sites);
}
