#include "analyzer/names/dwarf/debuginfod.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

typedef void *begin_function(void);
/* A size of 0 says that the id is in hex. */
typedef int find_function(void *client, const char *id, int id_size, char **path);
typedef void end_function(void *client);

int debuginfod_fetch(const char *what, const char *build_id)
{
	const char *servers = getenv("DEBUGINFOD_URLS");
	if (!servers || !*servers)
		return -1;
	/* Loaded only now, since it brings in curl and TLS, and left loaded, as they expect. */
	void *library = dlopen("libdebuginfod.so.1", RTLD_LAZY | RTLD_LOCAL);
	if (!library)
		return -1;
	char name[64];
	snprintf(name, sizeof(name), "debuginfod_find_%s", what);
	begin_function *begin = (begin_function *)dlsym(library, "debuginfod_begin");
	find_function *find = (find_function *)dlsym(library, name);
	end_function *end = (end_function *)dlsym(library, "debuginfod_end");
	void *client = begin && find && end ? begin() : NULL;
	if (!client)
		return -1;
	int fd = find(client, build_id, 0, NULL);
	end(client);
	return fd < 0 ? -1 : fd;
}
