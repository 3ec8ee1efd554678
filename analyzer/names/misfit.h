/*
 * Code without a typed pointer still shows what it cannot be accessing: nothing adds floats in an
 * integer field, or walks an array of 24-byte structs in steps of 32. So shows a block that was
 * reused for another type, or a payload that was taken for more headers.
 */
#pragma once

#include "analyzer/names/claim.h"

/* Whether the code computes with another kind of number than `type` has at `offset`. */
bool misfit_in_number(const struct deduction *code, const struct type *type, int64_t offset);
/* Whether the ballot's code cannot be accessing what the claim says is there. */
bool misfit_in_claim(const struct ballot *ballot, const struct claim *claim);
/* Whether too many samples to be stray misfit a block that is all an array of the struct. */
bool misfit_shows_reuse(const struct election *election, struct type *type);
