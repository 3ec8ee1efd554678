#include "cli/perf_options.h"

#include <string.h>

#include "base/number.h"
#include "base/text.h"

#define READERS "report diff"
#define ONE_KIND                                                                                   \
	"with PEBS, --metric loads or --metric stores counts one kind; 'loadstone report code'"    \
	" shows each line's op"

static const struct perf_option perf_options[] = {
	{ "record report diff import", "-v --verbose" },

	/* What every sample has, where its source and the user's rights allow. */
	{ "record", "-d --data -W --weight --phys-data --data-page-size --sample-cpu -T --timestamp"
		    " -P --sample-identifier --sample-mem-info --all-user --user-callchains" },
	/* How perf moves and stores its records. */
	{ "record", "-z? --compression-level? -B --no-buildid -N --no-buildid-cache --buildid-all"
		    " --buildid-mmap --no-bpf-event --no-buffering --aio? --threads? --mmap-flush="
		    " --affinity= --proc-map-timeout= --num-thread-synthesize= --namespaces" },
	{ "record", "--count=", .same_as = "period" },
	{ "record", "-k= --clockid=", .values = "1 mono monotonic clock_monotonic" },
	{ "record", "-k --clockid", "times are always those of CLOCK_MONOTONIC; leave it out" },
	{ "record", "-i --no-inherit --per-thread",
	  "new threads and processes are always followed; 'loadstone report --pid' or '--tid'"
	  " leaves them out" },
	{ "record", "-D --delay --control",
	  "'loadstone report --time 500ms,' leaves out the start, and --paused samples only the"
	  " regions that the program marks" },
	{ "record", "--all-kernel --kernel-callchains --vmlinux --kcore",
	  "--kernel samples and names the kernel, along with the program" },
	{ "record", "-b --branch-any -j --branch-filter",
	  "loadstone records no branches; --call-graph dwarf gives callers" },
	{ "record", "--max-size --switch-output --overwrite -S --snapshot",
	  "--duration and --stop-after limit a capture, and 'loadstone merge' joins several" },
	{ "record", "--timestamp-filename", "name the capture with -o, where %h and %p expand" },
	{ "record", "-s --stat",
	  "leave it out; 'loadstone report threads' has each one's samples" },
	{ "record",
	  "-I --intr-regs --user-regs -R --raw-samples --code-page-size --off-cpu"
	  " --switch-events --transaction -n --no-samples",
	  "a capture has no place for that; record with perf itself, and 'loadstone import' takes"
	  " the accesses from its file" },
	{ "record", "--debuginfod", "set DEBUGINFOD_URLS instead" },

	{ "mem-record mem-report", "-t= --type=", .values = "load,store store,load" },
	{ "mem-record", "-t= --type=",
	  "loads and stores are sampled together, so leave it out; with PEBS, -e mem-loads or"
	  " -e mem-stores samples one kind",
	  "load store loads stores" },
	{ "mem-report", "--type=", ONE_KIND, "load store loads stores" },
	{ "mem-report", "-t=", ONE_KIND },
	{ "mem-record c2c-record",
	  "-e= --event=", "'loadstone doctor' lists what this machine can sample", "list" },
	{ "mem-record", "-U" },
	{ "c2c-record", "-u" },
	{ "mem-record", "-K", "--kernel samples the kernel, along with the program" },
	{ "c2c-record", "-k", "--kernel samples the kernel, along with the program" },
	{ "c2c-record", "-l=", .same_as = "ldlat" },
	{ "mem-report", "-p --phys-data --data-page-size",
	  "'loadstone sql' has the columns phys_addr and page_size in samples" },
	{ "mem-report", "-x", "use --format csv" },
	{ "c2c-report", "-d= --display=", .values = "tot" },
	{ "c2c-report", "-c --coalesce -d --display",
	  "lines are always ranked by cost and split by field and code, so leave it out;"
	  " 'loadstone sql shared-lines' is a query to adapt" },
	{ "c2c-report", "-N --node-info", "'loadstone report numa' shows the nodes" },
	{ "c2c-report", "--show-all", "use --top all" },
	{ "annotate", "-s= --symbol=", .same_as = "function" },

	/* How loadstone's reports look anyway. */
	{ READERS, "--stdio --stdio2 -f --force --no-children --mem-mode --demangle --inline" },
	{ "report", "--source -l --print-line --skip-empty --full-symbols" },
	{ "report", "-g= --call-graph=", .values = "none" },
	{ "report", "-M= --disassembler-style=", .values = "intel" },
	{ READERS, "-S= --symbols= --symbol-filter=", .same_as = "function" },
	{ "report", "-c= --comms=", .same_as = "comm" },
	{ "diff", "-C= --comms=", .same_as = "comm" },
	{ "report", "-C=", .same_as = "cpu" },
	{ "report", "-g --call-graph --children -G --inverted --hierarchy --max-stack",
	  "'loadstone report callers' shows who reaches each object" },
	{ "report", "-M --disassembler-style --asm-raw --objdump",
	  "'loadstone report annotate --asm' shows the assembly, in Intel's syntax" },
	{ "report", "--header --header-only -I --show-info --stats",
	  "'loadstone report captures' describes the recording and its events" },
	{ "report", "-T --threads --tasks", "use 'loadstone report threads'" },
	{ "report", "--data-type",
	  "use 'loadstone report layout TYPE' or 'loadstone report fields'" },
	{ "report", "--tui --gtk",
	  "'loadstone top -i FILE' browses a capture in the terminal, and 'loadstone html' writes a page" },
	{ "report", "-k --vmlinux --kallsyms",
	  "a capture holds its names; 'loadstone record --kernel' adds the kernel's" },
	{ READERS, "--percent-limit", "--top N limits the rows, and --top all shows every one" },
	{ READERS, "-t --field-separator", "use --format csv" },
	{ READERS, "-w --column-widths --stdio-color",
	  "on a terminal, COLUMNS sets the width and NO_COLOR turns colour off" },
	{ READERS, "-D --dump-raw-trace --dump-raw-samples",
	  "'loadstone export --format csv' prints every sample" },
	{ READERS, "-d --dsos -F --fields -U --hide-unresolved --show-total-period",
	  "'loadstone sql' chooses any rows and columns of samples, such as module and period" },
	{ "diff", "-s --sort", "--by chooses object, type or field" },
	{ "diff", "-c --compute", "each row has both costs and the change; leave it out" },

	{ "top", "-v --verbose --tui --no-children -K --hide_kernel_symbols" },
	{ "top", "--count=", .same_as = "period" },
	{ "top", "--freq=", .same_as = "frequency" },
	{ "top", "--comms=", .same_as = "comm" },
	{ "top", "-z --zero", "old samples always leave the screen; --window says how soon" },
	{ "top", "-s --sort -E --entries",
	  "in top, Tab chooses the view, and s the column to sort by" },
	{ "top", "--stdio",
	  "top needs a terminal; 'loadstone report' prints text, also while 'loadstone record' runs" },

	/* Without a value, these leave the file to be the operand. */
	{ "import", "-i --input -f" },
};

/* Unlike in text_lists, case matters. Returns what follows the spelling, or NULL. */
static const char *find_spelling(const char *list, const char *spelling)
{
	for (const char *at = list; *at; at += strspn(at, "=? ")) {
		size_t length = strcspn(at, "=? ");
		if (length == strlen(spelling) && text_starts_with(at, spelling))
			return at + length;
		at += length;
	}
	return NULL;
}

const struct perf_option *perf_option_find(const char *scope, const char *spelling,
					   const char *value, char *mark)
{
	for (size_t i = 0; scope && i < COUNT_OF(perf_options); i++) {
		const struct perf_option *option = &perf_options[i];
		const char *end = text_lists(option->scopes, scope, strlen(scope))
					  ? find_spelling(option->spellings, spelling)
					  : NULL;
		if (!end ||
		    (value && option->values && !text_lists(option->values, value, strlen(value))))
			continue;
		*mark = *end;
		return option;
	}
	return NULL;
}
