#include "analyzer/diagnose/numa/usage.h"

#include "analyzer/diagnose/numa/placers.h"
#include "analyzer/diagnose/numa/residence.sql.h"
#include "analyzer/diagnose/numa/usage.sql.h"

static struct node_share read_node_share(const struct db_rows *rows, const char *node,
					 const char *share)
{
	return (struct node_share){
		.node = db_is_null(rows, node) ? -1 : (int)db_int(rows, node),
		.share = db_real(rows, share),
	};
}

static struct usage read_usage(const struct db_rows *rows)
{
	return (struct usage){
		.object_id = db_int(rows, "object_id"),
		.recording_id = db_int(rows, "recording_id"),
		.samples = db_int(rows, "samples"),
		.placed = db_int(rows, "placed"),
		.cached = db_int(rows, "cached"),
		.not_beyond = db_int(rows, "not_beyond"),
		.cached_share = db_real(rows, "cached_share"),
		.remote_cost = db_real(rows, "remote_cost"),
		.remote_store_cost = db_real(rows, "remote_store_cost"),
		.used = db_real(rows, "used"),
		.remote = db_real(rows, "remote"),
		.threads = db_int(rows, "threads"),
		.extent_bytes = db_int(rows, "extent_bytes"),
		.cpu = read_node_share(rows, "cpu_node", "cpu_share"),
		.user_count = (int)db_int(rows, "user_count"),
		.users = db_text(rows, "users"),
		.memory = read_node_share(rows, "memory_node", "memory_share"),
		.cpuless = read_node_share(rows, "cpuless_node", "cpuless_share"),
		.write_share = db_real(rows, "write_share"),
		.busiest_thread_share = db_real(rows, "busiest_thread_share"),
		.away_share = db_real(rows, "away_share"),
		.page_size = db_int(rows, "page_size"),
		.one_node = db_int(rows, "one_node"),
		.only_faults = db_int(rows, "only_faults"),
		.sees_writes = db_int(rows, "sees_writes"),
		.placer = { .cpu = read_node_share(rows, "placer_node", "placer_share"),
			    .threads = db_int(rows, "placer_threads"),
			    .thread = db_text(rows, "placer_thread"),
			    .code = db_text(rows, "placer_code"),
			    .was_full = db_int(rows, "placer_was_full") },
		.user_was_full = db_int(rows, "user_was_full"),
		.resident_bytes = db_real(rows, "resident_bytes"),
		.policy = db_text(rows, "policy"),
		.moved_bytes = db_real(rows, "moved_bytes"),
		.returned_bytes = db_real(rows, "returned_bytes"),
		.returns = db_int(rows, "returns"),
		.is_stack = db_int(rows, "is_stack"),
		.is_tls = db_int(rows, "is_tls"),
		.size_bytes = db_int(rows, "size_bytes"),
		.language = language_named(db_text(rows, "language")),
	};
}

struct error *usage_visit_all(struct report *report, usage_visitor *visit, void *context)
{
	TRY(db_exec(report->db, sql_create_usage));
	TRY(placers_find(report));
	TRY(db_exec(report->db, residence_sql));
	int64_t has_one_node;
	TRY(db_integer(report->db, &has_one_node, sql_has_one_node));
	if (!has_one_node)
		TRY(db_exec(report->db, sql_fill_uses));
	AUTO_ROWS struct db_rows rows = { 0 };
	TRY(db_query(report->db, &rows, sql_list_usages));
	while (db_next(&rows)) {
		struct usage usage = read_usage(&rows);
		TRY(visit(context, &usage));
	}
	return db_rows_error(&rows);
}
