#include "tests/oracle/truth.h"

#include <Zydis/Zydis.h>

#include "base/number.h"

static uint64_t value_of(ZydisRegister reg, const struct user_regs_struct *r)
{
	const uint64_t values[] = {
		r->rax, r->rcx, r->rdx, r->rbx, r->rsp, r->rbp, r->rsi, r->rdi,
		r->r8,	r->r9,	r->r10, r->r11, r->r12, r->r13, r->r14, r->r15
	};
	ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg);
	return whole >= ZYDIS_REGISTER_RAX && whole <= ZYDIS_REGISTER_R15
		       ? values[whole - ZYDIS_REGISTER_RAX]
		       : 0;
}

static uint64_t address_of(const ZydisDecodedInstruction *instruction,
			   const ZydisDecodedOperand *operand, const struct user_regs_struct *r)
{
	uint64_t address = value_of(operand->mem.base, r) + (uint64_t)operand->mem.disp.value +
			   value_of(operand->mem.index, r) * operand->mem.scale;
	if (operand->mem.base == ZYDIS_REGISTER_RIP)
		address += r->rip + instruction->length;
	if (instruction->address_width == 32)
		address = (uint32_t)address;
	if (operand->mem.segment == ZYDIS_REGISTER_FS)
		address += r->fs_base;
	bool pushes = operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN &&
		      operand->mem.base == ZYDIS_REGISTER_RSP &&
		      (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE);
	return pushes ? address - operand->size / 8 : address;
}

void truth_find(const uint8_t code[16], const struct user_regs_struct *registers,
		struct truth *truth)
{
	ZydisDecoder decoder;
	ZydisDecodedInstruction instruction;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	*truth = (struct truth){ .ip = registers->rip };
	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, code, 16, &instruction, operands)) ||
	    instruction.mnemonic == ZYDIS_MNEMONIC_NOP)
		return;
	truth->repeats = instruction.attributes &
			 (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE);
	if (truth->repeats && !registers->rcx)
		return;
	for (int i = 0; i < instruction.operand_count; i++) {
		const ZydisDecodedOperand *operand = &operands[i];
		if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY && operand->actions &&
		    truth->count < (int)COUNT_OF(truth->accesses))
			truth->accesses[truth->count++] = (struct true_access){
				address_of(&instruction, operand, registers),
				operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ,
				operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE,
			};
	}
}
