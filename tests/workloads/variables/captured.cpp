// Arrays that an OpenMP loop reaches through its closure, and a lock that a shared_ptr holds.
#include <memory>
#include <mutex>
#include <vector>

__attribute__((noinline)) static double gather(const std::vector<int> &order,
					       const std::vector<double> &table)
{
	const int *picks = order.data();
	const double *values = table.data();
	int count = static_cast<int>(order.size());
	double sum = 0;
#pragma omp parallel for reduction(+ : sum) num_threads(1)
	for (int i = 0; i < count; i++)
		sum += values[picks[i]];
	return sum;
}

int main()
{
	std::vector<int> order(1 << 20);
	std::vector<double> table(1 << 22, 1);
	for (size_t i = 0; i < order.size(); i++)
		order[i] = static_cast<int>(i * 2654435761U % table.size());
	double sum = 0;
	for (int round = 0; round < 60; round++)
		sum += gather(order, table);

	auto table_lock = std::make_shared<std::mutex>();
#pragma omp parallel for num_threads(2)
	for (int round = 0; round < 20000000; round++) {
		std::lock_guard<std::mutex> guard(*table_lock);
		sum++;
	}
	return sum < 0;
}
