#include "base/arch/disassembly.h"

#include <Zydis/Zydis.h>

#include "base/number.h"

static void set_style(ZydisFormatter *formatter)
{
	static const struct {
		ZydisFormatterProperty property;
		ZyanUPointer value;
	} style[] = {
		{ ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE },
		{ ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE, ZYDIS_PADDING_DISABLED },
		{ ZYDIS_FORMATTER_PROP_DISP_PADDING, ZYDIS_PADDING_DISABLED },
		{ ZYDIS_FORMATTER_PROP_IMM_PADDING, ZYDIS_PADDING_DISABLED },
	};
	ZydisFormatterInit(formatter, ZYDIS_FORMATTER_STYLE_INTEL);
	for (size_t i = 0; i < COUNT_OF(style); i++)
		ZydisFormatterSetProperty(formatter, style[i].property, style[i].value);
}

struct x86_text x86_disassemble(const uint8_t *bytes, size_t size, uint64_t address)
{
	ZydisDecoder decoder;
	ZydisFormatter formatter;
	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	set_style(&formatter);
	ZydisDecodedInstruction head;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	struct x86_text result = { 0 };
	if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, bytes, size, &head, operands)) ||
	    !ZYAN_SUCCESS(ZydisFormatterFormatInstruction(&formatter, &head, operands,
							  head.operand_count_visible, result.text,
							  sizeof(result.text), address, NULL)))
		return (struct x86_text){ 0 };
	result.length = head.length;
	for (int i = 0;
	     head.attributes & ZYDIS_ATTRIB_IS_RELATIVE && i < head.operand_count_visible; i++) {
		ZyanU64 target;
		if (ZYAN_SUCCESS(ZydisCalcAbsoluteAddress(&head, &operands[i], address, &target)))
			result.target = target;
	}
	return result;
}
