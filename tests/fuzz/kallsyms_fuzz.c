/* The input is the text of /proc/kallsyms. */
#include "collector/process/kernel/kallsyms.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	CLEANUP(kallsyms_clear) struct kallsyms table = { 0 };
	char *text = malloc(size + 1);
	if (!text)
		return 0;
	memcpy(text, data, size);
	error_free(kallsyms_parse(text, size, &table));
	kallsyms_address_of(&table, "_text");
	VEC_FOREACH(symbol, &table.symbols) {
		const struct kernel_symbol *found = kallsyms_at(&table, symbol->start);
		if (found && found->start != symbol->start)
			abort();
	}
	return 0;
}
