#include "collector/perf/ring.h"

#include <assert.h>
#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/number.h"

/* Room is given back in pieces of this size, so that the kernel can go on while we read. */
enum {
	PIECE_BYTES = 256 << 10
};

struct error *ring_map(struct ring *ring, int fd, size_t pages)
{
	assert(pages && !(pages & (pages - 1)));
	size_t page_size = (size_t)sysconf(_SC_PAGESIZE);
	uint8_t *base =
		mmap(NULL, (pages + 1) * page_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (base == MAP_FAILED)
		return error_errno(errno, "cannot map a ring of %zu pages", pages);
	*ring = (struct ring){ (void *)base, base + page_size, pages * page_size };
	return NULL;
}

void ring_unmap(struct ring *ring)
{
	if (ring->control)
		munmap(ring->control, (size_t)(ring->data - (uint8_t *)ring->control) + ring->size);
	ring->control = NULL;
}

/* Records are multiples of 8 bytes, so a header never wraps. 0 if the record is impossible. */
static size_t record_size(const struct ring *ring, size_t offset, uint64_t available)
{
	struct perf_event_header header;
	memcpy(&header, ring->data + offset, sizeof(header));
	return header.size % sizeof(header) || header.size > available ? 0 : header.size;
}

/* How many bytes of whole records lie in one piece at `offset`. */
static size_t unbroken_bytes(const struct ring *ring, size_t offset, uint64_t available)
{
	size_t room = MIN(available, ring->size - offset), bytes = 0;
	while (bytes < MIN(room, PIECE_BYTES)) {
		size_t size = record_size(ring, offset + bytes, room - bytes);
		if (!size)
			break;
		bytes += size;
	}
	return bytes;
}

static struct error *consume_wrapped(const struct ring *ring, size_t offset, size_t size,
				     ring_consumer *consume, void *context)
{
	uint64_t whole[(UINT16_MAX + 1) / sizeof(uint64_t)];
	size_t first = ring->size - offset;
	memcpy(whole, ring->data + offset, first);
	memcpy((uint8_t *)whole + first, ring->data, size - first);
	return consume(context, whole, size);
}

struct error *ring_drain(struct ring *ring, ring_consumer *consume, void *context)
{
	uint64_t head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
	uint64_t tail = ring->control->data_tail;
	while (tail != head) {
		size_t offset = tail & (ring->size - 1);
		size_t size =
			head - tail <= ring->size ? record_size(ring, offset, head - tail) : 0;
		if (!size)
			return error_code(EBADMSG, "the kernel's ring holds a damaged record");
		if (offset + size > ring->size) {
			TRY(consume_wrapped(ring, offset, size, consume, context));
		} else {
			size = unbroken_bytes(ring, offset, head - tail);
			TRY(consume(context, ring->data + offset, size));
		}
		tail += size;
		__atomic_store_n(&ring->control->data_tail, tail, __ATOMIC_RELEASE);
	}
	return NULL;
}
