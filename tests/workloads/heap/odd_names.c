/* Names and types that change their length when they are made printable, or are cut. */
#include <loadstone.h>

#include "touch.h"

static void use(const char *name, const char *type)
{
	void *block = malloc(BYTES);
	loadstone_name_typed(block, BYTES, name, type);
	free(touch(block));
}

int main(void)
{
	char name[300] = "", type[300] = "";
	memset(name, 'x', 254);
	memcpy(name + 254, "\xc3\xa9", 3);
	memset(type, 'y', sizeof(type) - 1);
	prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
	use("table\xc2\x85", "row");
	use("\xe2\x81\xa6\xc2\x9b", "a\xc2\x85"
				    "b");
	use("two\nlines", NULL);
	use("\xff\xc3\xa9", "\n");
	use(name, type);
	return 0;
}
