// Objects inside the library's blocks and inside each other: `holders [store|shards]`.
#include <cstring>
#include <forward_list>
#include <list>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <thread>
#include <vector>

#define CASE __attribute__((noinline))

static const size_t COUNT = 64, BYTES = 1 << 18;
static void *volatile kept;

// Every one has a page that only its member `history` reaches.
struct Order {
	long id = 0;
	char history[8192];
	CASE Order()
	{
		memset(history, 1, sizeof(history));
	}
	bool operator<(const Order &other) const
	{
		return this < &other;
	}
};

struct Arena {
	long used;
};

template <class T> struct ArenaAllocator : std::allocator<T> {
	Arena arena = {};
	ArenaAllocator() = default;
	template <class U> explicit ArenaAllocator(const ArenaAllocator<U> &)
	{
	}
	template <class U> struct rebind {
		using other = ArenaAllocator<U>;
	};
};

// Nothing is freed, so that each case has fresh pages.
template <class T> static T &forever()
{
	static T *value = new T;
	return *value;
}

CASE void shared()
{
	forever<std::list<std::shared_ptr<Order>>>().push_back(std::make_shared<Order>());
}

CASE void shared_with_allocator()
{
	auto order = std::allocate_shared<Order>(ArenaAllocator<Order>());
	forever<std::list<std::shared_ptr<Order>>>().push_back(order);
}

CASE void in_list()
{
	forever<std::list<Order>>().emplace_back();
}

CASE void in_forward_list()
{
	forever<std::forward_list<Order>>().emplace_front();
}

CASE void in_set()
{
	kept = (void *)&*forever<std::set<Order>>().emplace().first;
}

struct Counted {
	long first, second = 1, third;
	~Counted()
	{
		kept = this;
	}
};

CASE void after_cookie(size_t count)
{
	kept = new Counted[count];
}

CASE void characters()
{
	forever<std::string>().append(BYTES, 'x');
}

struct Store {
	virtual long get() = 0;
};

struct MemoryStore : Store {
	char options[200];
	std::mutex index_lock;
	long reads = 0;
	CASE MemoryStore();
	long get() override
	{
		std::lock_guard<std::mutex> hold(index_lock);
		return ++reads;
	}
};

MemoryStore::MemoryStore() : options()
{
}

CASE void open_store(Store **out)
{
	*out = new MemoryStore;
}

struct Shard {
	std::mutex guard;
	size_t used = 0;
};

template <class Work> static void in_two_threads(Work work)
{
	auto loop = [&](int thread) {
		while (clock() < CLOCKS_PER_SEC / 2)
			for (int i = 0; i < 100000; i++)
				work(thread);
	};
	std::thread other(loop, 1);
	loop(0);
	other.join();
}

CASE void use_shards()
{
	std::vector<Shard> shards(8);
	size_t first = 0; // two neighbours whose locks meet on a line, whatever malloc returned
	while ((size_t)&shards[first] % 64)
		first++;
	in_two_threads([&](int thread) {
		Shard &shard = shards[first + thread];
		std::lock_guard<std::mutex> hold(shard.guard);
		shard.used++;
	});
}

int main(int argc, char **argv)
{
	if (argc > 1 && !strcmp(argv[1], "store")) {
		static Store *store;
		open_store(&store);
		in_two_threads([](int) { store->get(); });
	} else if (argc > 1) {
		use_shards();
	} else {
		for (auto make :
		     { shared, shared_with_allocator, in_list, in_forward_list, in_set })
			for (size_t i = 0; i < COUNT; i++)
				make();
		after_cookie(BYTES / sizeof(Counted) + argc);
		characters();
	}
}
