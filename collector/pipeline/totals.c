#include "collector/pipeline/totals.h"

#include "base/number.h"

enum {
	MISC_LOST_TO_FILTER = 1 << 15 /* perf's BPF filter dropped them, as the user asked */
};

void totals_count_loss(struct pipeline_totals *totals, const struct event *event,
		       const struct perf_record *record)
{
	/* Two kinds of record tell of the same full rings, so only the larger sum counts. */
	uint64_t in_rings = MAX(totals->lost_in_rings, totals->lost_in_all);
	if (record->type == PERF_RECORD_LOST) {
		bool side_band = event->role == EVENT_SIDE_BAND;
		*(side_band ? &totals->lost_other : &totals->lost_in_rings) += record->lost;
	} else if (!(record->misc & MISC_LOST_TO_FILTER)) {
		bool closing = record->has_time && !record->time_ns;
		*(closing ? &totals->lost_in_all : &totals->lost) += record->lost;
	}
	totals->lost += MAX(totals->lost_in_rings, totals->lost_in_all) - in_rings;
}

void totals_set_losses(struct pipeline_totals *totals, uint64_t samples, uint64_t others)
{
	/* The rest of `lost` stays: those are samples that the hardware dropped. */
	totals->lost += samples - totals->lost_in_rings;
	totals->lost_in_rings = samples;
	totals->lost_other = others;
}
