#include "cli/top/status.h"

#include <inttypes.h>
#include <math.h>

#include "analyzer/query/units.h"
#include "base/clock.h"
#include "cli/top/drawing.h"
#include "cli/top/viewport.h"

enum {
	LINE_BYTES = 3 * TYPED_BYTES
};

static struct short_text describe_end(const struct session *session)
{
	struct short_text text = { "ended" };
	if (!session_ending(session).has_ended)
		return (struct short_text){ "sampling stopped" };
	if (session_peek_status(session) > 0)
		snprintf(text.text, sizeof(text.text), "ended with status %d",
			 session_peek_status(session));
	return text;
}

static void describe_state(const struct browser *browser, char *text, size_t size)
{
	const struct live_feed *feed = browser->feed;
	const struct answer *answer = browser->screen->answer;
	char delay[64], when[64] = "";
	live_feed_describe_delay(feed, delay, sizeof(delay));
	if (answer && answer->to_ns) {
		uint64_t seconds = (answer->to_ns + NS_PER_SECOND / 2) / NS_PER_SECOND;
		double tenths =
			round(10.0 * (double)(answer->to_ns - answer->from_ns) / NS_PER_SECOND);
		snprintf(when, sizeof(when), "last %g s at %" PRIu64 ":%02" PRIu64 ":%02" PRIu64,
			 tenths / 10, seconds / 3600, seconds / 60 % 60, seconds % 60);
	}
	/* "Ended" is said of a screen that will not change again. */
	bool is_final = live_feed_is_spent(feed) && !browser->next.db && !browser->reader.is_busy;
	struct short_text end = is_final ? describe_end(feed->session) : (struct short_text){ "" };
	const char *state = browser->is_paused ? "paused" : is_final ? end.text : delay;
	snprintf(text, size, "%s%s%s", state, *state && *when ? ", " : "", when);
}

static void describe_arrangement(const struct screen *screen, char *text, size_t size)
{
	const struct arrangement *arrangement = &screen->arrangement;
	const struct column *sorted = viewport_sorted_by(screen);
	const char *search = arrangement->search;
	snprintf(text, size, "%s%s%s%s%s%s%s%s", sorted ? "sorted by " : "",
		 sorted ? sorted->title : "",
		 sorted && arrangement->is_reversed ? ", reversed" : "", sorted ? "   " : "",
		 !*search			   ? ""
		 : screen->canvas.marks.list.count ? "rows with '"
						   : "no row has '",
		 search, *search ? "'   " : "", sorted || *search ? "Esc undoes   ? keys" : "");
}

/* The keys that matter most here, with what Enter would do. */
static void describe_keys(const struct browser *browser, char *text, size_t size)
{
	const struct screen *screen = browser->screen;
	const char *entry = screen_describe_entry(screen);
	bool has_output = browser->program && program_output_size(browser->program);
	if (browser->is_saving || browser->wants_save)
		snprintf(text, size, "saving...");
	else if (!screen->answer)
		snprintf(text, size, "%s", browser->scene.db ? "reading..." : "sampling...");
	else if (!screen->question.view)
		snprintf(text, size, "Esc back  / search  q quit");
	else
		snprintf(text, size, "%s%s%s%sTab view  s sort  / search  %s? keys  q quit",
			 entry ? "Enter " : "", entry ?: "", entry ? "  " : "",
			 screen->outer ? "Esc back  "
			 : has_output  ? "o output  "
				       : "",
			 browser->feed && !browser->feed->has_ended ? "p pause  " : "");
}

void status_draw(const struct browser *browser)
{
	const struct screen *screen = browser->screen;
	char state[LINE_BYTES] = "", foot[LINE_BYTES];
	if (browser->feed)
		describe_state(browser, state, sizeof(state));
	if (browser->prompt == PROMPT_SEARCH)
		snprintf(foot, sizeof(foot), "search: %s", screen->arrangement.search);
	else if (browser->prompt == PROMPT_SAVE)
		snprintf(foot, sizeof(foot), "save as: %s", browser->path);
	else if (*browser->message)
		snprintf(foot, sizeof(foot), "%s", browser->message);
	else
		describe_arrangement(screen, foot, sizeof(foot));
	if (!*foot)
		describe_keys(browser, foot, sizeof(foot));
	drawing_show(screen, &(struct frame_texts){
				     browser->title, state, foot, .is_prompt = browser->prompt,
				     .is_alert = !browser->prompt && *browser->message });
}
