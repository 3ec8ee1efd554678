#include "cli/top/save.h"

#include "analyzer/names/handover.h"
#include "analyzer/query/units.h"
#include "base/text.h"
#include "cli/held_files.h"
#include "cli/output_path.h"
#include "cli/top/save.sql.h"

static struct error *write_capture(const struct scene *scene, struct analysis_options options,
				   const char *path)
{
	const struct stretch *stretch = scene->stretch;
	AUTO(output_close) struct output *output = NULL;
	TRY(output_create(path, OUTPUT_BULK, &output));
	struct db *db = output_db(output);
	TRY(db_copy(scene->db, "main", db, "main"));
	AUTO_FREE struct analysis_file *files = NULL;
	TRY(held_files_list(&stretch->modules, &files, &options));
	TRY(handover_store(db, &options));
	if (stretch->from_ns)
		TRY(db_run(db, sql_note_stretch,
			   DB_TEXT(format_duration((double)stretch->from_ns).text),
			   DB_TEXT(format_duration((double)stretch->to_ns).text)));
	/* Whoever reads it then names it properly. */
	if (scene->is_rough)
		TRY(db_run(db, sql_mark_unnamed));
	return output_commit(output);
}

struct error *save_scene(const struct scene *scene, struct analysis_options options,
			 const char *typed, char **outcome)
{
	const char *home = text_starts_with(typed, "~/") ? getenv("HOME") : NULL;
	AUTO_FREE char *rest = NULL;
	TRY(output_path_expand(home ? typed + 1 : typed, &rest));
	AUTO_FREE char *path = text_format("%s%s", home ?: "", rest);
	TRY_ALLOC(path);
	bool replaces = access(path, F_OK) == 0;
	TRY(write_capture(scene, options, path));
	int64_t samples;
	TRY(db_integer(scene->db, &samples, sql_saved_samples));
	TRY_ALLOC(*outcome = text_format("saved %s sample%s in %s%s", format_count(samples).text,
					 plural(samples), path,
					 replaces ? "; the earlier one is kept with .old" : ""));
	return NULL;
}
