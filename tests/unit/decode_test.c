/* Each case is some code in this executable, never run, and the registers of a sample in it. */
#include <fcntl.h>
#include <link.h>
#include <linux/hw_breakpoint.h>
#include <string.h>
#include <sys/mman.h>

#include "base/arch/instruction.h"
#include "base/number.h"
#include "collector/process/proc/proc.h"
#include "collector/recover/decoder.h"
#include "tests/unit/support/check.h"

#ifdef __x86_64__

/* clang-format off */
#define FUNCTION(name, code)                                                                       \
	__asm__(".pushsection .text\n.type " #name ", @function\n" #name ": " code                 \
		"\n.size " #name ", . - " #name "\n.popsection");                                  \
	extern const char(name)[], name##_access[], name##_sample[]
/* clang-format on */

enum {
	A = 0x100000,
	B = 0x200000,
	STACK = 0x700000,
	THREAD = 0x900000,
};

/* In perf's order. */
struct registers {
	uint64_t ax, bx, cx, dx, si, di, bp, sp, ip, flags, r8_to_r15[8];
};

struct situation {
	struct registers r;
	uint64_t stack[4];
	uint64_t watched; /* eight bytes; 0 for the timer */
	bool is_jit, is_32_bit;
};

static struct decoder *decoder;
static struct code_place own_file;

static struct decoded_access recover(const void *ip, struct situation *situation)
{
	const struct perf_event_attr attr = { .sample_regs_user = 0xff03ff,
					      .bp_len = 8,
					      .bp_type = HW_BREAKPOINT_RW };
	situation->r.ip = (uintptr_t)ip;
	situation->r.sp = situation->r.sp ? situation->r.sp : STACK;
	struct sample sample = {
		.ip = situation->r.ip,
		.addr = situation->watched,
		.user_abi =
			situation->is_32_bit ? PERF_SAMPLE_REGS_ABI_32 : PERF_SAMPLE_REGS_ABI_64,
		.user_regs = &situation->r,
		.user_stack = situation->stack,
		.user_stack_size = sizeof(situation->stack),
	};
	uint64_t page = align_down(sample.ip, 4096);
	struct code_place jit = {
		.start = page, .end = page + 4096, .tid = getpid(), .inspector = &proc_inspector
	};
	struct decoded_access access;
	assert_ok((situation->watched ? decoder_recover_watched : decoder_recover)(
		decoder, situation->is_jit ? &jit : &own_file, &attr, &sample, &access));
	return access;
}

#define AT(name, ...) recover(name##_sample, &(struct situation){ __VA_ARGS__ })
#define assert_access(access, expected_quality, expected_address, expected_ip)                     \
	do {                                                                                       \
		struct decoded_access got = (access);                                              \
		assert_string_equal(addr_quality_name(got.quality) ?: "none", expected_quality);   \
		assert_int_equal(got.addr, expected_address);                                      \
		assert_int_equal(got.found ? got.ip : 0, (uintptr_t)(expected_ip));                \
	} while (0)
#define EXPECT(name, quality, address, ...)                                                        \
	assert_access(AT(name, __VA_ARGS__), quality, address, name##_access)
#define EXPECT_NOTHING(name, ...) assert_access(AT(name, __VA_ARGS__), "none", 0, NULL)

FUNCTION(plain, "nop; plain_access: mov 8(%rdi,%rsi,4), %eax; plain_sample: mov (%rbx), %ecx; ret");
FUNCTION(tls, "nop; tls_access: mov %eax, %fs:-16; tls_sample: ret");
FUNCTION(wide, "nop; wide_access: vmovdqu64 128(%rdi), %zmm0{%k1}; wide_sample: ret");
FUNCTION(atomic, "nop; atomic_access: lock xadd %eax, 4(%rdi); atomic_sample: ret");

TEST(takes_the_instruction_before_the_ip)
{
	EXPECT(plain, "exact", A + 8 + 12, .r = { .di = A, .si = 3, .bx = B });
	EXPECT(tls, "exact", THREAD - 16);
	EXPECT(wide, "exact", A + 128, .r.di = A);
	assert_int_equal(AT(wide, .r.di = A).width, 64);
	struct decoded_access access = AT(atomic, .r.di = A);
	assert_true(access.locked && access.op == OP_UPDATE && access.width == 4);
	EXPECT_NOTHING(plain, .r.di = A, .is_32_bit = true);
}

FUNCTION(fused, "nop; fused_access: cmp %eax, (%rdi); jne 1f; fused_sample: nop; 1: ret");
FUNCTION(advanced, "nop; advanced_access: mov (%rdi,%rsi,8), %rax; inc %rsi; lea 16(%rdi), %rdi;"
		   "advanced_sample: ret");
FUNCTION(copied, "movslq %ebx, %rax; shl $4, %rax; add %rdi, %rax;"
		 "copied_access: mov 8(%rax), %rax; copied_sample: ret");
FUNCTION(spilled, "mov 8(%rsp), %rax; spilled_access: mov 4(%rax), %eax; spilled_sample: ret");
FUNCTION(respilled, "mov 8(%rsp), %rax; mov %rbx, 8(%rsp); respilled_access: mov (%rax), %eax;"
		    "respilled_sample: ret");
FUNCTION(slow, "mov (%rdi), %eax; div %ebx; slow_sample: ret");
FUNCTION(far, "mov (%rdi), %eax; not %ebx; not %ebx; not %ebx; not %ebx; far_sample: ret");

TEST(undoes_what_came_after_and_recomputes_from_before)
{
	EXPECT(fused, "derived", A, .r = { .di = A, .flags = X86_ZERO });
	EXPECT(advanced, "derived", A + 16, .r = { .di = A + 16, .si = 3, .flags = X86_PARITY });
	EXPECT(copied, "derived", A - 32 + 8,
	       .r = { .di = A, .bx = (uint32_t)-2, .flags = X86_CARRY });
	EXPECT(spilled, "derived", B + 4, .stack[1] = B);
	EXPECT(respilled, "none", 0, .stack[1] = B, .r.bx = B);
	EXPECT_NOTHING(slow, .r.di = A);
	EXPECT_NOTHING(far, .r.di = A);
}

FUNCTION(merge, "merge_access: cmp %eax, (%rdi); je merge_sample; merge_other: mov (%rsi), %edx;"
		"merge_sample: ret");
extern const char merge_other[];
FUNCTION(either, "cmp %eax, (%rdi); je either_sample; either_access: sub %edx, (%rsi);"
		 "either_sample: ret");
FUNCTION(loop, "xor %eax, %eax; mov (%rsi), %edx; loop_sample: add $1, %rax;"
	       "loop_access: cmp %edx, (%rdi,%rax,4); jne loop_sample; ret");
FUNCTION(hot, "test %eax, %eax; js hot_cold; mov (%rsi), %edx; hot_sample: ret");
FUNCTION(hot_cold, "hot_access: mov (%rdi), %edx; jmp hot_sample");

TEST(lets_flags_and_registers_pick_the_predecessor)
{
	assert_access(AT(merge, .r = { .di = A, .si = B }), "derived", B, merge_other);
	EXPECT(merge, "derived", A, .r = { .di = A, .si = B, .flags = X86_ZERO });
	EXPECT_NOTHING(either, .r = { .di = A, .si = B, .flags = X86_ZERO });
	EXPECT(loop, "derived", A + 20, .r = { .di = A, .si = B, .ax = 5 });
	EXPECT(hot, "derived", A,
	       .r = { .di = A, .si = B, .ax = 1U << 31, .flags = X86_SIGN | X86_PARITY });
}

FUNCTION(by_register, "jmp *%rax; test %eax, %eax; by_register_1: mov (%rdi), %edx;"
		      "by_register_sample: ret");
FUNCTION(by_table, "by_table_access: jmp *(%rbx,%rax,8); by_table_0: mov (%rdi), %edx;"
		   "by_table_sample: ret");
extern const char by_table_0[];
static const void *const table[] = { by_table_0, by_table_sample };
FUNCTION(kernel, "mov (%rdi), %eax; syscall; kernel_sample: ret");

TEST(knows_that_a_jump_can_enter_anywhere)
{
	EXPECT_NOTHING(by_register,
		       .r = { .di = A, .ax = (uintptr_t)by_register_sample, .flags = 0 });
	EXPECT(by_table, "derived", (uintptr_t)&table[1],
	       .r = { .di = A, .bx = (uintptr_t)table, .ax = 1 });
	assert_access(AT(by_table, .r = { .di = A, .bx = (uintptr_t)table }), "exact", A,
		      by_table_0);
	EXPECT_NOTHING(kernel, .r.di = A);
}

FUNCTION(neighbour, "mov (%rdi), %eax");
FUNCTION(callee, "callee_sample: ret");
FUNCTION(caller, "callee_access: call callee; caller_sample: call plain; caller_end: ret");
extern const char caller_end[];
FUNCTION(pushes, "nop; pushes_access: push %rbx; pushes_sample: ret");
FUNCTION(pops, "nop; pops_access: pop %rbx; add $16, %rsp; pops_sample: ret");

TEST(follows_the_stack)
{
	EXPECT(callee, "derived", STACK, .r.di = A, .stack[0] = (uintptr_t)caller_sample);
	EXPECT_NOTHING(callee, .r.di = A, .stack[0] = (uintptr_t)caller_end); /* a tail call */
	assert_access(AT(caller), "derived", STACK - 8, NULL);
	EXPECT(pushes, "derived", STACK);
	EXPECT(pops, "derived", STACK - 24, .r.flags = X86_PARITY);
}

FUNCTION(fill, "mov (%rbx), %rcx; fill_access: fill_sample: rep stosq; fill_end: ret");
extern const char fill_end[];
FUNCTION(copy, "nop; copy_access: copy_sample: rep movsb; ret");

TEST(finds_repeated_strings)
{
	EXPECT(fill, "derived", A, .r = { .di = A, .bx = B, .cx = 9 });
	assert_access(recover(fill_end, &(struct situation){ .r.di = A }), "derived", A - 8,
		      fill_access);
	int loads = 0;
	for (int i = 0; i < 100; i++) {
		struct decoded_access access = AT(copy, .r = { .di = A, .si = B, .cx = 9 });
		assert_int_equal(access.addr, access.op == OP_LOAD ? B : A);
		loads += access.op == OP_LOAD;
	}
	assert_in_range(loads, 45, 55);
}

FUNCTION(list, "1: call plain; list_access: mov 24(%rbx), %rbx; list_sample: test %rbx, %rbx;"
	       "jne 1b; ret");
FUNCTION(unoptimised, "1: mov -8(%rbp), %rax; unoptimised_access: mov 24(%rax), %rax;"
		      "unoptimised_sample: mov %rax, -8(%rbp); jmp 1b");
FUNCTION(indices, "1: shl $6, %rax; indices_access: mov (%rdi,%rax), %rax; indices_sample: jmp 1b");
FUNCTION(
	bounded,
	"nop; 1: bounded_access: mov (%rdi,%rax,4), %eax; bounded_sample: cmp $100, %eax; jb 1b; ret");
FUNCTION(hop, "1: mov (%rdi), %rax; hop_access: mov 8(%rax), %rax; hop_sample: jmp 1b");
FUNCTION(gather,
	 "nop; gather_access: vpgatherdd %ymm1, 4(%rdi,%ymm2,8), %ymm0; gather_sample: ret");

TEST(calls_only_a_chased_pointer_nearby)
{
	EXPECT(list, "nearby", A + 24, .r.bx = A);
	EXPECT(list, "none", 0, .r.bx = 0);
	EXPECT(unoptimised, "nearby", A + 24, .r = { .ax = A, .bp = STACK });
	EXPECT(indices, "nearby", A + 128, .r = { .ax = 2, .di = A });
	EXPECT(bounded, "nearby", A + 8, .r = { .ax = 2, .di = A });
	EXPECT(hop, "none", 0, .r = { .ax = B, .di = A });
}

FUNCTION(indirect,
	 "mov (%rsi), %eax; indirect_access: movslq 4(%rdi,%rax,8), %rax; indirect_sample: ret");
FUNCTION(rows,
	 "mov (%rsi), %eax; shl $6, %rax; rows_access: mov 8(%rax,%rdi), %rax; rows_sample: ret");
FUNCTION(unscaled,
	 "mov (%rsi), %rax; unscaled_access: mov (%rdi,%rax), %rax; unscaled_sample: ret");
FUNCTION(biased, "mov (%rsi), %eax; biased_access: mov -4(%rdi,%rax,4), %eax; biased_sample: ret");

TEST(gives_the_first_element_where_only_the_index_is_lost)
{
	const uint64_t high = UINT64_C(0x7f0000000000);
	EXPECT(gather, "nearby", A + 4, .r.di = A);
	EXPECT(bounded, "nearby", A, .r = { .ax = 100, .di = A });
	EXPECT(indirect, "nearby", A + 4, .r.di = A);
	assert_true(AT(indirect, .r.di = A).index_lost);
	assert_false(AT(list, .r.bx = A).index_lost);
	EXPECT(rows, "nearby", high + 8, .r.di = high);
	EXPECT(rows, "none", 0, .r.di = A);
	EXPECT(unscaled, "none", 0, .r.di = high);
	EXPECT(biased, "none", 0, .r.di = A);
	EXPECT(indirect, "none", 0, .r.di = A, .is_jit = true);
}

FUNCTION(leaf,
	 "mov -8(%rbp), %rax; add %rdx, %rax; leaf_access: movzwl 2(%rax), %eax; leaf_sample: ret");

TEST(reads_a_leaf_s_variable_later_if_its_frame_is_still_there)
{
	const uint64_t live[] = { A, 0, (uintptr_t)caller_sample }, frame = (uintptr_t)&live[1];
	const struct registers r = { .bp = frame, .sp = frame, .dx = 64 };
	EXPECT(leaf, "nearby", A + 64 + 2, .r = r, .stack[1] = (uintptr_t)caller_sample);
	EXPECT(leaf, "none", 0, .r = r, .stack[1] = (uintptr_t)caller_end);
}

#define WITH_ARGUMENT(name, change)                                                                \
	FUNCTION(name,                                                                             \
		 "push %rbp; mov %rsp, %rbp; mov %rdi, -24(%rbp); mov -24(%rbp), %rax;"            \
		 "mov %rax, -8(%rbp); 1: mov -8(%rbp), %rax;" #name                                \
		 "_access: mov 8(%rax), %rax;" #name "_sample: " change "; jne 1b; pop %rbp; ret")
WITH_ARGUMENT(untouched, "mov %rax, -16(%rbp)");
WITH_ARGUMENT(stepped, "addq $16, -8(%rbp)");
WITH_ARGUMENT(half_written, "mov %ecx, -4(%rbp)");
WITH_ARGUMENT(exposed, "lea -16(%rbp), %rax");
WITH_ARGUMENT(register_reused, "mov %rcx, %rdi");
WITH_ARGUMENT(calling, "call plain");

TEST(takes_a_leaf_s_argument_from_its_register_if_neither_changes)
{
	const struct registers r = { .di = A, .bp = STACK };
	EXPECT(untouched, "derived", A + 8, .r = r);
	EXPECT(stepped, "none", 0, .r = r);
	EXPECT(half_written, "none", 0, .r = r);
	EXPECT(exposed, "none", 0, .r = r);
	EXPECT(register_reused, "none", 0, .r = r);
	EXPECT(calling, "none", 0, .r = r);
}

FUNCTION(count, "nop; count_access: mov (%rdi), %eax; count_sample: add $8, %rdi; inc %eax;"
		"mov %eax, -8(%rdi); ret");
FUNCTION(shift, "nop; shift_access: mov (%rdi), %eax; shift_sample: add $8, %rdi;"
		"mov %eax, (%rdi); ret");

FUNCTION(reloads,
	 "mov -8(%rbp), %rax; reloads_access: mov (%rax), %eax; reloads_sample: lea 1(%rax), %edx;"
	 "mov -8(%rbp), %rax; mov %edx, (%rax); ret");

TEST(sees_a_load_being_written_back)
{
	assert_true(AT(reloads, .r.bp = STACK).writes_back);
	assert_true(AT(count, .r.di = A).writes_back);
	assert_false(AT(shift, .r.di = A).writes_back);
	struct decoded_access access;
	assert_ok(decoder_describe(decoder, &own_file, (uintptr_t)count_access, &access));
	assert_true(access.writes_back && access.op == OP_LOAD && access.width == 4);
	assert_int_equal(access.quality, ADDR_NONE);
}

TEST(narrows_a_watched_address_to_the_access)
{
	EXPECT(atomic, "exact", A + 4, .r.di = A, .watched = A);
	EXPECT(either, "exact", B, .r = { .di = A, .si = B, .flags = X86_ZERO }, .watched = B);
	EXPECT(wide, "derived", A + 136, .r.di = A, .watched = A + 136);
	EXPECT(hop, "derived", A, .watched = A);
	assert_access(AT(kernel, .watched = A), "nearby", A, NULL);
	assert_int_equal(AT(copy, .r = { .di = B, .si = A + 8, .cx = 1 }, .watched = A).op,
			 OP_LOAD);
}

FUNCTION(padded,
	 "nop; .balign 16; padded_access: mov (%rdi), %eax; .balign 16; padded_sample: ret");

TEST(does_not_look_above_padding_in_generated_code)
{
	EXPECT(padded, "derived", A, .r.di = A);
	EXPECT_NOTHING(padded, .r.di = A, .is_jit = true);
}

TEST(reads_generated_code_and_notices_when_it_changes)
{
	uint8_t *page =
		mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	require(page != MAP_FAILED);
	struct situation situation = { .r = { .di = A, .si = B }, .is_jit = true };
	uint8_t *code = page + 101;
	memcpy(code, (uint8_t[]){ 0x55, 0x8b, 0x07, 0xc3 }, 4); /* push; mov (%rdi), %eax; ret */
	assert_access(recover(code + 3, &situation), "derived", A, code + 1);
	code[2] = 0x06; /* (%rsi) */
	assert_access(recover(code + 3, &situation), "derived", B, code + 1);
	munmap(page, 4096);
}

static int take_bias(struct dl_phdr_info *info, size_t size __attribute__((unused)), void *bias)
{
	*(uint64_t *)bias = info->dlpi_addr;
	return 1;
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(takes_the_instruction_before_the_ip),
		cmocka_unit_test(undoes_what_came_after_and_recomputes_from_before),
		cmocka_unit_test(lets_flags_and_registers_pick_the_predecessor),
		cmocka_unit_test(knows_that_a_jump_can_enter_anywhere),
		cmocka_unit_test(follows_the_stack),
		cmocka_unit_test(finds_repeated_strings),
		cmocka_unit_test(calls_only_a_chased_pointer_nearby),
		cmocka_unit_test(gives_the_first_element_where_only_the_index_is_lost),
		cmocka_unit_test(reads_a_leaf_s_variable_later_if_its_frame_is_still_there),
		cmocka_unit_test(takes_a_leaf_s_argument_from_its_register_if_neither_changes),
		cmocka_unit_test(sees_a_load_being_written_back),
		cmocka_unit_test(narrows_a_watched_address_to_the_access),
		cmocka_unit_test(does_not_look_above_padding_in_generated_code),
		cmocka_unit_test(reads_generated_code_and_notices_when_it_changes),
	};
	own_file.thread_pointer = THREAD;
	own_file.tid = getpid();
	own_file.inspector = &proc_inspector;
	dl_iterate_phdr(take_bias, &own_file.bias);
	assert_ok(elf_file_open(open("/proc/self/exe", O_RDONLY), &own_file.elf));
	assert_ok(decoder_create(&decoder));
	int failures = cmocka_run_group_tests(tests, NULL, NULL);
	decoder_free(decoder);
	elf_file_close(own_file.elf);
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
