#include "collector/pipeline/window.h"

#include <pthread.h>

#include "base/clock.h"
#include "collector/pipeline/window.sql.h"
#include "schema/capture.h"

enum {
	/* At high rates a stretch gets shorter, down to one turn, so that it costs what is new. */
	MOST_STRETCH_ROWS = 100000,
	TURNS_PER_SWEEP = 8,
};

struct window {
	struct window_options options;
	struct db *db;
	uint64_t turns; /* the writer's thread counts them */
	pthread_mutex_t mutex;
	open_modules modules; /* as of the latest turn, under the mutex */
};

DEFINE_AUTO(struct window, window_free);

static struct error *make_stretch(struct db *db, const char *schema, const struct stretch *model,
				  struct stretch **out)
{
	AUTO(stretch_free) struct stretch *stretch = calloc(1, sizeof(*stretch));
	TRY_ALLOC(stretch);
	*stretch = (struct stretch){ .from_ns = model->from_ns, model->to_ns };
	VEC_FOREACH(module, &model->modules)
		TRY_ALLOC(vec_push(&stretch->modules, *module));
	TRY(db_open_memory(db->path, &stretch->db));
	TRY(db_copy(db, schema, stretch->db, "main"));
	*out = TAKE(stretch);
	return NULL;
}

struct error *stretch_copy(const struct stretch *stretch, struct stretch **copy)
{
	return make_stretch(stretch->db, "main", stretch, copy);
}

void stretch_free(struct stretch *stretch)
{
	if (!stretch)
		return;
	db_close(stretch->db);
	vec_free(&stretch->modules);
	free(stretch);
}

struct error *window_create(const struct window_options *options, struct window **out)
{
	AUTO(window_free) struct window *window = malloc(sizeof(*window));
	TRY_ALLOC(window);
	*window = (struct window){ *options, .mutex = PTHREAD_MUTEX_INITIALIZER };
	AUTO(db_close) struct db *empty = NULL;
	TRY(db_open_memory("an empty capture", &empty));
	TRY(capture_create_schema(empty));
	TRY(db_open_memory("this recording", &window->db));
	TRY(db_copy(empty, "main", window->db, "main"));
	TRY(db_exec(window->db, sql_open_window));
	TRY(db_copy(empty, "main", window->db, "stretch"));
	*out = TAKE(window);
	return NULL;
}

void window_free(struct window *window)
{
	if (!window)
		return;
	db_close(window->db);
	vec_free(&window->modules);
	free(window);
}

struct db *window_db(struct window *window)
{
	return window->db;
}

uint64_t window_reach_ns(const struct window *window)
{
	return window->options.length_ns + window->options.interval_ns +
	       window->options.longest_interval_ns;
}

static struct error *hand_out(struct db *db, void *context)
{
	struct window *window = context;
	TRY(db_exec(db, sql_fill_stretch));
	int64_t from_ns, to_ns;
	TRY(db_integer(db, &from_ns, sql_stretch_start));
	TRY(db_integer(db, &to_ns, sql_stretch_end));
	struct stretch *stretch;
	pthread_mutex_lock(&window->mutex);
	struct stretch model = { NULL, (uint64_t)from_ns, (uint64_t)to_ns, window->modules };
	struct error *error = make_stretch(db, "stretch", &model, &stretch);
	pthread_mutex_unlock(&window->mutex);
	TRY(error);
	window->options.deliver(window->options.context, stretch);
	return ++window->turns % TURNS_PER_SWEEP ? NULL : db_exec(db, sql_drop_ended);
}

struct error *window_turn(struct window *window, struct writer *writer,
			  const struct modules *modules, uint64_t time_ns)
{
	pthread_mutex_lock(&window->mutex);
	window->modules.count = 0;
	struct error *error = modules_list_open(modules, &window->modules);
	pthread_mutex_unlock(&window->mutex);
	TRY(error);
	/* Turns come a little late, which must not cost the window a whole one. */
	uint64_t length_ns = window->options.length_ns + window->options.interval_ns / 2;
	int64_t rows = writer_row_count(writer);
	TRY(writer_put(writer, sql_choose_start, DB_INT(time_ns - length_ns),
		       DB_INT(rows - MOST_STRETCH_ROWS)));
	TRY(writer_put(writer, sql_add_turn, DB_INT(time_ns), DB_INT(rows)));
	return writer_submit_with(writer, hand_out, window);
}

static struct error *drop_unused_ids(struct db *db, void *context)
{
	(void)context;
	return db_exec(db, sql_drop_unused_ids);
}

struct error *window_drop_unused_ids(struct writer *writer)
{
	return writer_submit_with(writer, drop_unused_ids, NULL);
}
