#include "collector/source/pmu/pmu.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>

#include "base/cursor.h"
#include "base/file.h"
#include "base/number.h"
#include "base/text.h"
#include "collector/source/pmu/event_spelling.h"

/* Where a term's value goes: into the set bits of `mask`, lowest first. */
struct pmu_format {
	unsigned word; /* 0 for config, 1 for config1, 2 for config2 */
	uint64_t mask;
};

static const char *const word_names[] = { "config", "config1", "config2" };

static bool has_file(const char *pmu, const char *folder, const char *name)
{
	char path[PATH_MAX];
	snprintf(path, sizeof(path), PMU_FOLDER "/%s/%s/%s", sysfs_root(), pmu, folder, name);
	return *name && *name != '.' && access(path, F_OK) == 0;
}

bool pmu_exists(const char *name)
{
	return has_file(name, ".", "type");
}

bool pmu_has(const struct pmu *pmu, const char *folder, const char *name)
{
	return has_file(pmu->name, folder, name);
}

static struct error *read_cpus(struct pmu *pmu, const struct id_set *online)
{
	pmu->cpus = *online;
	if (!pmu_has(pmu, ".", "cpus"))
		return NULL;
	AUTO_FREE char *list = NULL;
	TRY(file_read(&list, NULL, PMU_FOLDER "/%s/cpus", sysfs_root(), pmu->name));
	struct error *error = id_set_parse(&pmu->cpus, list);
	if (error)
		return error_wrap(error, "the CPUs of PMU %s", pmu->name);
	for (size_t i = 0; i < COUNT_OF(online->words); i++)
		pmu->cpus.words[i] &= online->words[i];
	return NULL;
}

struct error *pmu_read(const char *name, const struct id_set *online, struct pmu *pmu)
{
	int64_t type = 0;
	TRY(file_read_number(&type, 10, PMU_FOLDER "/%s/type", sysfs_root(), name));
	snprintf(pmu->name, sizeof(pmu->name), "%.*s", PMU_NAME_SIZE - 1, name);
	pmu->type = (uint32_t)type;
	return read_cpus(pmu, online);
}

bool pmu_is_core(const char *name)
{
	return text_equal(name, "cpu") || text_starts_with(name, "cpu_");
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(((const struct pmu *)a)->name, ((const struct pmu *)b)->name);
}

DEFINE_AUTO(DIR, closedir);

struct error *pmu_list_cores(const struct id_set *online, struct pmus *pmus)
{
	char path[PATH_MAX];
	snprintf(path, sizeof(path), PMU_FOLDER, sysfs_root());
	AUTO(closedir) DIR *folder = opendir(path);
	if (!folder)
		return errno == ENOENT ? NULL : error_errno(errno, "cannot read %s", path);
	for (const struct dirent *entry; (entry = readdir(folder));) {
		if (!pmu_is_core(entry->d_name) || !pmu_exists(entry->d_name))
			continue;
		struct pmu pmu;
		TRY(pmu_read(entry->d_name, online, &pmu));
		if (id_set_count(&pmu.cpus))
			TRY_ALLOC(vec_push(&pmus->list, pmu));
	}
	vec_sort(&pmus->list, compare_names);
	return NULL;
}

/* From a format file's text, such as "config:8-15,40-47". */
static bool parse_format(struct cursor text, struct pmu_format *format)
{
	struct cursor line = cursor_until(&text, '\n');
	*format = (struct pmu_format){ 0 };
	if (!cursor_accept(&line, "config"))
		return false;
	format->word = cursor_accept(&line, "1") ? 1 : cursor_accept(&line, "2") ? 2 : 0;
	if (!cursor_accept(&line, ":"))
		return false;
	do {
		uint64_t low = cursor_number(&line, 10);
		uint64_t high = cursor_accept(&line, "-") ? cursor_number(&line, 10) : low;
		if (line.failed || low > high || high > 63)
			return false;
		format->mask |= UINT64_MAX >> (63 - high) & UINT64_MAX << low;
	} while (cursor_accept(&line, ","));
	return !cursor_left(&line);
}

static struct error *read_format(const struct pmu *pmu, const char *term, struct pmu_format *format)
{
	for (unsigned word = 0; word < COUNT_OF(word_names); word++) {
		*format = (struct pmu_format){ word, UINT64_MAX };
		if (text_equal(term, word_names[word]))
			return NULL;
	}
	if (!pmu_has(pmu, "format", term))
		return error_new("PMU %s has no event or term '%s'; see " PMU_FOLDER
				 "/%s/{events,format}",
				 pmu->name, term, sysfs_root(), pmu->name);
	AUTO_FREE char *text = NULL;
	TRY(file_read(&text, NULL, PMU_FOLDER "/%s/format/%s", sysfs_root(), pmu->name, term));
	if (!parse_format(cursor_over(text, strlen(text)), format))
		return error_new(PMU_FOLDER "/%s/format/%s is not a format such as config:0-7",
				 sysfs_root(), pmu->name, term);
	return NULL;
}

static uint64_t lowest_bit(uint64_t bits)
{
	return bits & -bits;
}

struct error *pmu_set(const struct pmu *pmu, const char *term, uint64_t value,
		      struct perf_event_attr *attr)
{
	struct pmu_format format;
	TRY(read_format(pmu, term, &format));
	uint64_t spread = 0, rest = value;
	for (uint64_t bits = format.mask; bits; bits &= bits - 1, rest >>= 1)
		spread |= rest & 1 ? lowest_bit(bits) : 0;
	if (rest)
		return error_new("%s=%" PRIu64 " is too large: PMU %s takes at most %" PRIu64, term,
				 value, pmu->name,
				 UINT64_MAX >> (64 - __builtin_popcountll(format.mask)));
	__u64 *words[] = { &attr->config, &attr->config1, &attr->config2 };
	*words[format.word] = (*words[format.word] & ~format.mask) | spread;
	return NULL;
}

struct error *pmu_get(const struct pmu *pmu, const char *term, const struct perf_event_attr *attr,
		      uint64_t *value)
{
	*value = 0;
	if (!pmu_has(pmu, "format", term))
		return NULL;
	struct pmu_format format;
	TRY(read_format(pmu, term, &format));
	const uint64_t words[] = { attr->config, attr->config1, attr->config2 };
	for (uint64_t bits = format.mask, place = 1; bits; bits &= bits - 1, place <<= 1)
		*value |= words[format.word] & lowest_bit(bits) ? place : 0;
	return NULL;
}

struct error *pmu_set_event(const struct pmu *pmu, const char *name, struct perf_event_attr *attr)
{
	AUTO_FREE char *text = NULL;
	TRY(file_read(&text, NULL, PMU_FOLDER "/%s/events/%s", sysfs_root(), pmu->name, name));
	/* Some kernels leave stray bytes after the terms. */
	size_t length = 0;
	while (isascii(text[length]) && isprint((unsigned char)text[length]))
		length++;
	struct cursor terms = cursor_over(text, length);
	do {
		struct event_term term;
		struct error *error = event_spelling_next_term(&terms, &term);
		/* The few events that suggest a period get ours. */
		if (!error && !text_equal(term.name, "period"))
			error = pmu_set(pmu, term.name, term.value, attr);
		if (error)
			return error_wrap(error, "%s/events/%s in sysfs", pmu->name, name);
	} while (cursor_left(&terms));
	return NULL;
}
