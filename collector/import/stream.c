#include "collector/import/stream.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "base/number.h"
#include "collector/import/format.h"

/* Twice the largest record, and small enough to stay in the cache until it has been pushed. */
enum {
	WINDOW_BYTES = 128 << 10
};

/* Bytes that have arrived and were not yet taken. */
struct stream_window {
	size_t start, end;
	uint8_t bytes[WINDOW_BYTES];
};

/* perf writes one zstd stream across all compressed records; a record can span two of them. */
struct unpacker {
	ZSTD_DCtx *context;
	ZSTD_inBuffer input; /* into the stream's window, which rests until this is used up */
	bool more;
	uint64_t allowance_bytes;
	struct stream_window window;
};

struct stream {
	int fd;
	enum stream_state state;
	uint64_t offset;  /* of the window's end */
	uint64_t limit;	  /* the offset at which the records end */
	uint64_t payload; /* bytes still to step over */
	struct unpacker *unpacker;
	struct stream_window window;
};

static size_t window_size(const struct stream_window *window)
{
	return window->end - window->start;
}

static void window_make_room(struct stream_window *window)
{
	memmove(window->bytes, window->bytes + window->start, window_size(window));
	window->end -= window->start;
	window->start = 0;
}

/* The size of the record at the cursor; 0 unless all of it is there. */
static size_t peek_record(struct cursor at, struct perf_event_header *header)
{
	size_t left = cursor_left(&at);
	cursor_copy(&at, header, sizeof(*header));
	return header->size >= sizeof(*header) && header->size <= left ? header->size : 0;
}

/* False if the window does not start with a whole record. */
static bool take_piece(struct stream *stream, struct stream_window *window,
		       struct stream_piece *piece)
{
	const uint8_t *first = window->bytes + window->start;
	struct cursor rest = cursor_over(first, window_size(window));
	struct perf_event_header header;
	size_t size = peek_record(rest, &header);
	if (!size) {
		if (cursor_left(&rest) >= sizeof(header) && header.size < sizeof(header))
			stream->state = STREAM_DAMAGED;
		return false;
	}
	if (header.type >= PERF_DATA_ATTR) {
		*piece = (struct stream_piece){ header.type, header.misc,
						cursor_slice(&rest, size) };
		cursor_take(&piece->bytes, sizeof(header));
	} else {
		*piece = (struct stream_piece){ PIECE_KERNEL_RECORDS };
		for (; size && header.type < PERF_DATA_ATTR; size = peek_record(rest, &header)) {
			struct cursor record = cursor_slice(&rest, size);
			if (header.type == PERF_RECORD_SAMPLE && !piece->first_sample.at)
				piece->first_sample = record;
		}
		piece->bytes = cursor_over(first, (size_t)(rest.at - first));
	}
	window->start += (size_t)(rest.at - first);
	return true;
}

static struct error *create_unpacker(struct stream *stream)
{
	struct unpacker *unpacker = stream->unpacker = calloc(1, sizeof(*unpacker));
	TRY_ALLOC(unpacker && (unpacker->context = ZSTD_createDCtx()));
	ZSTD_DCtx_setParameter(unpacker->context, ZSTD_d_windowLogMax, IMPORT_MOST_WINDOW_LOG);
	unpacker->allowance_bytes = IMPORT_ZSTD_ALLOWANCE_BYTES;
	return NULL;
}

static struct error *start_unpacking(struct stream *stream, struct stream_piece *piece)
{
	struct cursor data = piece->bytes;
	if (piece->type == PERF_DATA_COMPRESSED2) /* padded, so it states its size */
		data = cursor_slice(&piece->bytes, cursor_u64(&piece->bytes));
	if (data.failed) {
		stream->state = STREAM_DAMAGED;
		return NULL;
	}
	if (!stream->unpacker)
		TRY(create_unpacker(stream));
	struct unpacker *unpacker = stream->unpacker;
	unpacker->input = (ZSTD_inBuffer){ data.at, cursor_left(&data), 0 };
	unpacker->allowance_bytes += (uint64_t)cursor_left(&data) * IMPORT_MOST_ZSTD_RATIO;
	unpacker->more = true;
	return NULL;
}

