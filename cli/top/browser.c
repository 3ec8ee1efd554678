#include "cli/top/browser.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>

#include "base/clock.h"
#include "base/number.h"
#include "cli/message.h"
#include "cli/top/drawing.h"
#include "cli/top/keys.h"
#include "cli/top/save.h"
#include "cli/top/status.h"
#include "cli/top/viewport.h"

enum {
	TICK_NS = 200 * NS_PER_MS /* for what changes without ringing the bell */
};

static struct error *find_answer(void *context)
{
	struct browser *browser = context;
	return answer_find(&browser->scene, &browser->terms, &browser->question, &browser->answer);
}

static struct error *save(void *context)
{
	struct browser *browser = context;
	return save_scene(&browser->scene, browser->feed->thorough.options, browser->saving_path,
			  &browser->saved);
}

static void tell_of_saving(struct browser *browser, struct error *error)
{
	/* After the cause comes advice for the command line. */
	if (error)
		snprintf(browser->message, sizeof(browser->message),
			 "not saved: %.*s; w tries again", (int)strcspn(error->message, ";"),
			 error->message);
	else
		snprintf(browser->message, sizeof(browser->message), "%s", browser->saved);
	error_free(error);
	free(TAKE(browser->saved));
	browser->is_saving = false;
}

static struct error *collect_reader(struct browser *browser)
{
	bool is_done;
	struct error *error = job_collect(&browser->reader, &is_done);
	if (is_done && browser->is_saving)
		tell_of_saving(browser, TAKE(error));
	if (error || !is_done || !browser->answer)
		return error;
	AUTO(answer_free) struct answer *answer = TAKE(browser->answer);
	for (struct screen *screen = browser->screen; screen; screen = screen->outer) {
		if (screen->serial != browser->asked_serial)
			continue;
		screen->answered_serial = screen->serial;
		screen->answered_scene = browser->scene_number;
		return viewport_show(screen, TAKE(answer));
	}
	return NULL;
}

static struct error *start_reader(struct browser *browser)
{
	const struct screen *screen = browser->screen;
	if (TAKE_OR(browser->wants_save, false)) {
		browser->is_saving = true;
		memcpy(browser->saving_path, browser->path, sizeof(browser->path));
		return job_start(&browser->reader, browser->bell, save, browser);
	}
	if (!screen->question.view || (screen->answered_serial == screen->serial &&
				       screen->answered_scene == browser->scene_number))
		return NULL;
	focus_clear(&browser->question.focus);
	browser->question = screen->question;
	browser->question.focus = (struct focus){ 0 };
	TRY(focus_copy(&screen->question.focus, &browser->question.focus));
	browser->asked_serial = screen->serial;
	return job_start(&browser->reader, browser->bell, find_answer, browser);
}

static struct error *advance(struct browser *browser)
{
	TRY(collect_reader(browser));
	/* What is saved is what was seen when the key was pressed. */
	bool holds = browser->scene.db && (browser->wants_pause || browser->wants_save ||
					   browser->prompt == PROMPT_SAVE);
	if (browser->feed) {
		bool was_signalled;
		TRY(live_feed_check(browser->feed, &was_signalled));
		browser->must_quit |= was_signalled;
		if (!holds)
			TRY(live_feed_advance(browser->feed, &browser->next));
	}
	if (browser->reader.is_busy)
		return NULL;
	if (browser->next.db && !holds) {
		scene_clear(&browser->scene);
		browser->scene = TAKE_OR(browser->next, (struct scene){ 0 });
		browser->scene_number++;
	}
	if (browser->scene.db)
		TRY(start_reader(browser));
	/* A pause begins when the screen has caught up with the scene. */
	browser->is_paused =
		holds && browser->wants_pause && (browser->is_paused || !browser->reader.is_busy);
	return NULL;
}

