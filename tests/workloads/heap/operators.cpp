// Every form of new, and what must still happen when there is no memory.
#include <map>
#include <new>
#include <vector>

#include "touch.h"

struct plain {
	char bytes[BYTES];
};
struct alignas(256) aligned {
	char bytes[BYTES];
};

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are a type and a keyword.
#define DEFINE_SITE(name, type, creation, deletion)                                                \
	extern "C" __attribute__((noinline)) void name()                                           \
	{                                                                                          \
		deletion static_cast<type *>(touch(creation));                                     \
	}
// NOLINTEND(bugprone-macro-parentheses)
DEFINE_SITE(by_new, plain, new plain, delete)
DEFINE_SITE(by_array, plain, new plain[2], delete[])
DEFINE_SITE(by_nothrow, plain, new (std::nothrow) plain, delete)
DEFINE_SITE(by_nothrow_array, plain, new (std::nothrow) plain[2], delete[])
DEFINE_SITE(by_aligned, aligned, new aligned, delete)
DEFINE_SITE(by_aligned_array, aligned, new aligned[2], delete[])
DEFINE_SITE(by_aligned_nothrow, aligned, new (std::nothrow) aligned, delete)
DEFINE_SITE(by_aligned_nothrow_array, aligned, new (std::nothrow) aligned[2], delete[])

extern "C" __attribute__((noinline)) void by_container()
{
	std::map<int, std::vector<std::vector<char>>> nested;
	nested[1].resize(1, std::vector<char>(BYTES));
	touch(nested[1][0].data());
}

// NOLINTBEGIN(clang-analyzer-cplusplus.NewDeleteLeaks): both allocations fail.
static void exhaust()
{
	static int calls;
	std::set_new_handler([] {
		if (++calls == 3)
			std::set_new_handler(nullptr);
	});
	volatile size_t too_much = SIZE_MAX / 4;
	try {
		keep(operator new(too_much));
	} catch (const std::bad_alloc &) {
		printf("bad_alloc after %d calls of the handler\n", calls);
	}
	printf("%p\n", operator new(too_much, std::nothrow));
}
// NOLINTEND(clang-analyzer-cplusplus.NewDeleteLeaks)

int main(int count, char **)
{
	if (count > 1)
		exhaust();
	for (auto site :
	     { by_new, by_array, by_nothrow, by_nothrow_array, by_aligned, by_aligned_array,
	       by_aligned_nothrow, by_aligned_nothrow_array, by_container })
		site();
}
