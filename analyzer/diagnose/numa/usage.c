#include "analyzer/diagnose/numa/usage.h"

#include "analyzer/diagnose/numa/placers.sql.h"
#include "analyzer/diagnose/numa/usage.sql.h"

static struct node_share read_node_share(const struct db_rows *rows, int column)
{
	return (struct node_share){ db_is_null_at(rows, column) ? -1 : (int)db_int_at(rows, column),
				    db_real_at(rows, column + 1) };
}

static struct usage read_usage(const struct db_rows *rows)
{
	return (struct usage){
		.object_id = db_int_at(rows, 0),
		.recording_id = db_int_at(rows, 1),
		.samples = db_int_at(rows, 2),
		.placed = db_int_at(rows, 3),
		.remote_cost = db_real_at(rows, 4),
		.used = db_int_at(rows, 5),
		.remote = db_int_at(rows, 6),
		.threads = db_int_at(rows, 7),
		.extent_bytes = db_int_at(rows, 8),
		.cpu = read_node_share(rows, 9),
		.user_count = (int)db_int_at(rows, 11),
		.users = db_text_at(rows, 12),
		.memory = read_node_share(rows, 13),
		.cpuless = read_node_share(rows, 15),
		.write_share = db_real_at(rows, 17),
		.busiest_thread_share = db_real_at(rows, 18),
		.away_share = db_real_at(rows, 19),
		.page_size = db_int_at(rows, 20),
		.one_node = db_int_at(rows, 21),
		.only_faults = db_int_at(rows, 22),
		.sees_writes = db_int_at(rows, 23),
		.placer = { .cpu = read_node_share(rows, 24),
			    .threads = db_int_at(rows, 26),
			    .thread = db_text_at(rows, 27),
			    .code = db_text_at(rows, 28) },
		.is_stack = db_int_at(rows, 29),
	};
}

struct error *usage_visit_all(struct report *report, usage_visitor *visit, void *context)
{
	TRY(db_exec(report->db, sql_remove_usage));
	TRY(db_exec(report->db, sql_create_facts));
	TRY(db_exec(report->db, placers_sql));
	TRY(db_exec(report->db, sql_create_uses));
	AUTO_ROWS struct db_rows rows = { 0 };
	TRY(db_query(report->db, &rows, sql_list_usages));
	while (db_next(&rows)) {
		struct usage usage = read_usage(&rows);
		TRY(visit(context, &usage));
	}
	return db_rows_error(&rows);
}