static struct error *show_output(struct browser *browser)
{
	struct screen *screen = browser->screen;
	uint64_t size = program_output_size(browser->program);
	if (screen->answer && (size == browser->shown_output_bytes || browser->wants_pause))
		return NULL;
	browser->shown_output_bytes = size;
	AUTO(answer_free) struct answer *answer = answer_create();
	TRY_ALLOC(answer);
	TRY(program_output_describe(browser->program, &answer->document));
	bool follows = !screen->answer || screen->cursor + 1 >= screen->canvas.marks.list.count;
	TRY(viewport_show(screen, TAKE(answer)));
	if (follows)
		viewport_move(screen, PTRDIFF_MAX);
	return NULL;
}

static struct error *take_keys(struct browser *browser)
{
	for (int key; !browser->must_quit && (key = display_read_key()) != PRESSED_NOTHING;)
		TRY(keys_press(browser, key));
	return NULL;
}

/* Signals are left pending, for a session to pass on to its program. */
static int watch_signals(sigset_t *while_waiting)
{
	sigset_t endings, blocked;
	sigemptyset(&endings);
	sigaddset(&endings, SIGINT);
	sigaddset(&endings, SIGQUIT);
	sigaddset(&endings, SIGTERM);
	sigaddset(&endings, SIGHUP);
	sigprocmask(SIG_BLOCK, &endings, NULL);
	/* ncurses handles these two. They come only while we wait, so that each ends the wait. */
	sigemptyset(&blocked);
	sigaddset(&blocked, SIGWINCH);
	sigaddset(&blocked, SIGTSTP);
	sigprocmask(SIG_BLOCK, &blocked, while_waiting);
	return signalfd(-1, &endings, SFD_CLOEXEC);
}

static struct error *wait_for_event(struct browser *browser, int signals, const sigset_t *mask)
{
	struct pollfd fds[] = { { signals, POLLIN },
				{ display_fd(), POLLIN },
				{ browser->bell, POLLIN } };
	bool ticks = browser->screen == browser->output_screen ||
		     (browser->feed && !browser->is_paused && live_feed_is_naming(browser->feed));
	if (ppoll(fds, COUNT_OF(fds), ticks ? &(struct timespec){ 0, TICK_NS } : NULL, mask) < 0 &&
	    errno != EINTR)
		return error_errno(errno, "cannot wait for keys");
	browser->must_quit |= fds[0].revents || fds[1].revents & ~POLLIN;
	if (fds[2].revents)
		eventfd_read(browser->bell, &(eventfd_t){ 0 });
	return NULL;
}

static struct error *browse(struct browser *browser, int signals, const sigset_t *mask)
{
	TRY(screen_push(&browser->screen, screen_tab(0), NULL));
	TRY(viewport_paint(browser->screen, drawing_look(), drawing_height()));
	for (;;) {
		TRY(take_keys(browser));
		/* A save that was asked for is still made. */
		if (browser->must_quit && !browser->wants_save)
			return NULL;
		TRY(advance(browser));
		if (browser->must_quit && !browser->wants_save)
			return NULL;
		if (browser->screen == browser->output_screen)
			TRY(show_output(browser));
		status_draw(browser);
		TRY(wait_for_event(browser, signals, mask));
	}
}

struct error *browser_run(struct browser *browser)
{
	sigset_t mask;
	AUTO_CLOSE int signals = watch_signals(&mask);
	if (signals < 0)
		return error_errno(errno, "cannot wait for signals");
	TRY(display_open());
	drawing_start();
	struct error *error = browse(browser, signals, &mask);
	display_close();
	sigprocmask(SIG_SETMASK, &mask, NULL);
	return error;
}

bool browser_settle(struct browser *browser)
{
	if (browser->is_saving) {
		tell_of_saving(browser, job_wait(&browser->reader));
		message_error("%s", browser->message);
	}
	return job_settle(&browser->reader);
}

void browser_clear(struct browser *browser)
{
	while (browser->screen)
		screen_pop(&browser->screen);
	scene_clear(&browser->scene);
	scene_clear(&browser->next);
	focus_clear(&browser->question.focus);
	answer_free(browser->answer);
}
