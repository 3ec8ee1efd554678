/* The input is the text of a sysfs tree's files, with a NUL after each. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/cursor.h"
#include "base/number.h"
#include "collector/pages/topology.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define SYSTEM "devices/system"
#define NODE SYSTEM "/node/node1"

static const char *const folders[] = { "devices",      SYSTEM, SYSTEM "/memory",
				       SYSTEM "/node", NODE,   NODE "/memory3" };
static const char *const files[] = {
	SYSTEM "/node/online", SYSTEM "/node/possible", SYSTEM "/memory/block_size_bytes",
	NODE "/cpulist",       NODE "/cpumap",		NODE "/meminfo",
	NODE "/distance",
};
static char root[] = "/tmp/loadstone-fuzz-XXXXXX";
static int root_fd = -1;

static void remove_tree(void)
{
	for (size_t i = 0; i < COUNT_OF(files); i++)
		unlinkat(root_fd, files[i], 0);
	for (size_t i = COUNT_OF(folders); i--;)
		unlinkat(root_fd, folders[i], AT_REMOVEDIR);
	rmdir(root);
}

static void make_tree(void)
{
	if (!mkdtemp(root) || (root_fd = open(root, O_DIRECTORY)) < 0)
		abort();
	for (size_t i = 0; i < COUNT_OF(folders); i++)
		mkdirat(root_fd, folders[i], 0700);
	setenv("LOADSTONE_SYSFS", root, 1);
	atexit(remove_tree);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (root_fd < 0)
		make_tree();
	struct cursor input = cursor_over(data, size);
	for (size_t i = 0; i < COUNT_OF(files); i++) {
		struct cursor text = cursor_until(&input, 0);
		unlinkat(root_fd, files[i], 0);
		AUTO_CLOSE int fd = openat(root_fd, files[i], O_WRONLY | O_CREAT, 0600);
		if (fd < 0 || (cursor_left(&text) && write(fd, text.at, cursor_left(&text)) < 0))
			abort();
	}
	AUTO(topology_free) struct topology *topology = NULL;
	if (topology_read(&topology))
		abort(); /* no text is an error */
	int node = topology_memory_node(topology, UINT64_C(3) << 27);
	if (node < -1 || node >= TOPOLOGY_NODE_LIMIT)
		abort();
	return 0;
}
