/* Built with -DTABLE=NAME, so that two libraries differ in nothing but that name. */
#ifndef TABLE
#define TABLE some_table
#endif

static char TABLE[16 * 4096] __attribute__((aligned(4096)));
static __thread long library_counts[512];

char *table(void)
{
	return TABLE;
}

long *thread_counts(void)
{
	return library_counts;
}
