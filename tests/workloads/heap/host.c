/* A C program that loads each plug-in in turn, runs it in a thread and unloads it. */
#include <dlfcn.h>
#include <pthread.h>

#include "touch.h"

int main(int count, char **arguments)
{
	for (int i = 1; i < count; i++) {
		void *plugin = dlopen(arguments[i], RTLD_NOW | RTLD_LOCAL), *result;
		EXPECT(plugin);
		pthread_t thread;
		pthread_create(&thread, NULL, (void *(*)(void *))dlsym(plugin, "run"), NULL);
		pthread_join(thread, &result);
		dlclose(plugin);
		if (result)
			touch(result);
	}
	return 0;
}
