#include "analyzer/names/dwarf/debuginfod.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/cleanup.h"
#include "base/progress.h"
#include "base/text.h"

typedef void *begin_function(void);
/* A size of 0 says that the id is in hex. */
typedef int find_function(void *client, const char *id, int id_size, char **path);
typedef int find_source_function(void *client, const char *id, int id_size, const char *source,
				 char **path);
typedef void watch_function(void *client, int (*watcher)(void *client, long done, long total));
typedef void end_function(void *client);

static struct download {
	const char *what, *name;
	long shown_mb;
} download;

static bool has_servers(void)
{
	const char *servers = getenv("DEBUGINFOD_URLS");
	return servers && *servers;
}

/* Loaded only when needed, since it brings in curl and TLS, and left loaded, as they expect. */
static void *load_library(void)
{
	return has_servers() ? dlopen("libdebuginfod.so.1", RTLD_LAZY | RTLD_LOCAL) : NULL;
}

static int show_download(void *client, long done_bytes, long total_bytes)
{
	(void)client;
	long done_mb = done_bytes / 1000000, total_mb = total_bytes / 1000000;
	if (TAKE_OR(download.shown_mb, done_mb) == done_mb)
		return 0;
	if (total_mb > 0)
		progress_detail("downloading %s (%s), %ld of %ld MB", download.name, download.what,
				done_mb, total_mb);
	else
		progress_detail("downloading %s (%s)", download.name, download.what);
	return 0;
}

int debuginfod_fetch(const char *what, const char *build_id, const char *path)
{
	void *library = load_library();
	if (!library)
		return -1;
	char name[64];
	snprintf(name, sizeof(name), "debuginfod_find_%s", what);
	void *find = dlsym(library, name);
	begin_function *begin = (begin_function *)dlsym(library, "debuginfod_begin");
	watch_function *watch = (watch_function *)dlsym(library, "debuginfod_set_progressfn");
	end_function *end = (end_function *)dlsym(library, "debuginfod_end");
	void *client = begin && find && watch && end ? begin() : NULL;
	if (!client)
		return -1;
	download = (struct download){ what, text_basename(path), .shown_mb = -1 };
	show_download(client, 0, 0);
	watch(client, show_download);
	int fd = text_equal(what, "source")
			 ? ((find_source_function *)find)(client, build_id, 0, path, NULL)
			 : ((find_function *)find)(client, build_id, 0, NULL);
	end(client);
	return fd < 0 ? -1 : fd;
}

const char *debuginfod_remedy(void)
{
	if (!has_servers())
		return "set DEBUGINFOD_URLS to a server that has";
	return load_library() ? "have a server in DEBUGINFOD_URLS offer"
			      : "install libdebuginfod, which DEBUGINFOD_URLS needs, to fetch";
}
