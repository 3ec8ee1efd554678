/*
 * Fills the {{slots}} of page.html. Names from the capture reach the page only inside one JSON data
 * block, and its scripts add them to the document only as text.
 */
#include "analyzer/present/page/page.h"

#include <errno.h>
#include <sys/random.h>

#include "analyzer/present/page/content.h"
#include "base/number.h"
#include "base/text.h"

#include "analyzer/present/page/address.js.h"
#include "analyzer/present/page/charts.js.h"
#include "analyzer/present/page/code.js.h"
#include "analyzer/present/page/dom.js.h"
#include "analyzer/present/page/explorer.js.h"
#include "analyzer/present/page/findings.js.h"
#include "analyzer/present/page/fit.js.h"
#include "analyzer/present/page/heat.js.h"
#include "analyzer/present/page/layout.js.h"
#include "analyzer/present/page/numa.js.h"
#include "analyzer/present/page/object.js.h"
#include "analyzer/present/page/overview.js.h"
#include "analyzer/present/page/page.css.h"
#include "analyzer/present/page/page.html.h"
#include "analyzer/present/page/page.js.h"
#include "analyzer/present/page/sheet.js.h"
#include "analyzer/present/page/table.js.h"

enum {
	NONCE_BYTES = 16
};

/* page.js comes last, since it runs the others. */
static const char *const scripts[] = { dom_js,	  address_js, fit_js,	   table_js,	sheet_js,
				       charts_js, heat_js,    layout_js,   numa_js,	findings_js,
				       code_js,	  object_js,  explorer_js, overview_js, page_js };

static void write_slot(const char *slot, const char *nonce, const json_t *content, FILE *out,
		       bool *failed)
{
	if (text_starts_with(slot, "{{nonce}}"))
		fputs(nonce, out);
	else if (text_starts_with(slot, "{{style}}"))
		fputs(page_css, out);
	else if (text_starts_with(slot, "{{data}}"))
		*failed |= !content_write(content, out);
	else
		for (size_t i = 0; i < COUNT_OF(scripts); i++)
			fputs(scripts[i], out);
}

struct error *page_write(struct db *db, const struct page_request *request, FILE *out)
{
	AUTO(json_decref) json_t *content = NULL;
	TRY(content_gather(db, request, &content));

	/* The policy admits only what has the nonce, which no name in the capture can foresee. */
	uint8_t random[NONCE_BYTES];
	if (getentropy(random, sizeof(random)))
		return error_errno(errno, "cannot get random bytes for the page's security policy");
	char nonce[2 * NONCE_BYTES + 1];
	text_hex(nonce, random, sizeof(random));

	bool failed = false;
	const char *rest = page_html;
	for (const char *slot; (slot = strstr(rest, "{{")); rest = slot + strcspn(slot, "}") + 2) {
		fwrite(rest, 1, (size_t)(slot - rest), out);
		write_slot(slot, nonce, content, out, &failed);
	}
	fputs(rest, out);
	TRY_ALLOC(!failed);
	return NULL;
}
