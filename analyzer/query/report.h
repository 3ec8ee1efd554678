/*
 * A capture, filtered and weighed, for views to query. report_open adds these to the connection;
 * none of them holds first touches, except where that is said:
 *
 *   chosen_facts     the rows of `facts` that pass the filter, with more columns:
 *                      cost         its amount of the metric; 0 for events of another kind
 *                      variance     of that cost, for share_error()
 *                      store_cost   its stores, by period
 *                      relative_period   in mean periods of its event, so that those of loads
 *                                   and of stores can be added
 *                      even_samples the lesser of that and `samples`: frequency mode's first
 *                                   samples have tiny periods, and are no evidence
 *                      is_store_event   its event counts only stores, beside one for loads
 *                      remote       0 or 1; NULL if unknown, or the machine has one node
 *                      placed_node  mem_node, unless the address is only `nearby`
 *                      is_cached    a cache of the CPU's node served it; 0 also without a level;
 *                                   NULL for one such as LFB or "L1 miss", which leaves that open
 *                      places_page  it is a page fault that gave a page its memory
 *                      program_id   its process's executable; if unknown, space_id negated
 *                      only_offset  the offset, if all its samples have the same one
 *                      task_id, space_id, recording_id, event_id, op, level, hitm, tlb_miss,
 *                      locked, addr_quality, cpu_node, mem_node, node_gap, page_size, part,
 *                      writes_back
 *   chosen_rows      the same for `named_rows`, with `true_period`, the first four of those
 *                    and most of the access's columns. Slow: it reads every sample.
 *   chosen_sums      chosen_facts, but those that agree in every id and attribute that the query
 *                    reads come as one row. That is much quicker. It gives the same result if the
 *                    query only adds amounts, takes the least or most of offsets and times, and
 *                    tests whether there is a cost, a latency or an offset.
 *   capture_sums     such sums of all `facts`, first touches included, without costs or hiding.
 *                    These two and chosen_facts have no index (see fact_tables.h): put them first
 *                    in a join, and never in a correlated subquery.
 *   chosen_accesses  `accesses`, with recording_id, event_period, weight_kind, the traits of its
 *                    event (see `events` in recording.sql), and the factors of cost = samples x
 *                    per_sample + period x per_period + latency x per_latency.
 *   measures         each way to count each event: see metric.sql
 *   recording_traits recording_id, and what that recording can show:
 *                      sees_writes  one of its accesses does, so a lack of stores is evidence
 *                      only_faults  page faults are all that it knows about data
 *   chosen_phases    id, task_id, recording_id: those that pass --pid, --tid, --comm and --capture
 *   chosen_objects, chosen_types    id: what --object and --type match; empty if not given
 *   hidden_objects   id: the heap tracker, whose chosen facts and rows have no object or field
 *   object_labels    what people call each object: see object_labels.h
 *   line_names       what people call each instruction: see code_lines.h
 *   filter           one row: from_ns <= time_ns < to_ns, and which filters were given: by_time,
 *                    by_task, by_object, by_type, by_function and by_cpu. The samples of that time
 *                    lie from first_row to last_row.
 *   filtered_facts   the rows of `facts` that pass the filter, first touches included
 *
 *   share(cost)                     cost as a part of all that is chosen, from 0 to 1
 *   share_error(cost, variance)     half the 95% interval of that share
 *   store_share(store_cost)         NULL unless the metric leaves stores out
 *   heaviest(id, cost, samples)     aggregate: the id with most cost in the group, and
 *   heaviest_part(id, cost, samples)    its part of the group's
 *   basename(path), percent(share), bytes(count), offset_text(offset)    for text that people read
 *   short_title(title)              a process's, without its program's folder
 */
#pragma once

#include "analyzer/query/document.h"
#include "analyzer/query/filter.h"
#include "analyzer/query/metric.h"
#include "analyzer/query/object_labels.h"

enum {
	FEW_SAMPLES = 100 /* below it, a share can be 10 points off */
};

/* Of the chosen samples. */
struct totals {
	int64_t samples;
	int64_t addressed; /* with a data address */
	int64_t resolved;  /* in an object */
	int64_t typed;
	int64_t costly; /* the even samples that have a cost, on which the shares rest */
	double cost, variance, store_cost;
	double hidden_cost; /* the heap tracker's own */
	double whole_cost;  /* before the filter */
};

/* What the user asked of a view, for those that cannot leave it to whoever prints their tables. */
struct view_wishes {
	size_t top;	 /* rows; 0 if not given */
	bool for_screen; /* so without `top`, only the rows that matter */
	bool has_keys;	 /* the reader presses keys in `top`, and types no options */
	bool is_live;	 /* and the capture is only the last seconds of a run */
	bool assembly;
	const char *symfs;
	const char *input; /* the capture, for the commands that a reader is told to run; or NULL */
	size_t most_rows;  /* of a ranking, past which a view need only count them; 0 for all */
	bool for_page;	   /* a screen on which each object is also shown alone */
};

struct report {
	struct db *db;
	struct filter filter;
	bool filtered;
	bool rereads_rows; /* the facts could not answer the filter, so opening it is slow */
	struct view_wishes wishes; /* none, until the report's owner sets them */
	struct metric metric;
	struct fact_store *facts; /* behind chosen_facts and the sums */
	struct totals totals;
	int64_t recordings;
	bool has_hot_offsets;		       /* see analyzer/present/hot_offsets.h */
	bool has_hot_walks;		       /* see analyzer/diagnose/patterns/hot_walks.h */
	bool has_placements;		       /* see analyzer/diagnose/numa/placement.h */
	bool knows_call_graph, has_call_graph; /* see analyzer/present/stacks.h */
	struct notes filter_notes;	       /* filters that matched nothing */
};

/*
 * `db` comes from analysis_open and outlives the report, as does the filter's text. A connection
 * has one report at a time. `filter` may be NULL; `metric` too, for the one that suits the capture.
 */
MUST_CHECK struct error *report_open(struct db *db, const struct filter *filter, const char *metric,
				     struct report **report);
/* Gives it another filter. That is quicker than a new report, as the metric stays. */
MUST_CHECK struct error *report_refilter(struct report *report, const struct filter *filter);
void report_close(struct report *report);
DEFINE_AUTO(struct report, report_close);

double report_share(const struct report *report, double cost);
/* NULL unless the metric leaves stores out. */
struct db_value report_store_share(const struct report *report, double store_cost);
double report_share_error(const struct report *report, double cost, double variance);
/* Completes "cannot tell, as ..." if the source does not show which accesses are hot; else NULL. */
const char *report_source_doubt(const struct report *report);
/* The same if no chosen sample has a data address; else NULL. */
const char *report_why_no_data(const struct report *report);
