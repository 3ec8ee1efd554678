/* Stores to one variable, each followed by a fence. FENCE is a statement. */
#ifndef FENCE
#define FENCE __atomic_thread_fence(__ATOMIC_SEQ_CST)
#endif

volatile long fenced;

int main(void)
{
	for (long lap = 0; lap < 4000000; lap++) {
		fenced = lap;
		FENCE;
	}
	return 0;
}
