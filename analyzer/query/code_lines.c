#include "analyzer/query/code_lines.h"

#include "analyzer/query/code_lines.sql.h"

struct error *code_lines_name(struct report *report)
{
	return db_exec(report->db, sql_create_names);
}

struct error *code_lines_group(struct report *report)
{
	int64_t grouped;
	TRY(db_integer(report->db, &grouped, sql_is_grouped));
	return grouped ? NULL : db_exec(report->db, sql_group);
}
