#include "cli/target_options.h"

#include <pwd.h>

#include "base/cursor.h"
#include "base/number.h"
#include "base/text.h"

/* Of several, the first holds, as in perf. -G narrows the last two, and goes with no other. */
static const struct choice {
	const char *name;
	char letter;
	enum target_kind kind;
} choices[] = {
	{ "pid", 'p', TARGET_PROCESSES }, { "tid", 't', TARGET_THREADS },
	{ "uid", 'u', TARGET_USER },	  { "cpu", 'C', TARGET_CPUS },
	{ "all-cpus", 'a', TARGET_CPUS }, { "cgroup", 'G', TARGET_CPUS },
};

/* Spaces and newlines part them too, as pidof and pgrep print them. */
static struct error *read_ids(const char *option, const char *list, struct sampled_target *target)
{
	static const char gaps[] = ", \t\n";
	bool is_bad = false;
	for (const char *at = list; *(at += strspn(at, gaps));) {
		struct cursor word = cursor_over(at, strcspn(at, gaps));
		at += cursor_left(&word);
		uint64_t id = cursor_number(&word, 10);
		is_bad |= word.failed || cursor_left(&word) || !id || id > INT32_MAX;
		TRY_ALLOC(pid_list_has(&target->ids, (pid_t)id) ||
			  vec_push(&target->ids, (pid_t)id));
	}
	if (is_bad || !target->ids.count)
		return error_new(
			"--%s takes a whole number from 1 to %d, or several with commas, not '%s'",
			option, INT32_MAX, list);
	bool are_threads = target->kind == TARGET_THREADS;
	TRY_ALLOC(target->phrase =
			  target->ids.count > 1
				  ? text_format("%s %d and %zu more",
						are_threads ? "thread" : "process",
						target->ids.items[0], target->ids.count - 1)
				  : text_format("%s %d", are_threads ? "thread" : "process",
						target->ids.items[0]));
	return NULL;
}

static struct error *read_user(const char *name, struct sampled_target *target)
{
	const struct passwd *entry = getpwnam(name);
	struct cursor word = cursor_over(name, strlen(name));
	uint64_t number = cursor_number(&word, 10);
	if (!entry && (word.failed || cursor_left(&word) || number >= UINT32_MAX))
		return error_new("there is no user '%s'; --uid takes a name or a number", name);
	target->user = entry ? entry->pw_uid : (uid_t)number;
	TRY_ALLOC(target->phrase = text_format("the processes of user %s", name));
	return NULL;
}

static struct error *read_cpus(const struct arguments *arguments, struct sampled_target *target)
{
	const char *list = arguments_value(arguments, "cpu", NULL);
	struct error *error = list ? id_set_parse(&target->cpus, list) : NULL;
	bool is_bad = error || (list && !id_set_count(&target->cpus));
	error_free(error);
	if (is_bad)
		return error_new("--cpu takes CPUs such as 0-3,8, not '%s'", list);
	target->cgroups = arguments_value(arguments, "cgroup", NULL);
	AUTO_FREE char *numbers = id_set_format(&target->cpus);
	TRY_ALLOC(numbers);
	AUTO_FREE char *cpus = text_format("%s%s",
					   !list			     ? "all CPUs"
					   : id_set_count(&target->cpus) > 1 ? "CPUs "
									     : "CPU ",
					   numbers);
	TRY_ALLOC(cpus);
	TRY_ALLOC(target->phrase = target->cgroups
					   ? text_format("cgroup %s on %s", target->cgroups, cpus)
					   : TAKE(cpus));
	return NULL;
}

static struct error *choose(const struct arguments *arguments, struct notes *notes,
			    const struct choice **chosen)
{
	for (const struct choice *each = choices; each < choices + COUNT_OF(choices); each++) {
		if (!arguments_has(arguments, each->name))
			continue;
		*chosen = *chosen ?: each;
		if (each->kind == (*chosen)->kind)
			continue;
		if (each->letter == 'G')
			return error_new(
				"-G chooses among all that runs on the CPUs; leave out -%c",
				(*chosen)->letter);
		TRY(notes_add(notes, "-%c overrides -%c, as in perf", (*chosen)->letter,
			      each->letter));
	}
	return NULL;
}

struct error *target_from_options(const struct arguments *arguments,
				  struct session_options *options)
{
	struct sampled_target *target = &options->target;
	options->command = arguments->operand_count ? arguments->operands : NULL;
	options->track_heap = !arguments_has(arguments, "no-heap");
	options->paused = arguments_has(arguments, "paused");
	options->events.kernel = arguments_has(arguments, "kernel");
	const struct choice *chosen = NULL;
	TRY(choose(arguments, options->notes, &chosen));
	if (!chosen)
		return options->command
			       ? NULL
			       : error_new(
					 "give either a command after -- or a process with -p, or another target such as -a");
	target->kind = chosen->kind;
	if (options->paused)
		return error_new(
			"--paused needs a launched command: an attached one cannot mark its regions");
	const char *value = arguments_value(arguments, chosen->name, "");
	if (target->kind == TARGET_PROCESSES || target->kind == TARGET_THREADS)
		return read_ids(chosen->name, value, target);
	if (arguments_has(arguments, "watch"))
		return error_new(
			"--watch needs one program's addresses, so give a command, -p or -t instead of -%c",
			chosen->letter);
	return target->kind == TARGET_USER ? read_user(value, target)
					   : read_cpus(arguments, target);
}
