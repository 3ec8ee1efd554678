/* Uses loadstone.h. Also compiled as C++. */
#include <loadstone.h>

#include "heap/touch.h"

struct particle {
	double position, speed;
};

struct particle pool[3 * BYTES / sizeof(struct particle)];

SITE char *make_arena(void)
{
	return (char *)keep(malloc(3 * BYTES));
}

static void names(void)
{
	loadstone_name_typed(pool, BYTES, "particles", "struct particle");
	touch(pool);
	touch((char *)pool + BYTES);

	char *arena = make_arena();
	loadstone_name(arena, 2 * BYTES, "outer");
	loadstone_name(arena + BYTES, BYTES, "inner");
	for (int i = 0; i < 3; i++)
		touch(arena + i * BYTES);
	loadstone_forget(arena + BYTES, BYTES);
	touch(arena + BYTES);
	free(arena);
	touch(make_arena());
}

static void interest(void)
{
	touch(pool);
	loadstone_begin();
	loadstone_begin();
	touch(pool);
	loadstone_end();
	pid_t child = fork();
	if (child == 0) {
		touch(pool);
		_exit(0);
	}
	await_success(child);
	touch(pool);
	loadstone_end();
	touch(pool);
}

int main(int count, char **arguments)
{
	(void)count;
	static const struct scenario scenarios[] = {
		{ "names", names },
		{ "interest", interest },
		{ NULL, NULL },
	};
	return run_scenario(scenarios, arguments);
}
