#include "analyzer/query/units.h"

#include <inttypes.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>

#include "base/number.h"

struct short_text format_count(int64_t count)
{
	char digits[24];
	int length = snprintf(digits, sizeof(digits), "%" PRId64, count);
	struct short_text out = { 0 };
	char *end = out.text;
	for (int i = 0; i < length; i++) {
		if (i && digits[i - 1] != '-' && (length - i) % 3 == 0)
			*end++ = ',';
		*end++ = digits[i];
	}
	return out;
}

struct short_text format_bytes(double bytes)
{
	static const char *const units[] = { "B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB" };
	size_t unit = 0;
	for (; fabs(bytes) >= 1024 && unit + 1 < COUNT_OF(units); unit++)
		bytes /= 1024;
	struct short_text out;
	snprintf(out.text, sizeof(out.text), "%.*f %s", unit && fabs(bytes) < 9.95, bytes,
		 units[unit]);
	return out;
}

/* With as many decimals as three digits take, or if it is not 0, as `step_ns` takes. */
static struct short_text format_time(double time_ns, double step_ns)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	if (time_ns == 0)
		return (struct short_text){ "0 s" };
	double time = time_ns, unit_ns = 1;
	double limit = step_ns > 0 ? 1000 : 999.5; /* what would be rounded to 1000 */
	size_t unit = 0;
	for (; fabs(time) >= limit && unit + 1 < COUNT_OF(units); unit++) {
		time /= 1000;
		unit_ns *= 1000;
	}
	int decimals = unit ? (fabs(time) < 9.995) + (fabs(time) < 99.95) : 0;
	if (step_ns > 0)
		decimals = (int)fmax(0, ceil(log10(unit_ns / step_ns)));
	struct short_text out;
	snprintf(out.text, sizeof(out.text), "%.*f %s", decimals, time, units[unit]);
	return out;
}

struct short_text format_duration(double time_ns)
{
	return format_time(time_ns, 0);
}

struct short_text format_instant(double time_ns, double step_ns)
{
	return format_time(time_ns, step_ns);
}

struct short_text format_offset(int64_t offset)
{
	struct short_text out;
	if (offset < LEAST_HEX_OFFSET)
		snprintf(out.text, sizeof(out.text), "%+" PRId64, offset);
	else
		snprintf(out.text, sizeof(out.text), "+0x%" PRIx64, (uint64_t)offset);
	return out;
}

struct short_text format_percent(double share)
{
	if (share > 0 && share <= 0.005)
		return (struct short_text){ "<1%" };
	struct short_text out;
	/* The margin is for sums of shares that rounding left just short of 1. */
	bool nearly_all = share > 0.99 && share < 1 - 1e-9;
	snprintf(out.text, sizeof(out.text), "%.0f%%", nearly_all ? 99 : share * 100);
	return out;
}
