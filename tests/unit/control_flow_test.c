/* Blocks and loops of code assembled into this executable, generated, or the C library's. */
#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>

#include "base/arch/function_file.h"
#include "base/number.h"
#include "tests/unit/support/check.h"
#include "tests/unit/support/flow_checks.h"

#ifdef __x86_64__

/* Each case may label three instructions NAME_a, NAME_b and NAME_c. */
/* clang-format off */
#define FUNCTION(name, code)                                                                       \
	__asm__(".pushsection .text\n.type " #name ", @function\n" #name ": " code                 \
		"\n.size " #name ", . - " #name "\n.popsection");                                  \
	extern const char(name)[], name##_a[], name##_b[], name##_c[]
#define IN(section, data) ".pushsection " section "; .balign 8;" data "; .popsection;"
/* clang-format on */

static struct elf_file *own_file;
static uintptr_t own_bias;

/* The function under test. */
static struct x86_function function;
static struct x86_control_flow flow;
static struct x86_loops loops;

static void forget(void)
{
	x86_loops_clear(&loops);
	x86_control_flow_clear(&flow);
	x86_function_clear(&function);
}

static void build(struct elf_file *elf)
{
	assert_ok(x86_control_flow_build(&flow, &function, elf));
	assert_ok(x86_loops_find(&loops, &flow));
}

static void check_invariants(void)
{
	assert_string_equal(fault_in_flow(&loops) ?: "", "");
}

static void load(struct elf_file *elf, uint64_t address)
{
	uint64_t start, end;
	forget();
	require(elf_file_function_range(elf, address, &start, &end));
	assert_ok(x86_function_load(&function, elf, start, end));
	build(elf);
	check_invariants();
}

#define ADDRESS(label) ((uintptr_t)(label)-own_bias)
#define LOAD(name) load(own_file, ADDRESS(name))

static const struct x86_block *block_at(const char *label)
{
	const struct x86_block *block = x86_block_at(&flow, ADDRESS(label));
	require(block);
	return block;
}

static const struct x86_loop *expect_loop(const char *inside, const char *header, size_t blocks,
					  unsigned depth)
{
	const struct x86_loop *loop = x86_loop_around(&loops, ADDRESS(inside));
	require(loop);
	assert_int_equal(loop->header->address, header ? ADDRESS(header) : 0);
	assert_int_equal(loop->blocks.count, blocks);
	assert_int_equal(loop->depth, depth);
	return loop;
}

FUNCTION(diamond, "test %eax, %eax; je diamond_b; diamond_a: call *%rax; jmp diamond_c; nop; nop;"
		  "diamond_b: inc %eax; diamond_c: jne 1f; 1: ret");

TEST(splits_at_branches_and_leaves_padding_out)
{
	LOAD(diamond);
	assert_int_equal(flow.blocks.count, 6);
	assert_ptr_equal(flow.entry, block_at(diamond));
	assert_int_equal(flow.entry->successors.count, 2);
	assert_true(block_at(diamond_b)[-1].is_padding);
	assert_int_equal(block_at(diamond_b)->predecessors.count, 1);
	assert_int_equal(times_listed(&block_at(diamond_c)->predecessors, block_at(diamond_a)), 1);
	assert_int_equal(times_listed(&block_at(diamond_c)->predecessors, block_at(diamond_b)), 1);
	assert_int_equal(block_at(diamond_c)->successors.count, 1);
	assert_int_equal(loops.count, 0);
}

FUNCTION(self, "self_a: dec %eax; jne self_a; self_b: ret");
FUNCTION(nested, "inc %eax; nested_a: inc %ebx; nested_b: dec %ecx; jne nested_b;"
		 "nested_c: dec %edx; jne nested_c; dec %esi; jne nested_a; ret");
FUNCTION(rotated, "jmp rotated_b; rotated_a: inc %eax; rotated_b: dec %ecx; jne rotated_a; ret");
FUNCTION(twice, "inc %eax; twice_a: dec %eax; js twice_a; twice_b: dec %ebx; jne twice_a; ret");
FUNCTION(backwards, "jmp 1f; backwards_a: ret; 1: jmp backwards_a");

TEST(finds_loops_and_their_nesting)
{
	LOAD(self);
	assert_false(expect_loop(self_a, self_a, 1, 1)->is_partial);
	assert_null(x86_loop_around(&loops, ADDRESS(self_b)));

	LOAD(nested);
	const struct x86_loop *outer = expect_loop(nested_a, nested_a, 4, 1);
	const struct x86_loop *inner = expect_loop(nested_b, nested_b, 1, 2);
	assert_ptr_equal(inner->parent, outer);
	assert_ptr_equal(expect_loop(nested_c, nested_c, 1, 2)->parent, outer);
	assert_false(x86_loop_holds(&loops, inner, block_at(nested_c)));

	LOAD(rotated);
	expect_loop(rotated_a, rotated_b, 2, 1);
	LOAD(twice);
	expect_loop(twice_b, twice_a, 2, 1);
	assert_int_equal(loops.count, 1);
	LOAD(backwards);
	assert_int_equal(loops.count, 0);
}

FUNCTION(tangled, "inc %eax; tangled_a: js 2f; tangled_b: inc %eax; tangled_c: dec %ecx;"
		  "jne tangled_c; 2: dec %edx; jne tangled_b; dec %esi; jne tangled_a; ret");

TEST(claims_no_loop_for_a_cycle_with_two_ways_in)
{
	LOAD(tangled);
	assert_null(x86_loop_around(&loops, ADDRESS(tangled_b)));
	const struct x86_loop *cycle = expect_loop(tangled_c, tangled_c, 1, 3)->parent;
	assert_null(cycle->header);
	assert_ptr_equal(cycle->parent, expect_loop(tangled_a, tangled_a, 5, 1));
}

FUNCTION(warm, "inc %eax; warm_a: js chilly; warm_b: dec %eax; jne warm_a; ret");
FUNCTION(chilly, "inc %ebx; jmp warm_b");
FUNCTION(dead, "inc %eax; jmp dead_b; dead_a: call __assert_fail_like; dead_b: js dead_a; ret");
FUNCTION(__assert_fail_like, "ud2");
FUNCTION(caught,
	 "inc %eax; caught_a: call *%rax; 1: dec %eax; jne caught_a; ret; inc %ebx; jmp 1b");

TEST(follows_cold_parts_and_admits_unknown_entries)
{
	LOAD(warm);
	assert_false(expect_loop(chilly, warm_a, 3, 1)->is_partial);
	LOAD(chilly);
	assert_null(flow.entry);
	LOAD(dead);
	assert_int_equal(loops.count, 0);
	LOAD(caught);
	assert_true(expect_loop(caught_a, caught_a, 2, 1)->is_partial);
}

/* The third entry lies past the guard's limit. */
FUNCTION(hoisted, "lea 8f(%rip), %rbx; hoisted_a: cmp $1, %cl; ja hoisted_c; movzbl %cl, %eax;"
		  "movslq (%rbx,%rax,4), %rax; add %rbx, %rax; jmp *%rax;"
		  "1: inc %ecx; hoisted_b: inc %edx; jmp hoisted_a; hoisted_c: ret;" IN(
			  ".rodata", "8: .long 1b - 8b, hoisted_b - 8b, hoisted_c - 8b"));
FUNCTION(threaded,
	 "lea 8f(%rip), %rbx; jmp *(%rbx,%rax,8); threaded_a: inc %eax;"
	 "jmp *(%rbx,%rax,8); threaded_b: mov (%rbx,%rcx,8), %rax; jmp *%rax;"
	 "threaded_c: ret;" IN(".data", "8: .quad threaded_a, threaded_b, threaded_c, 0"));
FUNCTION(in_turn, "lea 8f(%rip), %rbx; jmp *(%rbx,%rax,8); 1: inc %eax; 2: lea 9f(%rip), %rbx;"
		  "jmp *(%rbx,%rax,8); 3: inc %eax; in_turn_a: ret;" IN(
			  ".data", "8: .quad 1b, 2b; 9: .quad 3b, in_turn_a, 0"));
FUNCTION(unread, "inc %eax; unread_a: jmp *%rax; inc %eax; jmp unread_a");

TEST(reads_jump_tables)
{
	LOAD(hoisted);
	assert_false(expect_loop(hoisted_b, hoisted_a, 5, 1)->is_partial);
	assert_int_equal(block_at(hoisted_c)->predecessors.count, 1);

	LOAD(threaded);
	assert_int_equal(flow.blocks.count, flow.code_blocks + 1);
	assert_ptr_equal(expect_loop(threaded_a, NULL, 3, 1), expect_loop(threaded_b, NULL, 3, 1));
	assert_null(x86_loop_around(&loops, ADDRESS(threaded_c)));

	LOAD(in_turn);
	assert_int_equal(flow.blocks.count, flow.code_blocks + 2);
	assert_int_equal(block_at(in_turn_a)->predecessors.count, 2);
	assert_int_equal(loops.count, 0);
	LOAD(unread);
	assert_int_equal(loops.count, 0);
}

enum {
	GENERATED_AT = 0x1000,
	BRANCH_BYTES = 6,
};

/* Builds a row of branches and a ret. Branch i leads to i + 1 and to targets[i]. */
static void generate(const size_t *targets, size_t count)
{
	uint8_t *bytes = malloc(count * BRANCH_BYTES + 1);
	require(bytes);
	for (size_t i = 0; i < count; i++) {
		int32_t distance = (int32_t)(targets[i] - (i + 1)) * BRANCH_BYTES;
		bytes[i * BRANCH_BYTES] = 0x0f;
		bytes[i * BRANCH_BYTES + 1] = 0x85;
		memcpy(bytes + i * BRANCH_BYTES + 2, &distance, sizeof(distance));
	}
	bytes[count * BRANCH_BYTES] = 0xc3;
	forget();
	assert_ok(x86_function_add(&function, GENERATED_AT, bytes, count * BRANCH_BYTES + 1, 0));
	function.entry = GENERATED_AT;
	x86_function_index(&function);
	build(NULL);
}

TEST(puts_every_cycle_of_a_random_graph_in_a_loop)
{
	uint64_t seed = 1;
	for (int run = 0; run < 3000; run++) {
		size_t targets[16], count = 1 + check_random(&seed) % COUNT_OF(targets);
		for (size_t i = 0; i < count; i++)
			targets[i] = check_random(&seed) % (count + 1);
		generate(targets, count);
		check_invariants();
		/* Each branch back closes a cycle with the blocks that it spans. */
		for (size_t i = 0; i < count; i++) {
			const struct x86_loop *loop = loops.innermost[i];
			while (loop &&
			       !x86_loop_holds(&loops, loop, &flow.blocks.items[targets[i]]))
				loop = loop->parent;
			assert_true(loop || targets[i] > i);
		}
	}
}

TEST(bounds_its_work_on_huge_functions)
{
	static size_t targets[150000];
	const size_t count = COUNT_OF(targets), third = count / 3;
	for (size_t i = 0; i < count; i++)
		targets[i] = i < count / 2 ? i + 1 : count - 1 - i;
	generate(targets, count);
	assert_int_equal(loops.count, count / 2);
	assert_int_equal(loops.items[0].depth, count / 2);

	/* Many branches lead past the headers of a deep nest, into its innermost loop. */
	for (size_t i = 0; i < count; i++)
		targets[i] = i < third ? 2 * third : i < 2 * third ? i + 1 : 4 * third - 1 - i;
	generate(targets, count);
	assert_true(loops.gave_up);
	assert_null(x86_loop_around(&loops, GENERATED_AT + 2 * third * BRANCH_BYTES));
}

static struct elf_file *open_loaded(const char *name, uintptr_t *bias)
{
	void *handle = dlopen(name, RTLD_LAZY);
	struct link_map *loaded;
	require(handle && dlinfo(handle, RTLD_DI_LINKMAP, &loaded) == 0);
	*bias = loaded->l_addr;
	struct elf_file *file;
	assert_ok(elf_file_open(open(name ? loaded->l_name : "/proc/self/exe", O_RDONLY), &file));
	return file;
}

TEST(holds_its_invariants_over_the_c_library)
{
	AUTO(elf_file_close) struct elf_file *libc = open_loaded("libc.so.6", &(uintptr_t){ 0 });
	size_t count, found = 0, tables = 0;
	const struct elf_symbol *symbols = elf_file_symbols(libc, ELF_FUNCTION, &count);
	for (size_t i = 0; i < count; i++) {
		if (!symbols[i].size)
			continue;
		load(libc, symbols[i].address);
		assert_false(loops.gave_up);
		found += loops.count;
		tables += flow.blocks.count - flow.code_blocks;
	}
	assert_true(found > 500 && tables > 5);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(splits_at_branches_and_leaves_padding_out),
		cmocka_unit_test(finds_loops_and_their_nesting),
		cmocka_unit_test(claims_no_loop_for_a_cycle_with_two_ways_in),
		cmocka_unit_test(follows_cold_parts_and_admits_unknown_entries),
		cmocka_unit_test(reads_jump_tables),
		cmocka_unit_test(puts_every_cycle_of_a_random_graph_in_a_loop),
		cmocka_unit_test(bounds_its_work_on_huge_functions),
		cmocka_unit_test(holds_its_invariants_over_the_c_library),
	};
	own_file = open_loaded(NULL, &own_bias);
	int failures = cmocka_run_group_tests(tests, NULL, NULL);
	forget();
	elf_file_close(own_file);
	return failures;
}

#else

TEST(needs_an_x86_64_assembler)
{
	skip();
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(needs_an_x86_64_assembler) };
	return cmocka_run_group_tests(tests, NULL, NULL);
}

#endif
