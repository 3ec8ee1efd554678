/* Stores to one variable, each followed by a fence. FENCE is a statement. */
volatile long fenced;

int main(void)
{
	for (long lap = 0; lap < 4000000; lap++) {
		fenced = lap;
		FENCE;
	}
	return 0;
}
