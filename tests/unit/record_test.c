#include <sys/mman.h>

#include "collector/perf/order.h"
#include "collector/perf/perf_record.h"
#include "collector/perf/ring.h"
#include "tests/unit/support/check.h"
#include "tests/unit/support/records.h"

enum {
	RING_BYTES = 4096,
	BRANCH_HW_INDEX = 1 << 17,
	BRANCH_COUNTERS = 1 << 19,
	READ_LOST = 1 << 4,
};

/* A random layout, a record of it, and what the parser has to find. */
struct trial {
	uint64_t seed;
	struct perf_event_attr attr;
	struct made_record made;
	struct made_identity identity;
	struct sample sample;
	uint64_t last_caller, last_register;
	int seen;
};

static uint64_t draw(struct trial *trial, uint64_t below)
{
	uint64_t value = check_random(&trial->seed);
	return below ? (value >> 8) % below : value;
}

static uint64_t filler(struct trial *trial, uint64_t words)
{
	uint64_t last = 0;
	while (words--)
		made_u64(&trial->made, last = draw(trial, 0));
	return last;
}

static uint64_t field(struct trial *trial, uint64_t bits)
{
	return filler(trial, (trial->attr.sample_type & bits) != 0);
}

static uint64_t count(struct trial *trial, uint64_t below, uint64_t unit)
{
	uint64_t value = draw(trial, below);
	made_u64(&trial->made, value * unit);
	return value;
}

static void choose_layout(struct trial *trial)
{
	trial->attr = (struct perf_event_attr){
		.sample_type = draw(trial, 1 << 25),
		.read_format = draw(trial, 1 << 5),
		.branch_sample_type = draw(trial, 0) & (BRANCH_HW_INDEX | BRANCH_COUNTERS),
		.sample_regs_user = draw(trial, 1 << 20) | 1 << 20,
		.sample_regs_intr = draw(trial, 1 << 20),
		.sample_id_all = draw(trial, 4) != 0,
	};
	if (trial->attr.sample_type & PERF_SAMPLE_WEIGHT)
		trial->attr.sample_type &= ~(uint64_t)PERF_SAMPLE_WEIGHT_STRUCT;
	trial->identity =
		(struct made_identity){ (uint32_t)draw(trial, 1 << 22),
					(uint32_t)draw(trial, 1 << 22), (uint32_t)draw(trial, 512),
					draw(trial, 0), draw(trial, 0) };
	trial->sample = (struct sample){ 0 };
}

static void write_head(struct trial *trial)
{
	uint64_t type = trial->attr.sample_type;
	const struct made_identity *identity = &trial->identity;
	if (type & PERF_SAMPLE_IDENTIFIER)
		made_u64(&trial->made, identity->id);
	trial->sample.ip = field(trial, PERF_SAMPLE_IP);
	if (type & PERF_SAMPLE_TID)
		made_u64(&trial->made, identity->pid | (uint64_t)identity->tid << 32);
	if (type & PERF_SAMPLE_TIME)
		made_u64(&trial->made, identity->time_ns);
	trial->sample.addr = field(trial, PERF_SAMPLE_ADDR);
	if (type & PERF_SAMPLE_ID)
		made_u64(&trial->made, identity->id);
	field(trial, PERF_SAMPLE_STREAM_ID);
	if (type & PERF_SAMPLE_CPU)
		made_u64(&trial->made, identity->cpu);
	trial->sample.period = field(trial, PERF_SAMPLE_PERIOD);
}

static void write_lists(struct trial *trial)
{
	const struct perf_event_attr *attr = &trial->attr;
	if (attr->sample_type & PERF_SAMPLE_READ) {
		uint64_t members = attr->read_format & PERF_FORMAT_GROUP ? count(trial, 4, 1) : 1;
		uint64_t each = 1 + (uint64_t)__builtin_popcountll(attr->read_format &
								   (PERF_FORMAT_ID | READ_LOST));
		filler(trial,
		       (uint64_t)__builtin_popcountll(attr->read_format & 3) + members * each);
	}
	if (attr->sample_type & PERF_SAMPLE_CALLCHAIN)
		trial->last_caller =
			filler(trial, trial->sample.call_chain_length = count(trial, 9, 1));
	if (attr->sample_type & PERF_SAMPLE_RAW) {
		uint64_t words = draw(trial, 5);
		made_u32(&trial->made, trial->sample.raw_size = (uint32_t)(4 + 8 * words));
		made_u32(&trial->made, 0);
		filler(trial, words);
	}
	if (attr->sample_type & PERF_SAMPLE_BRANCH_STACK) {
		uint64_t entries = count(trial, 3, 1);
		filler(trial, entries && (attr->branch_sample_type & BRANCH_HW_INDEX));
		filler(trial, entries * (attr->branch_sample_type & BRANCH_COUNTERS ? 4 : 3));
	}
}

