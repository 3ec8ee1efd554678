#include "base/quantity.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

struct suffix {
	const char *names;
	double worth;
};

/* The first of each list is what a bare number counts. */
static const struct suffix count_units[] = {
	{ "", 1 }, { "k", 1e3 }, { "m", 1e6 }, { "g", 1e9 }, { 0 },
};
static const struct suffix byte_units[] = {
	{ "b byte bytes", 1 },
	{ "k kb ki kib", 1 << 10 },
	{ "m mb mi mib", 1 << 20 },
	{ "g gb gi gib", 1 << 30 },
	{ 0 },
};
static const struct suffix time_units[] = {
	{ "s sec secs second seconds", 1e9 },
	{ "ns nsec", 1 },
	{ "us µs μs usec", 1e3 },
	{ "ms msec millisecond milliseconds", 1e6 },
	{ "m min mins minute minutes", 60e9 },
	{ "h hr hrs hour hours", 3600e9 },
	{ "d day days", 86400e9 },
	{ 0 },
};

/* Steps over a number and its unit. A long double holds every 64-bit number exactly. */
static const struct suffix *read_term(const char **at, const struct suffix *units,
				      long double *value)
{
	char *end;
	*value = strtold(*at, &end);
	if (end == *at || !(isdigit((unsigned char)**at) || **at == '.'))
		return NULL;
	end += strspn(end, " ");
	size_t length = strcspn(end, "0123456789 ");
	*at = end + length + strspn(end + length, " ");
	for (const struct suffix *unit = units; unit->names; unit++) {
		if (length ? text_lists(unit->names, end, length) : !*end) {
			*value *= unit->worth;
			return unit;
		}
	}
	return NULL;
}

/* Only times have several terms, and then each names a smaller unit than the one before. */
static bool read_quantity(const char *text, size_t length, const struct suffix *units,
			  long double *sum)
{
	char copy[64] = { 0 };
	if (!length || length >= sizeof(copy))
		return false;
	memcpy(copy, text, length);
	const struct suffix *before = NULL;
	*sum = 0;
	for (const char *at = copy + strspn(copy, " "); *at;) {
		long double value;
		const struct suffix *unit = read_term(&at, units, &value);
		if (!unit || (before && (units != time_units || unit->worth >= before->worth ||
					 !isalpha((unsigned char)copy[length - 1]))))
			return false;
		*sum += value;
		before = unit;
	}
	return before != NULL;
}

bool quantity_count(const char *text, size_t length, uint64_t *count)
{
	long double value;
	/* In binary, 1.1k is not quite whole. */
	if (!read_quantity(text, length, count_units, &value) || value > UINT64_MAX ||
	    fabsl(value - roundl(value)) > 1e-6L)
		return false;
	*count = (uint64_t)roundl(value);
	return true;
}

bool quantity_bytes(const char *text, size_t length, uint64_t *bytes)
{
	long double value;
	if (!read_quantity(text, length, byte_units, &value) || value > UINT64_MAX)
		return false;
	*bytes = (uint64_t)roundl(value);
	return true;
}

bool quantity_duration(const char *text, size_t length, int64_t *time_ns)
{
	long double value;
	if (!read_quantity(text, length, time_units, &value))
		return false;
	*time_ns = value < INT64_MAX ? (int64_t)roundl(value) : INT64_MAX;
	return true;
}
