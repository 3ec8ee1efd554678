#include "analyzer/diagnose/kernel_time.h"

#include <math.h>

#include "analyzer/diagnose/kernel_time.sql.h"
#include "analyzer/query/account.h"
#include "analyzer/query/units.h"
#include "base/text.h"

static const double LEAST_BUFFER_SHARE = 0.05;

static struct error *describe_sampled(struct report *report, double booked_share,
				      struct findings *findings)
{
	AUTO_ROWS struct db_rows row = { 0 };
	TRY(db_query(report->db, &row, sql_sampled));
	if (!db_next(&row))
		return db_rows_error(&row);
	double share = fmax(db_real(&row, "share"), booked_share),
	       buffer_share = db_real(&row, "buffer_share");
	if (share < MUCH_KERNEL_SHARE || 2 * findings->explained_kernel_share >= share)
		return NULL;
	AUTO_FREE char *code =
		db_is_null(&row, "function")
			? strdup("its functions have no names")
			: text_format(
				  "its costliest function is %s (%s; `loadstone report code` has the rest)",
				  db_text(&row, "function"),
				  format_percent(db_real(&row, "function_share")).text);
	AUTO_FREE char *data =
		buffer_share < LEAST_BUFFER_SHARE
			? strdup("")
			: text_format(
				  " It spends %s on %s, which it copies or clears for the program.",
				  format_percent(buffer_share).text, db_text(&row, "label"));
	TRY_ALLOC(code && data);
	return notes_add(&findings->doubts, "Kernel: cannot tell why it takes %s; %s.%s",
			 format_percent(share).text, code, data);
}

struct error *kernel_time_doubt(struct report *report, struct findings *findings)
{
	struct account account;
	TRY(account_read(report, &account));
	double share = account_share(&account, ACCOUNT_KERNEL);
	if (report->metric.samples_kernel && !report->metric.traits.counts_exactly)
		return describe_sampled(report, report->filtered ? 0 : share, findings);
	if (report->filtered || !account_hides_kernel(&account, report) ||
	    2 * findings->explained_kernel_share >= share)
		return NULL;
	return notes_add(&findings->doubts,
			 "Kernel: cannot tell what its %s of the CPU time goes to.",
			 format_percent(share).text);
}
