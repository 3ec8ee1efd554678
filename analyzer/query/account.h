/*
 * Where all the CPU time went, the kernel's included. It is of whole recordings: a filter can
 * choose among those, but the kernel's time is not known by thread, moment or object.
 */
#pragma once

#include "analyzer/query/report.h"

#define MUCH_KERNEL_SHARE (1.0 / 3)

enum account_part {
	ACCOUNT_DATA,
	ACCOUNT_COMPUTE,
	ACCOUNT_SPIN,
	ACCOUNT_KERNEL,
	ACCOUNT_UNKNOWN,
	ACCOUNT_PARTS,
};

struct account {
	struct account_entry {
		int64_t samples; /* of a timer */
		double cpu_ns;
	} parts[ACCOUNT_PARTS], all;
	bool is_whole;	   /* else `all` is only the time that was sampled */
	bool knows_kernel; /* else the kernel's time is unknown, or left out */
};

/* As JSON and SQL spell it, and as people read it. */
const char *account_part_key(enum account_part part);
const char *account_part_label(enum account_part part);

MUST_CHECK struct error *account_read(const struct report *report, struct account *account);
/* False if the part's time, if any, is counted as unknown. */
bool account_measures(const struct account *account, enum account_part part);
/* From 0 to 1. Without any measure of time, all of it is unknown. */
double account_share(const struct account *account, enum account_part part);
/* The part of all the time that the report's shares are of. */
double account_sampled_share(const struct account *account, const struct report *report);
/* Whether so much went to the kernel, unsampled, that the report's shares can mislead. */
bool account_hides_kernel(const struct account *account, const struct report *report);
