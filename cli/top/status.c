#include "cli/top/status.h"

#include <inttypes.h>

#include "base/clock.h"
#include "cli/top/drawing.h"
#include "cli/top/viewport.h"

enum {
	LINE_BYTES = 3 * TYPED_BYTES
};

static void describe_state(const struct browser *browser, char *text, size_t size)
{
	const struct feed *feed = browser->feed;
	const struct answer *answer = browser->screen->answer;
	char delay[64], when[64] = "";
	feed_describe_delay(feed, delay, sizeof(delay));
	if (answer && answer->to_ns) {
		uint64_t seconds = (answer->to_ns + NS_PER_SECOND / 2) / NS_PER_SECOND;
		snprintf(when, sizeof(when), "last %.3g s at %" PRIu64 ":%02" PRIu64 ":%02" PRIu64,
			 (double)((answer->to_ns - answer->from_ns + 50 * NS_PER_MS) /
				  (100 * NS_PER_MS)) /
				 10,
			 seconds / 3600, seconds / 60 % 60, seconds % 60);
	}
	/* "Ended" is said of a screen that will not change again. */
	bool is_final = feed_is_spent(feed) && !browser->next.db && !browser->reader.is_busy;
	const char *state = browser->is_paused ? "paused" : is_final ? "ended" : delay;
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

static const char *usual_foot(const struct browser *browser)
{
	if (browser->is_saving || browser->wants_save)
		return "saving...";
	if (!browser->screen->answer)
		return browser->scene.db ? "reading..." : "sampling...";
	if (!browser->screen->question.view)
		return "Esc back  / search  q quit";
	return browser->feed
		       ? "Enter open  Esc back  Tab view  s sort  / search  p pause  ? keys  q quit"
		       : "Enter open  Esc back  Tab view  s sort  / search  ? keys  q quit";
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
	drawing_show(screen, &(struct frame_texts){
				     browser->title, state, *foot ? foot : usual_foot(browser),
				     .is_prompt = browser->prompt,
				     .is_alert = !browser->prompt && *browser->message });
}
