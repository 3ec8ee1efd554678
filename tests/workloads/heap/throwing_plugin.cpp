// Throws, and leaves its thread by pthread_exit. Both unwind with the C++ runtime's own unwinder.
#include <memory>
#include <pthread.h>
#include <stdexcept>

#include "touch.h"

struct farewell {
	~farewell()
	{
		puts("destructor ran");
	}
};

#ifdef OWN_NEW
void *operator new[](size_t size)
{
	puts("own new");
	return malloc(size);
}
#endif

extern "C" void *run(void *)
{
	auto guard = std::make_unique<farewell>();
	try {
		throw std::runtime_error("thrown");
	} catch (const std::exception &error) {
		puts(error.what());
	}
	pthread_exit(new char[BYTES]);
}