static void write_tail(struct trial *trial)
{
	const struct perf_event_attr *attr = &trial->attr;
	struct sample *sample = &trial->sample;
	if ((attr->sample_type & PERF_SAMPLE_REGS_USER) && (sample->user_abi = count(trial, 3, 1)))
		trial->last_register =
			filler(trial, (uint64_t)__builtin_popcountll(attr->sample_regs_user));
	uint64_t stack_words = attr->sample_type & PERF_SAMPLE_STACK_USER ? count(trial, 4, 8) : 0;
	filler(trial, stack_words);
	if (stack_words)
		sample->user_stack_size = 8 * count(trial, stack_words + 1, 8);
	sample->weight = field(trial, PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT);
	sample->data_src = field(trial, PERF_SAMPLE_DATA_SRC);
	field(trial, PERF_SAMPLE_TRANSACTION);
	if ((attr->sample_type & PERF_SAMPLE_REGS_INTR) && count(trial, 3, 1))
		filler(trial, (uint64_t)__builtin_popcountll(attr->sample_regs_intr));
	sample->phys_addr = field(trial, PERF_SAMPLE_PHYS_ADDR);
	field(trial, PERF_SAMPLE_CGROUP);
	sample->data_page_size = field(trial, PERF_SAMPLE_DATA_PAGE_SIZE);
	field(trial, PERF_SAMPLE_CODE_PAGE_SIZE);
	if (attr->sample_type & PERF_SAMPLE_AUX)
		filler(trial, count(trial, 4, 8));
}

static void write_sample(struct trial *trial)
{
	made_begin(&trial->made, PERF_RECORD_SAMPLE, 0);
	write_head(trial);
	write_lists(trial);
	write_tail(trial);
}

static void write_mapping(struct trial *trial)
{
	struct made_record *made = &trial->made;
	made_begin(made, PERF_RECORD_MMAP2, PERF_RECORD_MISC_MMAP_DATA);
	made_u64(made, trial->identity.pid | (uint64_t)trial->identity.tid << 32);
	made_u64(made, 0x1000);
	filler(trial, 5);
	made_u64(made, PROT_READ | (uint64_t)MAP_SHARED << 32);
	made_text(made, "/a file");
	made_trailer(made, &trial->attr, &trial->identity);
}

static void check_identity(const struct trial *trial, const void *bytes, size_t size,
			   const struct perf_record *record)
{
	bool has_fields = record->type == PERF_RECORD_SAMPLE || trial->attr.sample_id_all;
	uint64_t type = has_fields ? trial->attr.sample_type : 0, peeked = 0;
	bool has_id = type & (PERF_SAMPLE_ID | PERF_SAMPLE_IDENTIFIER);
	assert_int_equal(record->time_ns, type & PERF_SAMPLE_TIME ? trial->identity.time_ns : 0);
	assert_int_equal(record->cpu, type & PERF_SAMPLE_CPU ? trial->identity.cpu : 0);
	assert_int_equal(record->id, has_id ? trial->identity.id : 0);
	assert_int_equal(record->tid, record->has_task ? trial->identity.tid : 0);
	assert_int_equal(perf_record_peek_time(&trial->attr, bytes, size, &peeked),
			 record->has_time);
	assert_int_equal(peeked, record->time_ns);
	assert_int_equal(perf_record_peek_id(&trial->attr, bytes, size, &peeked), has_id);
	assert_true(!has_id || peeked == record->id);
}

static void check_sample(const struct trial *trial, struct sample found)
{
	uint64_t value = 0;
	if (found.call_chain_length)
		assert_memory_equal((const uint64_t *)found.call_chain + found.call_chain_length -
					    1,
				    &trial->last_caller, sizeof(value));
	assert_int_equal(sample_user_register(&trial->attr, &found, 20, &value),
			 trial->sample.user_abi != 0);
	assert_true(!found.user_abi || value == trial->last_register);
	assert_memory_equal(&found, &trial->sample, offsetof(struct sample, call_chain));
	assert_int_equal(found.call_chain_length, trial->sample.call_chain_length);
	assert_int_equal(found.raw_size, trial->sample.raw_size);
	assert_int_equal(found.user_stack_size, trial->sample.user_stack_size);
}

