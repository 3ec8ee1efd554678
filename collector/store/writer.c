#include "collector/store/writer.h"

#include <assert.h>
#include <fcntl.h>

#include "base/clock.h"
#include "base/thread.h"
#include "collector/store/inserter.h"
#include "collector/store/writer.sql.h"
#include "schema/rollup.h"

enum {
	BATCH_BYTES = 1 << 20,
	DEFAULT_QUEUE_BYTES = 8 << 20,
};

struct writer {
	/* The caller's. */
	struct batch *gathering;
	struct rollup *rollup;
	int64_t last_row_id; /* as SQLite will number it: the table starts empty */
	size_t queue_limit_bytes;
	pthread_t thread;
	bool running;
	bool is_finishing; /* only rollups are still to come */

	/* The thread's. */
	struct db *db;
	uint64_t checkpointed_ns;

	/* Shared. */
	pthread_mutex_t mutex;
	pthread_cond_t changed;
	struct batch *first, **tail; /* waiting to be written */
	struct batch *spare;
	size_t queued_bytes;
	bool closing;
	struct error *error; /* set once */
};

/* A checkpoint waits until the WAL is on the disk. This lets the disk work while we go on. */
static void start_writeback(struct db *db)
{
	const char *path = sqlite3_db_filename(db->handle, "main");
	if (!path || !*path)
		return;
	AUTO_CLOSE int fd =
		open(sqlite3_filename_wal(path), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
	if (fd >= 0)
		sync_file_range(fd, 0, 0, SYNC_FILE_RANGE_WRITE);
}

/* Does nothing without a WAL. A reader may hold it up; the next one then catches up. */
static struct error *checkpoint_if_due(struct writer *writer)
{
	uint64_t now_ns = clock_monotonic_ns();
	if (now_ns - writer->checkpointed_ns < NS_PER_SECOND)
		return NULL;
	writer->checkpointed_ns = now_ns;
	int status = sqlite3_wal_checkpoint(writer->db->handle, NULL);
	return status == SQLITE_OK || status == SQLITE_BUSY ? NULL : db_error(writer->db);
}

static void *write_batches(void *argument)
{
	struct writer *writer = argument;
	pthread_mutex_lock(&writer->mutex);
	while (!writer->error && (writer->first || !writer->closing)) {
		struct batch *batch = writer->first;
		if (!batch) {
			pthread_cond_wait(&writer->changed, &writer->mutex);
			continue;
		}
		writer->first = TAKE(batch->next);
		if (!writer->first)
			writer->tail = &writer->first;
		pthread_mutex_unlock(&writer->mutex);

		size_t bytes = batch_bytes(batch);
		struct error *error = batch_write(batch, writer->db);
		if (!error && bytes >= BATCH_BYTES)
			start_writeback(writer->db);
		if (!error)
			error = checkpoint_if_due(writer);
		batch_empty(batch);

		pthread_mutex_lock(&writer->mutex);
		batch->next = writer->spare;
		writer->spare = batch;
		assert(writer->queued_bytes >= bytes);
		writer->queued_bytes -= bytes;
		writer->error = error;
		pthread_cond_broadcast(&writer->changed);
	}
	pthread_mutex_unlock(&writer->mutex);
	return NULL;
}

static struct error *start_thread(struct writer *writer)
{
	int code = thread_start(&writer->thread, write_batches, writer);
	writer->running = !code;
	return code ? error_errno(code, "cannot start the thread that writes the capture") : NULL;
}

static void stop_thread(struct writer *writer)
{
	if (!writer->running)
		return;
	pthread_mutex_lock(&writer->mutex);
	writer->closing = true;
	pthread_cond_broadcast(&writer->changed);
	pthread_mutex_unlock(&writer->mutex);
	pthread_join(writer->thread, NULL);
	writer->running = false;
}

static struct error *put_rollup(void *context, const char *sql, const struct db_value *values,
				size_t count)
{
	struct writer *writer = context;
	/* Until then, only the caller knows where a batch may end. */
	if (writer->is_finishing && writer_batch_is_full(writer))
		TRY(writer_submit(writer));
	return writer_put_values(writer, sql, values, count);
}

DEFINE_AUTO(struct writer, writer_free);

struct error *writer_create(struct db *db, struct writer **out)
{
	AUTO(writer_free) struct writer *writer = malloc(sizeof(*writer));
	TRY_ALLOC(writer);
	*writer = (struct writer){
		.gathering = calloc(1, sizeof(struct batch)),
		.queue_limit_bytes = DEFAULT_QUEUE_BYTES,
		.db = db,
		.checkpointed_ns = clock_monotonic_ns(),
		.mutex = PTHREAD_MUTEX_INITIALIZER,
		.changed = PTHREAD_COND_INITIALIZER,
		.tail = &writer->first,
	};
	TRY_ALLOC(writer->gathering);
	TRY(rollup_create(put_rollup, writer, &writer->rollup));
	TRY(inserter_register(db));
	TRY(start_thread(writer));
	*out = TAKE(writer);
	return NULL;
}

void writer_set_queue_bytes(struct writer *writer, size_t bytes)
{
	writer->queue_limit_bytes = bytes;
}

void writer_skip_rollups(struct writer *writer)
{
	rollup_free(TAKE(writer->rollup));
}

struct error *writer_put_values(struct writer *writer, const char *sql,
				const struct db_value *values, size_t count)
{
	return batch_add_statement(writer->gathering, sql, values, count);
}

struct error *writer_samples(struct writer *writer, const struct sample_row *rows, size_t count)
{
	struct batch *batch = writer->gathering;
	TRY_ALLOC(vec_reserve(&batch->rows, batch->rows.count + count));
	memcpy(&batch->rows.items[batch->rows.count], rows, count * sizeof(*rows));
	batch->rows.count += count;
	int64_t first_id = writer->last_row_id + 1;
	writer->last_row_id += (int64_t)count;
	return writer->rollup ? rollup_add(writer->rollup, first_id, rows, count) : NULL;
}

int64_t writer_row_count(const struct writer *writer)
{
	return writer->last_row_id;
}

bool writer_batch_is_full(const struct writer *writer)
{
	return batch_bytes(writer->gathering) >= BATCH_BYTES;
}

/* A copy, since every later call fails too. */
static struct error *thread_error(const struct writer *writer)
{
	return writer->error ? error_code(writer->error->code, "%s", writer->error->message) : NULL;
}

struct error *writer_submit(struct writer *writer)
{
	assert(writer->running); /* else nobody would empty the queue */
	size_t bytes = batch_bytes(writer->gathering);
	pthread_mutex_lock(&writer->mutex);
	while (!writer->error && writer->queued_bytes > writer->queue_limit_bytes)
		pthread_cond_wait(&writer->changed, &writer->mutex);
	struct error *error = thread_error(writer);
	if (!error && (bytes || writer->gathering->sequel)) {
		struct batch *next = writer->spare ? writer->spare : calloc(1, sizeof(*next));
		if (next) {
			writer->spare = TAKE(next->next);
			*writer->tail = writer->gathering;
			writer->tail = &writer->gathering->next;
			writer->queued_bytes += bytes;
			writer->gathering = next;
			pthread_cond_broadcast(&writer->changed);
		} else {
			error = &error_no_memory;
		}
	}
	pthread_mutex_unlock(&writer->mutex);
	return error;
}

struct error *writer_submit_with(struct writer *writer, batch_sequel *sequel, void *context)
{
	writer->gathering->sequel = sequel;
	writer->gathering->context = context;
	return writer_submit(writer);
}

struct error *writer_finish(struct writer *writer)
{
	if (writer->rollup) {
		int64_t slice_ns;
		writer->is_finishing = true;
		TRY(rollup_finish(writer->rollup, &slice_ns));
		TRY(writer_put(writer, sql_set_slice_width, DB_INT(WRITER_RECORDING_ID),
			       DB_INT(slice_ns)));
	}
	TRY(writer_submit(writer));
	stop_thread(writer);
	return thread_error(writer);
}

void writer_free(struct writer *writer)
{
	if (!writer)
		return;
	stop_thread(writer);
	rollup_free(writer->rollup);
	batch_free_list(writer->gathering);
	batch_free_list(writer->first);
	batch_free_list(writer->spare);
	error_free(writer->error);
	free(writer);
}
