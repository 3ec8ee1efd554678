#include "cli/top/live_feed.h"

#include "base/clock.h"
#include "base/progress.h"
#include "base/text.h"
#include "cli/held_files.h"

enum {
	/* How long the screen waits for good names, if it has none so far. */
	PATIENCE_NS = 300 * NS_PER_MS,
	PATIENT_INTERVALS = 2, /* and if it has */
};

static pthread_mutex_t progress_mutex = PTHREAD_MUTEX_INITIALIZER;
static char progress_line[256];

void scene_clear(struct scene *scene)
{
	if (scene->stretch)
		stretch_free(scene->stretch);
	else
		db_close(scene->db);
	*scene = (struct scene){ 0 };
}

static void receive(void *context, struct stretch *stretch)
{
	struct live_feed *feed = context;
	stretch_free(atomic_exchange(&feed->arrived, stretch));
	job_ring(feed->bell);
}

void live_feed_init(struct live_feed *feed, struct record_request *request, int bell)
{
	struct window_options *window = &request->session.window;
	*feed = (struct live_feed){ .bell = bell, window->interval_ns };
	feed->thorough.options = feed->rough.options = request->analysis;
	feed->rough.options.symbols_only = true;
	window->deliver = receive;
	window->context = feed;
}

static struct error *record(void *context)
{
	struct live_feed *feed = context;
	for (bool done = false; !done && !feed->must_stop;)
		TRY(session_step(feed->session, &done));
	return feed->must_stop || session_ending(feed->session).was_stopped
		       ? NULL
		       : session_stop(feed->session);
}

struct error *live_feed_start(struct live_feed *feed, struct session *session)
{
	feed->session = session;
	return job_start(&feed->recorder, feed->bell, record, feed);
}

static void note_progress(const char *line)
{
	pthread_mutex_lock(&progress_mutex);
	snprintf(progress_line, sizeof(progress_line), "%s", line ?: "");
	pthread_mutex_unlock(&progress_mutex);
}

static struct error *name(void *context)
{
	struct namer *namer = context;
	struct analysis_options options = namer->options;
	AUTO_FREE struct analysis_file *files = NULL;
	TRY(held_files_list(&namer->stretch->modules, &files, &options));
	if (!options.symbols_only)
		progress_listen(note_progress);
	return analysis_run_next(&namer->kept, namer->stretch->db, &options);
}

static struct error *give_latest(struct live_feed *feed, struct namer *namer)
{
	if (namer->job.is_busy || namer->taken == feed->count)
		return NULL;
	namer->taken = feed->count;
	TRY(stretch_copy(feed->latest, &namer->stretch));
	return job_start(&namer->job, feed->bell, name, namer);
}

static struct error *collect(struct live_feed *feed, struct namer *namer, struct scene *next)
{
	bool is_done, is_rough = namer->options.symbols_only;
	TRY(job_collect(&namer->job, &is_done));
	if (!is_done)
		return NULL;
	AUTO(stretch_free) struct stretch *stretch = TAKE(namer->stretch);
	if (is_rough && !feed->needs_rough)
		return NULL;
	scene_clear(next);
	*next = (struct scene){ stretch, stretch->db, is_rough };
	stretch = NULL;
	feed->has_good_names = !is_rough;
	return NULL;
}

static bool is_late(const struct live_feed *feed, uint64_t patience_ns)
{
	const struct job *job = &feed->thorough.job;
	return job->is_busy && clock_monotonic_ns() - job->started_ns > patience_ns;
}

struct error *live_feed_advance(struct live_feed *feed, struct scene *next)
{
	struct stretch *arrived = atomic_exchange(&feed->arrived, NULL);
	if (arrived) {
		stretch_free(TAKE_OR(feed->latest, arrived));
		feed->count++;
	}
	TRY(collect(feed, &feed->rough, next));
	TRY(collect(feed, &feed->thorough, next));
	TRY(give_latest(feed, &feed->thorough));
	feed->needs_rough = is_late(
		feed, feed->has_good_names ? PATIENT_INTERVALS * feed->interval_ns : PATIENCE_NS);
	return feed->needs_rough ? give_latest(feed, &feed->rough) : NULL;
}

struct error *live_feed_check(struct live_feed *feed, bool *was_signalled)
{
	bool is_done;
	TRY(job_collect(&feed->recorder, &is_done));
	feed->has_ended |= is_done;
	*was_signalled = is_done && session_ending(feed->session).was_stopped;
	return NULL;
}

bool live_feed_is_naming(const struct live_feed *feed)
{
	return feed->thorough.job.is_busy;
}

bool live_feed_is_spent(const struct live_feed *feed)
{
	return feed->has_ended && !feed->arrived && !live_feed_is_naming(feed);
}

void live_feed_describe_delay(const struct live_feed *feed, char *text, size_t size)
{
	pthread_mutex_lock(&progress_mutex);
	/* After the step comes what it waits for, or else how far it is. */
	const char *detail = strstr(progress_line, "): ");
	detail = detail && !text_ends_with(detail, "%") ? detail + strlen("): ") : "naming";
	snprintf(text, size, "%s", is_late(feed, NS_PER_SECOND) ? detail : "");
	pthread_mutex_unlock(&progress_mutex);
}

struct error *live_feed_stop(struct live_feed *feed)
{
	feed->must_stop = true;
	return job_wait(&feed->recorder);
}

bool live_feed_settle(struct live_feed *feed)
{
	return job_settle(&feed->thorough.job) && job_settle(&feed->rough.job);
}

void live_feed_clear(struct live_feed *feed)
{
	stretch_free(feed->arrived);
	stretch_free(feed->latest);
	stretch_free(feed->thorough.stretch);
	stretch_free(feed->rough.stretch);
	analysis_forget(feed->thorough.kept);
	analysis_forget(feed->rough.kept);
}
