// Each block is as many units long as the number beside its expected name. Only memset touches
// them, so that every name has to come from the allocating code.
#include <cstring>
#include <list>
#include <map>
#include <memory>
#include <string>
#include <vector>

#define APART __attribute__((noinline))

static volatile size_t unit = 1 << 16;
static void *(*volatile wipe)(void *, int, size_t) = memset;

static size_t doubles(size_t units)
{
	return units * unit / sizeof(double);
}

static void fill(const void *block, size_t units)
{
	wipe(const_cast<void *>(block), 1, units * unit);
}

template <class T> struct Buffer {
	T *at;
	size_t count;
	explicit Buffer(size_t n) : at(new T[n]), count(n)
	{
	}
	Buffer(const Buffer &) = delete;
	~Buffer()
	{
		delete[] at;
	}
};

class Matrix
{
      public:
	APART explicit Matrix(size_t n) : rows_(n), data_(new double[n])
	{
	}
	size_t rows_;
	double *data_;
};

struct Domain {
	long step = 0;
	std::vector<double> mass, speed;
	std::unique_ptr<double[]> scratch;
	APART explicit Domain(size_t n) : mass(n)
	{
	}
	APART void grow(size_t n, size_t more)
	{
		scratch.reset(new double[more]);
		speed.resize(n); // it ends in a jump, and so is on no stack
	}
};

struct Page {
	char bytes[1 << 16];
};

namespace app
{
std::vector<double> history;
}

APART static std::vector<double> zeros(size_t n)
{
	std::vector<double> made(n);
	return made;
}

APART static void standard()
{
	std::vector<double> before(doubles(1)), after(doubles(2)); // 1 before, 2 after
	fill(before.data(), 1);
	fill(after.data(), 2);
	std::vector<double> later;
	later.resize(doubles(3)); // 3 later
	fill(later.data(), 3);
	auto returned = zeros(doubles(4)); // 4 returned
	fill(returned.data(), 4);
	auto unique = std::make_unique<double[]>(doubles(5)); // 5 unique
	fill(unique.get(), 5);
	std::string text(6 * unit, 'x'); // 6 text
	fill(text.data(), 6);
	app::history.reserve(doubles(7)); // 7 app::history
	fill(app::history.data(), 7);
	std::vector<double> assigned;
	assigned = zeros(doubles(8)); // 8 assigned
	fill(assigned.data(), 8);
}

APART static void home_made()
{
	Buffer<double> weights(doubles(9)); // 9 weights
	Buffer<double> scores(doubles(10)); // 10 scores
	fill(weights.at, 9);
	fill(scores.at, 10);
	Matrix a(doubles(11)), b(doubles(12)); // 11 a, 12 b
	fill(a.data_, 11);
	fill(b.data_, 12);
	delete[] a.data_;
	delete[] b.data_;
}

APART static void members()
{
	Domain inner(doubles(13));	      // 13 inner.mass
	inner.grow(doubles(14), doubles(15)); // 14 inner.speed, 15 inner.scratch
	fill(inner.mass.data(), 13);
	fill(inner.speed.data(), 14);
	fill(inner.scratch.get(), 15);
	auto *outer = new Domain(doubles(16)); // 16 outer.mass
	fill(outer->mass.data(), 16);
	auto common = std::make_shared<Domain>(doubles(17)); // 17 common.mass
	fill(common->mass.data(), 17);
	delete outer;
}

APART static void nested(size_t count)
{
	std::vector<std::vector<double>> rows(count);
	for (size_t i = 0; i < count; i++) {
		rows[i].resize(doubles(18) / count); // 18 rows[]
		wipe(rows[i].data(), 1, 18 * unit / count);
	}
	std::map<size_t, Page> pages;
	std::list<Page> queue;
	for (size_t i = 0; i < 19 * (unit >> 16); i++)
		fill(&pages[i], 1);	 // 19 pages
	queue.resize(20 * (unit >> 16)); // 20 queue
	for (const Page &page : queue)
		fill(&page, 1);
}

int main()
{
	standard();
	home_made();
	members();
	nested(unit >> 13);
}
