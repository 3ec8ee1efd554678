/*
 * The records of one file or pipe, in constant memory. Compressed records are unpacked, and the
 * payloads that follow some records (AUX trace, tracing data) are stepped over.
 */
#pragma once

#include "base/cleanup.h"
#include "base/cursor.h"
#include "base/error.h"

#define STREAM_TO_END UINT64_MAX

enum stream_state {
	STREAM_OPEN,
	STREAM_ENDED,
	STREAM_CUT,	/* the bytes ended early, or inside a record */
	STREAM_DAMAGED, /* nothing after this point can be told apart */
};

/* Either a run of whole kernel records, or one of perf's own. Valid until the next call. */
struct stream_piece {
	uint32_t type; /* PIECE_KERNEL_RECORDS, or the type of perf's record */
	uint16_t misc;
	struct cursor bytes;	    /* the run with its headers; perf's record without */
	struct cursor first_sample; /* in the run; empty if it has none */
};

enum {
	PIECE_KERNEL_RECORDS = 0
};

struct stream;

/* Reads `size` bytes from the descriptor's position, which is `offset`. Does not own `fd`. */
MUST_CHECK struct error *stream_create(int fd, uint64_t offset, uint64_t size,
				       struct stream **stream);
void stream_free(struct stream *stream);
DEFINE_AUTO(struct stream, stream_free);

/* *piece is set only if the state is still STREAM_OPEN afterwards. */
MUST_CHECK struct error *stream_next(struct stream *stream, struct stream_piece *piece);
enum stream_state stream_state(const struct stream *stream);
/* How far into the file the records have been taken. */
uint64_t stream_offset(const struct stream *stream);
