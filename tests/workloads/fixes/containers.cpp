// Blocks from each form of new, for `loadstone try`. It prints how they lie in their cache lines.
#include <cstdint>
#include <cstdio>
#include <memory>
#include <vector>

struct Cell {
	long value[3];
};

struct alignas(256) Wide {
	char bytes[256];
};

namespace
{
template <typename Pointers> long misplaced(const Pointers &all, uintptr_t alignment)
{
	long count = 0;
	for (const auto &one : all)
		count += reinterpret_cast<uintptr_t>(one.get()) % alignment != 0;
	return count;
}
} // namespace

int main(int argc, char **)
{
	std::vector<std::unique_ptr<Cell>> cells(5000), twins(5000);
	std::vector<std::unique_ptr<Wide>> wides(5000);
	for (int round = 0; round < 2; round++) {
		for (size_t i = 0; i < cells.size(); i++) {
			cells[i] = std::make_unique<Cell>();
			twins[i] = std::make_unique<Cell>();
			wides[i] = std::make_unique<Wide>();
		}
	}
	// With an argument, the cells get samples, and so a type.
	for (int lap = 0; argc > 1 && lap < 10000; lap++)
		for (const auto &cell : cells)
			cell->value[lap % 3]++;
	std::printf("misplaced cells=%ld twins=%ld wides=%ld\n", misplaced(cells, 64),
		    misplaced(twins, 64), misplaced(wides, alignof(Wide)));
}
