#include "analyzer/query/cell_text.h"

#include <inttypes.h>
#include <math.h>

#include "analyzer/query/auto_json.h"
#include "analyzer/query/units.h"
#include "base/text.h"

static char *share_text(double share, const char *sign)
{
	if (share > 0 && share < 0.0005 && !*sign)
		return strdup("<0.1%");
	return text_format("%s%.1f%%", sign, share * 100);
}

static char *number_text(const struct column *column, struct db_value value)
{
	double real = value_as_real(value);
	bool whole = value.type == SQLITE_INTEGER;
	const char *sign = column->flags & WITH_SIGN && real > 0 ? "+" : "";
	switch (column->kind) {
	case COLUMN_SHARE:
		return share_text(real, sign);
	case COLUMN_PERCENT:
		return text_format("%s%s", sign, format_percent(real).text);
	case COLUMN_MARGIN:
		return real > 0 ? text_format("±%.1f", ceil(real * 1000) / 10) : strdup("");
	case COLUMN_BYTES:
		return text_format("%s%s", sign, format_bytes(real).text);
	case COLUMN_DURATION:
		return text_format("%s%s", sign, format_duration(real).text);
	case COLUMN_OFFSET:
		return strdup(format_offset(whole ? value.integer : llround(real)).text);
	case COLUMN_FLAG:
		return strdup(real != 0 ? "yes" : "no");
	case COLUMN_COUNT:
		return text_format("%s%s", sign,
				   format_count(whole ? value.integer : llround(real)).text);
	default:
		if (!whole)
			return text_format("%s%.*g", sign, fabs(real) < 1e5 ? 6 : 15, real);
		return column->kind == COLUMN_HEX
			       ? text_format("0x%" PRIx64, (uint64_t)value.integer)
			       : text_format("%s%" PRId64, sign, value.integer);
	}
}

char *cell_list(const char *json)
{
	AUTO_FREE char *valid = strdup(json);
	if (!valid)
		return NULL;
	text_repair(valid);
	AUTO(json_decref) json_t *array = json_loads(valid, 0, NULL);
	if (!json_is_array(array))
		return TAKE(valid);
	AUTO_FREE char *list = strdup("");
	for (size_t i = 0; list && i < json_array_size(array); i++) {
		json_t *item = json_array_get(array, i);
		if (json_is_object(item) || json_is_array(item))
			return TAKE(valid);
		AUTO_FREE char *word =
			json_is_string(item)
				? strdup(json_string_value(item))
				: json_dumps(item, JSON_ENCODE_ANY | JSON_REAL_PRECISION(6));
		AUTO_FREE char *before = list;
		list = word ? text_format("%s%s%s", before, i ? ", " : "", word) : NULL;
	}
	return TAKE(list);
}

char *cell_text(const struct column *column, struct db_value value)
{
	if (value.type == SQLITE_INTEGER || value.type == SQLITE_FLOAT)
		return number_text(column, value);
	if (value.type != SQLITE_TEXT || !value.text)
		return strdup("");
	if (column->kind == COLUMN_JSON)
		return cell_list(value.text);
	return strdup(column->kind == COLUMN_PATH ? text_basename(value.text) : value.text);
}
