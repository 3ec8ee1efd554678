#include "analyzer/present/export/protobuf.h"

#include <zlib.h>

enum wire_type {
	WIRE_NUMBER = 0,
	WIRE_BYTES = 2,
};

enum {
	GZIP_WINDOW_BITS = 15 + 16, /* zlib's way to ask for a gzip header */
	GZIP_MEMORY_LEVEL = 8,
};

struct gzip {
	z_stream stream;
	FILE *out;
};

static void append(struct protobuf *message, const void *bytes, size_t size)
{
	if (!size)
		return;
	if (!vec_reserve(&message->bytes, message->bytes.count + size)) {
		message->failed = true;
		return;
	}
	memcpy(message->bytes.items + message->bytes.count, bytes, size);
	message->bytes.count += size;
}

static void append_varint(struct protobuf *message, uint64_t value)
{
	uint8_t bytes[10];
	size_t size = 0;
	for (; value >= 0x80; value >>= 7)
		bytes[size++] = (uint8_t)(value | 0x80);
	bytes[size++] = (uint8_t)value;
	append(message, bytes, size);
}

static void add_bytes(struct protobuf *message, unsigned field, const void *bytes, size_t size)
{
	append_varint(message, field << 3 | WIRE_BYTES);
	append_varint(message, size);
	append(message, bytes, size);
}

void protobuf_add_number(struct protobuf *message, unsigned field, uint64_t value)
{
	append_varint(message, field << 3 | WIRE_NUMBER);
	append_varint(message, value);
}

void protobuf_add_text(struct protobuf *message, unsigned field, const char *text)
{
	add_bytes(message, field, text, strlen(text));
}

void protobuf_add_message(struct protobuf *message, unsigned field, struct protobuf *inner)
{
	add_bytes(message, field, inner->bytes.items, inner->bytes.count);
	message->failed |= inner->failed;
	protobuf_clear(inner);
}

void protobuf_clear(struct protobuf *message)
{
	vec_free(&message->bytes);
}

struct error *gzip_create(FILE *out, struct gzip **result)
{
	AUTO_FREE struct gzip *gzip = calloc(1, sizeof(*gzip));
	TRY_ALLOC(gzip &&
		  deflateInit2(&gzip->stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW_BITS,
			       GZIP_MEMORY_LEVEL, Z_DEFAULT_STRATEGY) == Z_OK);
	gzip->out = out;
	*result = TAKE(gzip);
	return NULL;
}

struct error *gzip_write(struct gzip *gzip, struct protobuf *message, bool last)
{
	TRY_ALLOC(!message->failed);
	z_stream *stream = &gzip->stream;
	stream->next_in = message->bytes.items;
	stream->avail_in = (uInt)message->bytes.count;
	do {
		uint8_t packed[16384];
		stream->next_out = packed;
		stream->avail_out = sizeof(packed);
		deflate(stream, last ? Z_FINISH : Z_NO_FLUSH);
		fwrite(packed, 1, sizeof(packed) - stream->avail_out, gzip->out);
		stream->next_out = NULL;
	} while (!stream->avail_out);
	message->bytes.count = 0;
	return NULL;
}

void gzip_free(struct gzip *gzip)
{
	if (gzip)
		deflateEnd(&gzip->stream);
	free(gzip);
}
