/* Plays a program that writes what it likes in the heap tracker's shared memory. */
#include "base/cursor.h"
#include "tests/unit/support/heap_rig.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum {
	CHUNKS = 4,
	PIDS = 4,
	RUNS_PER_CAPTURE = 256, /* making one takes far longer than a run */
};

static void check(struct error *error)
{
	if (error)
		abort();
}

/* Mostly from a small set, so that addresses, sizes and stacks meet again. */
static uint64_t read_value(struct cursor *input)
{
	uint8_t byte = cursor_u8(input);
	return byte == 0xff ? cursor_u64(input) : (uint64_t)(byte % 16) << (byte / 16 * 4);
}

static void write_event(struct rig *rig, struct chunk *chunk, struct cursor *input)
{
	uint64_t words[16] = { ticks_now(&rig->clock) - read_value(input) };
	words[1] = (uint64_t)cursor_u8(input) << EVENT_KIND_SHIFT;
	words[1] ^= read_value(input);
	size_t count = 2 + cursor_u8(input) % (COUNT_OF(words) - 1);
	for (size_t i = 2; i < count; i++)
		words[i] = read_value(input);
	rig_append(chunk, words, count);
}

static void sample(struct rig *rig, pid_t pid, struct cursor *input)
{
	struct heap_query query = { pid, pid, 1, read_value(input) };
	query.time_ns = clock_monotonic_ns() - read_value(input);
	struct placement placement;
	check(heap_advance(rig->heap, query.time_ns));
	check(heap_locate(rig->heap, &query, &placement));
	if (!placement.region_id != !placement.origin_id)
		abort();
	heap_in_region_of_interest(rig->heap, pid, query.time_ns);
}

static void step(struct rig *rig, struct cursor *input)
{
	uint8_t choice = cursor_u8(input);
	unsigned index = choice / 16 % CHUNKS;
	pid_t pid = 1 + choice / 64 % PIDS;
	struct chunk *chunk = &rig->segment->chunks[index];
	switch (choice % 16) {
	case 0:
		rig_take_chunk(rig, index, (struct chunk_owner){ read_value(input), 0, pid, pid });
		break;
	case 1:
		cursor_copy(input, &chunk->owner, sizeof(chunk->owner));
		break;
	case 2:
		chunk->used = (uint32_t)read_value(input);
		break;
	case 3:
		chunk->used |= CHUNK_FULL;
		break;
	case 4:
		check(heap_process_forked(rig->heap, (pid_t)index + 1, pid, clock_monotonic_ns()));
		break;
	case 5:
		check(heap_process_execed(rig->heap, pid, "fuzz", clock_monotonic_ns()));
		break;
	case 6:
		check(heap_process_exited(rig->heap, pid, clock_monotonic_ns()));
		break;
	case 7:
	case 8:
		sample(rig, pid, input);
		break;
	default:
		write_event(rig, chunk, input);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct rig rig;
	static unsigned runs;
	if (runs++ % RUNS_PER_CAPTURE == 0)
		check(rig_open_capture(&rig));
	check(rig_open_heap(&rig));
	for (struct cursor input = cursor_over(data, size); cursor_left(&input);)
		step(&rig, &input);
	check(heap_finish(rig.heap));
	rig_close_heap(&rig);
	if (runs % RUNS_PER_CAPTURE == 0) {
		check(writer_finish(rig.writer));
		rig_close(&rig);
	}
	return 0;
}
