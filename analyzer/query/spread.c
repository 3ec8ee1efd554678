#include "analyzer/query/spread.h"

#include "analyzer/query/spread.sql.h"

struct error *spread_pick(struct report *report)
{
	TRY(db_exec(report->db, sql_create));
	return db_run(report->db, sql_pick, DB_INT(SPREAD_ROWS));
}
