/* The text of /proc, and the other small texts that a recording parses. */
#include "base/id_set.h"
#include "collector/process/proc/proc.h"
#include "collector/session/watch_symbol.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = calloc(size + 1, 1);
	if (!text)
		return 0;
	memcpy(text, data, size);
	proc_stat_parse(text, size, &(struct proc_stat){ 0 });
	error_free(id_set_parse(&(struct id_set){ 0 }, text));
	error_free(watch_spec_parse(text, &(struct watch_spec){ 0 }));

	CLEANUP(proc_maps_clear) struct proc_maps maps = { 0 };
	error_free(proc_maps_parse(text, size, &maps));
	uint64_t covered = 0;
	VEC_FOREACH(line, &maps.lines) {
		if (line->start < covered || !line->size || !*line->name)
			abort();
		covered = line->start + line->size;
	}

	CLEANUP(area_list_clear) struct area_list list = { 0 };
	char *counts = calloc(size + 1, 1);
	if (!counts || !vec_push(&list.areas, (struct kernel_area){ 0x1000, 0x100000 }))
		abort();
	error_free(proc_numa_maps_parse(memcpy(counts, data, size), size, &list));
	return 0;
}