static struct error *check_drained(void *context, const void *bytes, size_t size)
{
	struct trial *trial = context;
	struct perf_record record;
	assert_int_equal(size, trial->made.size);
	assert_true(perf_record_parse(&trial->attr, bytes, size, &record));
	check_identity(trial, bytes, size, &record);
	if (record.type == PERF_RECORD_SAMPLE) {
		check_sample(trial, record.sample);
	} else {
		assert_string_equal(record.mmap.name, "/a file");
		assert_int_equal(record.mmap.start, 0x1000);
		assert_int_equal(record.mmap.flags, MAP_SHARED);
	}
	trial->seen++;
	return NULL;
}

static void send_at_every_wrap(struct trial *trial)
{
	static struct perf_event_mmap_page control;
	static uint8_t data[RING_BYTES];
	struct ring ring = { &control, data, sizeof(data) };
	for (size_t before_end = 0; before_end <= trial->made.size; before_end += 8) {
		control.data_tail = 5 * RING_BYTES - before_end;
		control.data_head = control.data_tail + trial->made.size;
		for (size_t i = 0; i < trial->made.size; i++)
			data[(control.data_tail + i) % RING_BYTES] = trial->made.bytes[i];
		trial->seen = 0;
		assert_ok(ring_drain(&ring, check_drained, trial));
		assert_int_equal(trial->seen, 1);
		assert_int_equal(control.data_tail, control.data_head);
	}
}

TEST(random_layouts_parse_at_every_wrap_offset)
{
	static struct trial trial = { .seed = 1 };
	for (int i = 0; i < 2000; i++) {
		choose_layout(&trial);
		write_sample(&trial);
		send_at_every_wrap(&trial);
		write_mapping(&trial);
		send_at_every_wrap(&trial);
	}
}

TEST(cut_samples_are_refused)
{
	static struct trial trial = { .seed = 2 };
	for (int i = 0; i < 2000; i++) {
		choose_layout(&trial);
		write_sample(&trial);
		struct perf_record record;
		assert_false(perf_record_parse(&trial.attr, trial.made.bytes, trial.made.size - 8,
					       &record));
	}
}

TEST(empty_branch_stack_may_have_an_index)
{
	struct perf_event_attr attr = { .sample_type =
						PERF_SAMPLE_BRANCH_STACK | PERF_SAMPLE_WEIGHT,
					.branch_sample_type = BRANCH_HW_INDEX };
	struct made_record made;
	made_begin(&made, PERF_RECORD_SAMPLE, 0);
	made_u64(&made, 0);
	made_u64(&made, UINT64_MAX);
	made_u64(&made, 77);
	struct perf_record record;
	assert_true(perf_record_parse(&attr, made.bytes, made.size, &record));
	assert_int_equal(record.sample.weight, 77);
}

TEST(damaged_ring_is_an_error)
{
	static struct perf_event_mmap_page control = { .data_head = 64 };
	static const uint8_t zeros[RING_BYTES];
	assert_fails(ring_drain(&(struct ring){ &control, zeros, sizeof(zeros) }, NULL, NULL),
		     "damaged");
}

TEST(order_is_by_time_then_arrival)
{
	enum {
		RECORDS = 50000
	};
	CLEANUP(order_clear) struct order order = { 0 };
	uint64_t seed = 3, time_ns = 0;
	for (uint32_t i = 0; i < RECORDS; i++) {
		time_ns = check_random(&seed) % 50 ? time_ns + i % 2 : check_random(&seed) % 1000;
		assert_ok(order_add(&order, time_ns, i, &i, sizeof(i)));
	}
	struct ordered_record last = { 0 };
	size_t taken = 0;
	for (uint64_t limit_ns = 0; limit_ns < 3000; limit_ns += 100) {
		for (const struct ordered_record *next; (next = order_take(&order, limit_ns));
		     taken++) {
			assert_in_range(next->time_ns, last.time_ns, limit_ns);
			assert_true(!taken || next->time_ns > last.time_ns || next->tag > last.tag);
			assert_memory_equal(next->bytes, &next->tag, sizeof(next->tag));
			last = *next;
		}
	}
	assert_int_equal(taken, RECORDS);
	assert_true(order.bytes < 200 << 10);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(random_layouts_parse_at_every_wrap_offset),
		cmocka_unit_test(cut_samples_are_refused),
		cmocka_unit_test(empty_branch_stack_may_have_an_index),
		cmocka_unit_test(damaged_ring_is_an_error),
		cmocka_unit_test(order_is_by_time_then_arrival),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
