/* A 64-bit number of which only some bits are known, and arithmetic that keeps track of which. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct x86_value {
	uint64_t bits; /* 0 where not known */
	uint64_t known;
};

#define X86_UNKNOWN ((struct x86_value){ 0, 0 })

static inline struct x86_value x86_known(uint64_t bits)
{
	return (struct x86_value){ bits, UINT64_MAX };
}

static inline bool x86_is_known(struct x86_value value)
{
	return value.known == UINT64_MAX;
}

static inline uint64_t x86_mask(unsigned bytes)
{
	return bytes >= 8 ? UINT64_MAX : (UINT64_C(1) << 8 * bytes) - 1;
}

/* Forgets the bits outside `mask`. */
static inline struct x86_value x86_only(struct x86_value value, uint64_t mask)
{
	return (struct x86_value){ value.bits & mask, value.known & mask };
}

/* Adds what `more` knows. False if the two contradict each other. */
static inline bool x86_learn(struct x86_value *value, struct x86_value more)
{
	bool agree = !((value->bits ^ more.bits) & value->known & more.known);
	value->bits |= more.bits & ~value->known;
	value->known |= more.known;
	return agree;
}

/* Carries run upwards, so a sum or product is known only below the first unknown bit. */
static inline struct x86_value x86_carried(uint64_t bits, struct x86_value a, struct x86_value b)
{
	uint64_t both = a.known & b.known;
	return x86_only(x86_known(bits), both & ~(both + 1));
}

static inline struct x86_value x86_add(struct x86_value a, struct x86_value b)
{
	return x86_carried(a.bits + b.bits, a, b);
}

static inline struct x86_value x86_subtract(struct x86_value a, struct x86_value b)
{
	return x86_carried(a.bits - b.bits, a, b);
}

static inline struct x86_value x86_multiply(struct x86_value a, struct x86_value b)
{
	return x86_carried(a.bits * b.bits, a, b);
}

static inline struct x86_value x86_and(struct x86_value a, struct x86_value b)
{
	uint64_t ones = a.bits & b.bits;
	return (struct x86_value){ ones, ones | (a.known & ~a.bits) | (b.known & ~b.bits) };
}

static inline struct x86_value x86_or(struct x86_value a, struct x86_value b)
{
	return (struct x86_value){ a.bits | b.bits, a.bits | b.bits | (a.known & b.known) };
}

static inline struct x86_value x86_xor(struct x86_value a, struct x86_value b)
{
	return x86_only(x86_known(a.bits ^ b.bits), a.known & b.known);
}

/* These two move the bits and leave the vacated ones unknown. `count` is under 64. */
static inline struct x86_value x86_move_up(struct x86_value value, unsigned count)
{
	return (struct x86_value){ value.bits << count, value.known << count };
}

static inline struct x86_value x86_move_down(struct x86_value value, unsigned count)
{
	return (struct x86_value){ value.bits >> count, value.known >> count };
}

static inline struct x86_value x86_zero_extend(struct x86_value value, unsigned bytes)
{
	return x86_and(value, x86_known(x86_mask(bytes)));
}

static inline struct x86_value x86_sign_extend(struct x86_value value, unsigned bytes)
{
	uint64_t mask = x86_mask(bytes), sign = mask ^ mask >> 1;
	struct x86_value low = x86_only(value, mask);
	return (struct x86_value){ low.bits & sign ? low.bits | ~mask : low.bits,
				   low.known & sign ? low.known | ~mask : low.known };
}
