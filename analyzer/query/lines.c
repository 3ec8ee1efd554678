#include "analyzer/query/lines.h"

#include "analyzer/query/lines.sql.h"

struct error *lines_group(struct report *report)
{
	int64_t grouped;
	TRY(db_integer(report->db, &grouped, sql_is_grouped));
	return grouped ? NULL : db_exec(report->db, sql_group);
}