static struct error *unpack(struct stream *stream)
{
	struct unpacker *unpacker = stream->unpacker;
	struct stream_window *window = &unpacker->window;
	window_make_room(window);
	ZSTD_outBuffer output = { window->bytes + window->end, WINDOW_BYTES - window->end, 0 };
	size_t status = ZSTD_decompressStream(unpacker->context, &output, &unpacker->input);
	switch (ZSTD_getErrorCode(status)) {
	case ZSTD_error_no_error:
		break;
	case ZSTD_error_memory_allocation:
		return &error_no_memory;
	case ZSTD_error_frameParameter_windowTooLarge:
		return error_code(EFBIG, "its zstd window is larger than the limit of %d MiB",
				  1 << (IMPORT_MOST_WINDOW_LOG - 20));
	default:
		stream->state = STREAM_DAMAGED;
		return NULL;
	}
	if (output.pos > unpacker->allowance_bytes)
		return error_code(EFBIG,
				  "its compressed records expand past the limit of %d times their "
				  "size, as no real recording does",
				  IMPORT_MOST_ZSTD_RATIO);
	unpacker->allowance_bytes -= output.pos;
	window->end += output.pos;
	unpacker->more = unpacker->input.pos < unpacker->input.size || output.pos == output.size;
	return NULL;
}

static enum stream_state state_at_end(const struct stream *stream)
{
	bool early = stream->limit != STREAM_TO_END && stream->offset < stream->limit;
	bool in_record = stream->payload || window_size(&stream->window) ||
			 (stream->unpacker && window_size(&stream->unpacker->window));
	if (early || (in_record && stream->limit == STREAM_TO_END))
		return STREAM_CUT;
	return in_record ? STREAM_DAMAGED : STREAM_ENDED;
}

static struct error *read_more(struct stream *stream)
{
	struct stream_window *window = &stream->window;
	window_make_room(window);
	size_t room = MIN(WINDOW_BYTES - window->end, stream->limit - stream->offset);
	ssize_t got = TEMP_FAILURE_RETRY(read(stream->fd, window->bytes + window->end, room));
	if (got < 0)
		return error_errno(errno, "cannot read it");
	if (!got)
		stream->state = state_at_end(stream);
	window->end += (size_t)got;
	stream->offset += (uint64_t)got;
	return NULL;
}

static uint64_t payload_after(struct stream_piece piece)
{
	if (piece.type == PERF_DATA_AUXTRACE)
		return cursor_u64(&piece.bytes);
	if (piece.type == PERF_DATA_TRACING_DATA)
		return align_up(cursor_u32(&piece.bytes), 8);
	return 0;
}

/* One step on the file's own bytes; *found tells whether it gave a piece. */
static struct error *advance(struct stream *stream, struct stream_piece *piece, bool *found)
{
	size_t skipped = MIN(stream->payload, window_size(&stream->window));
	stream->window.start += skipped;
	stream->payload -= skipped;
	if (!take_piece(stream, &stream->window, piece))
		return stream->state == STREAM_OPEN ? read_more(stream) : NULL;
	if (piece->type == PERF_DATA_COMPRESSED || piece->type == PERF_DATA_COMPRESSED2)
		return start_unpacking(stream, piece);
	stream->payload = payload_after(*piece);
	*found = true;
	return NULL;
}

struct error *stream_next(struct stream *stream, struct stream_piece *piece)
{
	for (bool found = false; !found && stream->state == STREAM_OPEN;) {
		struct unpacker *unpacker = stream->unpacker;
		found = unpacker && take_piece(stream, &unpacker->window, piece);
		if (found || stream->state != STREAM_OPEN)
			break;
		TRY(unpacker && unpacker->more ? unpack(stream) : advance(stream, piece, &found));
	}
	return NULL;
}

struct error *stream_create(int fd, uint64_t offset, uint64_t size, struct stream **out)
{
	struct stream *stream = calloc(1, sizeof(*stream));
	TRY_ALLOC(stream);
	stream->fd = fd;
	stream->offset = offset;
	if (__builtin_add_overflow(offset, size, &stream->limit))
		stream->limit = STREAM_TO_END;
	*out = stream;
	return NULL;
}

void stream_free(struct stream *stream)
{
	if (!stream)
		return;
	if (stream->unpacker)
		ZSTD_freeDCtx(stream->unpacker->context);
	free(stream->unpacker);
	free(stream);
}

enum stream_state stream_state(const struct stream *stream)
{
	return stream->state;
}

uint64_t stream_offset(const struct stream *stream)
{
	return stream->offset - window_size(&stream->window);
}
