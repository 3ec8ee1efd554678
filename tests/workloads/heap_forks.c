/*
 * heap_forks BLOCKS WORKERS [SECONDS]: a server that fills its heap and then forks idle workers.
 * Each worker frees one inherited block and allocates one, and the server allocates one after each
 * fork. All the workers are alive at once, for so many seconds.
 */
#include <stdbool.h>

#include "heap/touch.h"

struct link {
	struct link *next;
};

SITE struct link *filling_site(struct link *next)
{
	struct link *link = keep(malloc(sizeof(*link)));
	EXPECT(link);
	link->next = next;
	return link;
}

SITE void *inherited_site(void)
{
	return keep(malloc(BYTES));
}

SITE void *worker_site(void)
{
	return keep(malloc(BYTES));
}

/* The last worker shows what it sees. The end of `release` lets them all go. */
static void work(struct link *list, void *inherited, int release, bool is_last)
{
	free(list);
	if (is_last)
		touch(inherited);
	free(inherited);
	void *own = worker_site();
	if (is_last)
		touch(own);
	_exit((int)read(release, own, 1));
}

int main(int count, char **arguments)
{
	EXPECT(count > 2);
	size_t blocks = strtoul(arguments[1], NULL, 10), workers = strtoul(arguments[2], NULL, 10);
	prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
	void *inherited = inherited_site();
	struct link *list = NULL;
	while (blocks--)
		list = filling_site(list);
	int release[2];
	EXPECT(pipe(release) == 0);
	for (size_t i = 1; i <= workers; i++) {
		pid_t child = fork();
		EXPECT(child >= 0);
		if (!child) {
			close(release[1]);
			work(list, inherited, release[0], i == workers);
		}
		list = filling_site(list);
	}
	sleep(count > 3 ? (unsigned)strtoul(arguments[3], NULL, 10) : 0);
	close(release[1]);
	for (int status; workers--;)
		EXPECT(wait(&status) > 0 && status == 0);
	touch(inherited);
	return 0;
}
