/* Never run: made-up samples point at its functions. */
__attribute__((noinline)) void inner(const char *data)
{
	__builtin_prefetch(data);
}

__attribute__((noinline)) int middle(const char *data)
{
	return *data;
}

int main(int argc, char **argv)
{
	return middle(argv[argc - 1]) + 1;
}
