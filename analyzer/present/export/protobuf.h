/* The two kinds of protocol buffer field that pprof uses, and a gzip stream to hold them. */
#pragma once

#include <stdint.h>
#include <stdio.h>

#include "base/error.h"
#include "base/vec.h"

/* Starts zeroed. Running out of memory sets `failed`, which spreads to the enclosing message. */
struct protobuf {
	VEC(uint8_t) bytes;
	bool failed;
};

void protobuf_add_number(struct protobuf *message, unsigned field, uint64_t value);
void protobuf_add_text(struct protobuf *message, unsigned field, const char *text);
/* Also frees `inner`. */
void protobuf_add_message(struct protobuf *message, unsigned field, struct protobuf *inner);
void protobuf_clear(struct protobuf *message);

struct gzip;

MUST_CHECK struct error *gzip_create(FILE *out, struct gzip **gzip);
/* Writes the message's fields, and empties it. `last` ends the stream. */
MUST_CHECK struct error *gzip_write(struct gzip *gzip, struct protobuf *message, bool last);
void gzip_free(struct gzip *gzip);
