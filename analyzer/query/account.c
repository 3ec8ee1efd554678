#include "analyzer/query/account.h"

#include "analyzer/query/account.sql.h"
#include "base/text.h"

const char *account_part_key(enum account_part part)
{
	static const char *const keys[ACCOUNT_PARTS] = { "data", "compute", "spin", "kernel",
							 "unknown" };
	return keys[part];
}

const char *account_part_label(enum account_part part)
{
	return part == ACCOUNT_COMPUTE ? "arithmetic"
	       : part == ACCOUNT_SPIN  ? "spinning"
				       : account_part_key(part);
}

struct error *account_read(const struct report *report, struct account *account)
{
	*account = (struct account){ 0 };
	AUTO_ROWS struct db_rows rows = { 0 };
	TRY(db_query(report->db, &rows, sql_parts, DB_TEXT(report->metric.source)));
	while (db_next(&rows)) {
		enum account_part part = 0;
		while (part < ACCOUNT_UNKNOWN &&
		       !text_equal(account_part_key(part), db_text(&rows, "part")))
			part++;
		account->parts[part].samples += db_int(&rows, "samples");
		account->parts[part].cpu_ns += db_real(&rows, "cpu_ns");
		account->all.samples += db_int(&rows, "samples");
		account->all.cpu_ns += db_real(&rows, "cpu_ns");
		account->is_whole = db_int(&rows, "is_whole");
		account->knows_kernel = db_int(&rows, "knows_kernel");
	}
	return db_rows_error(&rows);
}

bool account_measures(const struct account *account, enum account_part part)
{
	if (part == ACCOUNT_UNKNOWN || account->parts[part].cpu_ns > 0)
		return account->all.cpu_ns > 0;
	if (part == ACCOUNT_KERNEL)
		return account->knows_kernel;
	int64_t split = 0;
	for (enum account_part each = 0; each < ACCOUNT_KERNEL; each++)
		split += account->parts[each].samples;
	/* Format 1 has the whole time, but no other part than data. */
	return split && (account->knows_kernel || !account->is_whole);
}

double account_share(const struct account *account, enum account_part part)
{
	return account->all.cpu_ns > 0 ? account->parts[part].cpu_ns / account->all.cpu_ns
				       : part == ACCOUNT_UNKNOWN;
}

double account_sampled_share(const struct account *account, const struct report *report)
{
	return report->metric.samples_kernel ? 1 : 1 - account_share(account, ACCOUNT_KERNEL);
}

/* A source that traps at every event causes much of the kernel's time itself. */
bool account_hides_kernel(const struct account *account, const struct report *report)
{
	return account_share(account, ACCOUNT_KERNEL) >= MUCH_KERNEL_SHARE &&
	       !report->metric.traits.counts_exactly && !report->metric.samples_kernel;
}
