#include "analyzer/present/diff/turnover.h"

#include "analyzer/diagnose/findings.h"
#include "base/text.h"

static const struct column columns[] = {
	{ "status", COLUMN_TEXT, "", ALERT },
	{ "kind", COLUMN_TEXT, "" },
	{ "subject", COLUMN_NAME, .flags = DATA_ONLY },
	{ "label", COLUMN_NAME, "" },
	{ "tag", COLUMN_TEXT, "", DIM, 1 },
	{ "share_before", COLUMN_SHARE, .flags = DATA_ONLY },
	{ "share_after", COLUMN_SHARE, .flags = DATA_ONLY },
	{ "evidence", COLUMN_TEXT, .flags = DATA_ONLY },
	{ "advice", COLUMN_TEXT, .flags = DATA_ONLY },
	{ "story", COLUMN_DETAIL, .flags = SHOW_ONLY },
	{ 0 },
};

static bool is_same(const struct pairing *pairing, const struct finding *before,
		    const struct finding *after)
{
	const struct pair *earlier = pairing_of_object(pairing, BEFORE, before->object_id);
	const struct pair *later = pairing_of_object(pairing, AFTER, after->object_id);
	/* A finding about a type names only the hottest of its objects, which may change. */
	return text_equal(before->kind, after->kind) &&
	       ((earlier && earlier == later) ||
		(text_equal(before->label, after->label) &&
		 !(later && text_equal(later->label, after->label))));
}

/* The finding of the other capture that is about the same thing, or NULL. */
static const struct finding *counterpart(const struct pairing *pairing, enum diff_side side,
					 const struct finding *finding,
					 const struct findings *others)
{
	VEC_FOREACH(other, &others->list)
		if (side == BEFORE ? is_same(pairing, finding, other)
				   : is_same(pairing, other, finding))
			return other;
	return NULL;
}

static struct error *add_row(struct table *table, const struct finding *before,
			     const struct finding *after, const char *status)
{
	const struct finding *it = after ? after : before;
	return table_add(table, { "status", DB_TEXT(status) }, { "kind", DB_TEXT(it->kind) },
			 { "subject", DB_TEXT(it->subject) }, { "label", DB_TEXT(it->label) },
			 { "tag", DB_TEXT(it->tag) },
			 { "share_before", before ? DB_REAL(before->share) : DB_NULL },
			 { "share_after", after ? DB_REAL(after->share) : DB_NULL },
			 { "evidence", DB_TEXT(it->evidence) }, { "advice", DB_TEXT(it->advice) },
			 { "story", DB_TEXT(before ? NULL : it->advice) });
}

/* A finding that one capture lacks may only have lacked evidence there. */
static struct error *add_doubts(struct table *table, const struct report *report,
				const struct findings *findings)
{
	if (!findings->too_thin && report->totals.addressed < FEW_SAMPLES)
		TRY(notes_add(&table->notes, "%s: too few samples have a data address to tell.",
			      report->db->path));
	VEC_FOREACH(doubt, &findings->doubts.lines)
		TRY(notes_add(&table->notes, "%s: %s", report->db->path, *doubt));
	return NULL;
}

struct error *turnover_tabulate(struct report *const reports[], const struct pairing *pairing,
				struct document *document)
{
	AUTO_FINDINGS struct findings before = { 0 }, after = { 0 };
	TRY(findings_collect(reports[BEFORE], &before));
	TRY(findings_collect(reports[AFTER], &after));
	struct table *table;
	TRY(document_add_table(document, "findings", columns, &table));

	VEC_FOREACH(it, &after.list) {
		if (counterpart(pairing, AFTER, it, &before))
			continue;
		bool is_new = findings_rule_out(&before, it);
		TRY(add_row(table, NULL, it, is_new ? "appeared" : "unknown"));
		if (!is_new)
			TRY(add_doubts(table, reports[BEFORE], &before));
	}
	VEC_FOREACH(it, &before.list) {
		if (counterpart(pairing, BEFORE, it, &after))
			continue;
		bool is_gone = findings_rule_out(&after, it);
		TRY(add_row(table, it, NULL, is_gone ? "went" : "unknown"));
		if (!is_gone)
			TRY(add_doubts(table, reports[AFTER], &after));
	}
	VEC_FOREACH(it, &after.list) {
		const struct finding *earlier = counterpart(pairing, AFTER, it, &before);
		if (earlier)
			TRY(add_row(table, earlier, it, "stayed"));
	}
	if (table->row_count)
		return table_set_title(table, "Findings");
	if (before.too_thin || after.too_thin)
		return add_doubts(table, reports[after.too_thin ? AFTER : BEFORE],
				  after.too_thin ? &after : &before);
	return table_set_title(table, "No findings in either%s.",
			       before.doubts.lines.count || after.doubts.lines.count
				       ? ", in what could be judged"
				       : "");
}
