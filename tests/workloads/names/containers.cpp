// Standard containers with known answers: `containers vector|map|hash|raw`.
#include <algorithm>
#include <cstring>
#include <ctime>
#include <map>
#include <unordered_map>
#include <vector>

#define HOT __attribute__((noinline))

namespace shapes
{
struct Shape {
	virtual ~Shape() = default;
	long id = 0;
};

class Circle : public Shape
{
      public:
	char name[104] = {};
	long radius = 1;
};
} // namespace shapes

struct Account {
	char owner[120];
	long balance;
};

static const size_t COUNT = 1 << 17, STEP = 40503;
static volatile long sink;

static bool running()
{
	static clock_t start = clock();
	return clock() - start < std::max(start, CLOCKS_PER_SEC / 10); // outlasts the set-up
}

HOT long hot_vector(const std::vector<shapes::Circle> &circles)
{
	long sum = 0;
	for (size_t i = 0; i < COUNT; i++)
		sum += circles[i * STEP % COUNT].radius;
	return sum;
}

HOT void make_circles(std::vector<shapes::Circle> &circles)
{
	circles.resize(COUNT);
}

HOT long hot_map(const std::map<long, Account> &accounts)
{
	long sum = 0;
	for (size_t i = 0; i < COUNT / 16; i++)
		sum += accounts.find(i * STEP % COUNT)->second.balance;
	return sum;
}

HOT void open_accounts(std::map<long, Account> &accounts)
{
	for (size_t i = 0; i < COUNT; i++)
		accounts[i].balance = 1;
}

// One line allocates both the nodes and the buckets.
HOT void hot_hash()
{
	std::unordered_map<long, Account> accounts;
	for (size_t i = 0; i < COUNT || i % COUNT || running(); i++)
		accounts[i * STEP % COUNT].balance++;
}

template <class T> HOT T *allocate(size_t count)
{
	return new T[count]();
}

HOT void two_arrays()
{
	const Account *first = allocate<Account>(COUNT);
	const Account *second = allocate<Account>(COUNT);
	sink = first->balance + second->balance;
	delete[] first;
	delete[] second;
}

int main(int argc, char **argv)
{
	if (argc > 1 && !strcmp(argv[1], "vector")) {
		std::vector<shapes::Circle> circles;
		make_circles(circles);
		while (running())
			sink = hot_vector(circles) + circles[0].radius++;
	} else if (argc > 1 && !strcmp(argv[1], "hash")) {
		hot_hash();
	} else if (argc > 1 && !strcmp(argv[1], "raw")) {
		two_arrays();
	} else {
		std::map<long, Account> accounts;
		open_accounts(accounts);
		while (running())
			sink = hot_map(accounts) + accounts[0].balance++;
	}
}
