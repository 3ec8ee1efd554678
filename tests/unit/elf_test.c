/* The subject is this test's own executable, whole and then damaged. */
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>

#include "base/elf/elf_file.h"
#include "base/file.h"
#include "base/text.h"
#include "tests/unit/support/check.h"

char table[1000];
extern char table_alias_that_is_longer[1000] __attribute__((alias("table")));
extern char underscored[1000] __asm__("_t") __attribute__((alias("table")));
__thread long per_thread[3];

static int take_bias(struct dl_phdr_info *info, size_t size __attribute__((unused)), void *bias)
{
	*(uint64_t *)bias = info->dlpi_addr;
	return 1;
}

static uint64_t address_of(uintptr_t pointer)
{
	uint64_t bias = 0;
	dl_iterate_phdr(take_bias, &bias);
	return pointer - bias;
}

static char *own_bytes(size_t *size)
{
	char *bytes;
	assert_ok(file_read(&bytes, size, "/proc/self/exe"));
	return bytes;
}

static struct error *open_copy(const char *bytes, size_t size, struct elf_file **file)
{
	int fd = memfd_create("copy", 0);
	assert_int_equal(write(fd, bytes, size), size);
	return elf_file_open(fd, file);
}

static struct elf_file *open_self(void)
{
	struct elf_file *file;
	assert_ok(elf_file_open(open("/proc/self/exe", O_RDONLY), &file));
	return file;
}

static size_t count_named(struct elf_file *file, enum elf_symbol_kind kind, const char *name)
{
	size_t count, found = 0;
	const struct elf_symbol *symbols = elf_file_symbols(file, kind, &count);
	for (size_t i = 0; i < count; i++)
		found += text_equal(symbols[i].name, name);
	return found;
}

TEST(names_addresses_by_the_plainest_alias)
{
	AUTO(elf_file_close) struct elf_file *file = open_self();
	uint64_t start = address_of((uintptr_t)table);
	const struct elf_symbol *symbol = elf_file_symbol_at(file, ELF_VARIABLE, start + 999);
	require(symbol);
	assert_string_equal(symbol->name, "table");
	assert_ptr_not_equal(elf_file_symbol_at(file, ELF_VARIABLE, start + symbol->size), symbol);
	assert_null(elf_file_symbol_at(file, ELF_FUNCTION, start));
	assert_int_equal(count_named(file, ELF_VARIABLE, "_t"), 1);
	assert_int_equal(count_named(file, ELF_THREAD_LOCAL, "per_thread"), 1);
	assert_non_null(elf_file_tls(file));
	if (elf_file_is_x86_64(file))
		assert_int_equal(count_named(file, ELF_FUNCTION, "memfd_create@plt"), 1);
}

TEST(finds_code_by_address_and_by_offset)
{
	AUTO(elf_file_close) struct elf_file *file = open_self();
	uint8_t code[16];
	assert_int_equal(elf_file_read(file, address_of((uintptr_t)open_self), code, 16), 16);
	assert_memory_equal(code, (const void *)(uintptr_t)open_self, 16);

	size_t count;
	const struct elf_segment *segments = elf_file_segments(file, &count);
	for (size_t i = 0; i < count; i++) {
		uint64_t bias;
		if (!segments[i].executable)
			continue;
		require(elf_file_text_bias(file, segments[i].offset & ~UINT64_C(4095), &bias));
		assert_int_equal(segments[i].offset + bias, segments[i].address);
	}
	assert_false(elf_file_text_bias(file, UINT64_C(1) << 40, &(uint64_t){ 0 }));
}

TEST(finds_functions_without_section_headers)
{
	size_t size;
	AUTO_FREE char *bytes = own_bytes(&size);
	ElfW(Ehdr) *header = (void *)bytes;
	header->e_shoff = header->e_shnum = header->e_shstrndx = 0;
	AUTO(elf_file_close) struct elf_file *bare = NULL, *whole = open_self();
	assert_ok(elf_file_from_bytes(bytes, size, &bare));

	uint64_t address = address_of((uintptr_t)count_named) + 4, start, end;
	const struct elf_symbol *symbol = elf_file_symbol_at(whole, ELF_FUNCTION, address);
	require(symbol);
	assert_null(elf_file_symbol_at(bare, ELF_FUNCTION, address));
	require(elf_file_function_range(bare, address, &start, &end));
	assert_int_equal(start, symbol->address);
	assert_int_equal(end, symbol->address + symbol->size);
	assert_true(text_equal(elf_file_build_id(bare), elf_file_build_id(whole)));
}

TEST(a_file_that_changes_under_us_reads_as_empty)
{
	size_t size;
	AUTO_FREE char *bytes = own_bytes(&size);
	AUTO(elf_file_close) struct elf_file *file = NULL;
	assert_ok(open_copy(bytes, size, &file));
	assert_int_equal(ftruncate(elf_file_fd(file), (off_t)size - 1), 0);
	uint64_t address = address_of((uintptr_t)open_self), start, end;
	assert_false(elf_file_function_range(file, address, &start, &end));
	assert_int_equal(elf_file_read(file, address, bytes, 1), 0);
}

TEST(refuses_other_files)
{
	const char script[] = "#!/bin/sh\necho this is long enough to hold a header\n";
	for (size_t size = 0; size < sizeof(script); size += 13) {
		struct elf_file *file;
		struct error *error = open_copy(script, size, &file);
		require(error);
		assert_int_equal(error->code, ENOEXEC);
		error_free(error);
	}
}

TEST(survives_damage)
{
	size_t size, opened = 0;
	AUTO_FREE char *bytes = own_bytes(&size);
	uint64_t seed = 1, address = address_of((uintptr_t)open_self), start, end;
	for (int round = 0; round < 150; round++) {
		/* The program headers are at the front and the section headers at the back. */
		bytes[EI_NIDENT + check_random(&seed) % 1024] = (char)check_random(&seed);
		for (int i = 0; i < 4; i++)
			bytes[size - 1 - check_random(&seed) % 2560] = (char)check_random(&seed);
		AUTO(elf_file_close) struct elf_file *file = NULL;
		error_free(open_copy(bytes, round % 4 ? size : check_random(&seed) % size, &file));
		opened += file != NULL;
		if (file && elf_file_function_range(file, address, &start, &end))
			assert_in_range(address, start, end - 1);
	}
	assert_true(opened > 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(names_addresses_by_the_plainest_alias),
		cmocka_unit_test(finds_code_by_address_and_by_offset),
		cmocka_unit_test(finds_functions_without_section_headers),
		cmocka_unit_test(a_file_that_changes_under_us_reads_as_empty),
		cmocka_unit_test(refuses_other_files),
		cmocka_unit_test(survives_damage),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
