/* A dynamically linked 32-bit program that needs no 32-bit headers or libraries to build. */
void start(void)
{
	__asm__ volatile("int $0x80" : : "a"(1), "b"(0));
}
