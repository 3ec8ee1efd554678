#include "collector/source/levels/ibs_registers.h"

#include "base/cursor.h"

enum {
	CAPS_ZEN4 = 1 << 11,

	DATA2_REMOTE_NODE = 1 << 4,
	DATA2_NOT_MODIFIED = 1 << 5,

	DATA3_LOAD = 1 << 0,
	DATA3_STORE = 1 << 1,
	DATA3_L1_TLB_MISS = 1 << 2,
	DATA3_L2_TLB_MISS = 1 << 3,
	DATA3_L1_MISS = 1 << 7,
	DATA3_UNCACHED = 1 << 14,
	DATA3_LOCKED = 1 << 15,
	DATA3_JOINED_MISS = 1 << 16, /* an earlier miss was already fetching the line */
	DATA3_LINEAR_VALID = 1 << 17,
	DATA3_PHYSICAL_VALID = 1 << 18,
	DATA3_L2_MISS = 1 << 20,
	DATA3_SOFTWARE_PREFETCH = 1 << 21,
};

struct registers {
	uint64_t control, rip, data, data2, data3, linear, physical;
};

struct supplier {
	enum memory_level local, remote;
	bool has_hit_state;
};

static struct supplier supplier_of(uint64_t data2, bool zen4)
{
	static const struct supplier before_zen4[8] = {
		[2] = { LEVEL_L3, LEVEL_L3 },
		[3] = { LEVEL_RAM, LEVEL_REMOTE_RAM },
		[4] = { LEVEL_REMOTE_CACHE, LEVEL_REMOTE_CACHE },
		[7] = { LEVEL_IO, LEVEL_IO },
	};
	static const struct supplier from_zen4[32] = {
		[1] = { LEVEL_L3, LEVEL_L3 },
		[2] = { LEVEL_PEER_CACHE, LEVEL_PEER_CACHE, true },
		[3] = { LEVEL_RAM, LEVEL_REMOTE_RAM },
		[5] = { LEVEL_REMOTE_CACHE, LEVEL_REMOTE_CACHE, true },
		[6] = { LEVEL_PMEM, LEVEL_REMOTE_PMEM },
		[7] = { LEVEL_IO, LEVEL_IO },
		[8] = { LEVEL_CXL, LEVEL_REMOTE_CXL },
	};
	return zen4 ? from_zen4[(data2 & 7) | (data2 >> 3 & 0x18)] : before_zen4[data2 & 7];
}

static void decode_level(unsigned quirks, const struct registers *op, bool zen4,
			 struct decoded_sample *decoded)
{
	bool trusted = !(quirks & IBS_ERRATUM_1293 &&
			 op->data3 & (DATA3_JOINED_MISS | DATA3_SOFTWARE_PREFETCH));
	struct supplier supplier = { 0 };
	if (trusted && op->data3 & DATA3_LOAD)
		supplier = supplier_of(op->data2, zen4);

	if (op->data3 & DATA3_UNCACHED) {
		decoded->level = LEVEL_UNCACHED;
	} else if (!(op->data3 & DATA3_L1_MISS)) {
		decoded->level = LEVEL_L1;
	} else if (trusted && !(op->data3 & DATA3_L2_MISS)) {
		decoded->level = LEVEL_L2;
	} else if (supplier.local) {
		decoded->level = op->data2 & DATA2_REMOTE_NODE ? supplier.remote : supplier.local;
		if (supplier.has_hit_state)
			decoded->hitm = (int8_t) !(op->data2 & DATA2_NOT_MODIFIED);
	} else if (op->data3 & DATA3_JOINED_MISS) {
		decoded->level = LEVEL_LFB;
	}
}

void ibs_registers_decode(const struct sample *sample, unsigned quirks,
			  struct decoded_sample *decoded)
{
	struct cursor bytes = cursor_over(sample->raw, sample->raw_size);
	uint32_t caps = cursor_u32(&bytes);
	struct registers op;
	cursor_copy(&bytes, &op, sizeof(op));
	if (bytes.failed || !(op.data3 & (DATA3_LOAD | DATA3_STORE)))
		return;

	bool load = op.data3 & DATA3_LOAD, store = op.data3 & DATA3_STORE;
	decoded->op = load && store ? OP_UPDATE : load ? OP_LOAD : OP_STORE;
	unsigned width_code = op.data3 >> 22 & 0xf;
	if (width_code >= 1 && width_code <= 7)
		decoded->width = (uint16_t)(1U << (width_code - 1));
	if (!decoded->addr && op.data3 & DATA3_LINEAR_VALID)
		decoded->addr = op.linear;
	if (!decoded->phys_addr && op.data3 & DATA3_PHYSICAL_VALID)
		decoded->phys_addr = op.physical;
	if (op.data3 & DATA3_SOFTWARE_PREFETCH) {
		decoded->weight = decoded->weight2 = 0; /* the program does not wait for it */
	} else if (!decoded->weight && load && op.data3 & DATA3_L1_MISS) {
		decoded->weight = op.data3 >> 32 & 0xffff;
		decoded->weight2 = op.data >> 16 & 0xffff;
	}
	if (!decoded->level)
		decode_level(quirks, &op, caps & CAPS_ZEN4, decoded);
	if (op.data3 & DATA3_LINEAR_VALID)
		decoded->tlb_miss =
			(int8_t)(op.data3 & DATA3_L1_TLB_MISS && op.data3 & DATA3_L2_TLB_MISS);
	decoded->locked = (int8_t)((op.data3 & DATA3_LOCKED) != 0);
}
