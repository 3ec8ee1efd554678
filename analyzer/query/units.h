/* Numbers as people read them. Use the results in place: printf("%s", format_count(n).text). */
#pragma once

#include <stdint.h>

enum {
	LEAST_HEX_OFFSET = 1024
};

struct short_text {
	char text[40];
};

struct short_text format_count(int64_t count);	   /* 41,230 */
struct short_text format_bytes(double bytes);	   /* 8.0 MiB */
struct short_text format_duration(double time_ns); /* 1.25 s */
struct short_text format_offset(int64_t offset);   /* +8, +0x4000 */
/* 10.002 s: with the digits that tell it from the times a step before and after. */
struct short_text format_instant(double time_ns, double step_ns);
/* 61%. Only none is 0% and only all is 100%. */
struct short_text format_percent(double share);

/* For "%zu thread%s". */
static inline const char *plural(int64_t count)
{
	return count == 1 ? "" : "s";
}
