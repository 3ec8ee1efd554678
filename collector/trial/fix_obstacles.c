#include "collector/trial/fix_obstacles.h"

#include <errno.h>
#include <numaif.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/elf/elf_file.h"
#include "base/file.h"
#include "base/text.h"
#include "collector/pages/paging.h"
#include "collector/pages/topology.h"
#include "collector/preload/protocol.h"

#define RECORD_AGAIN "record this command, and try the fix on that capture"

static const double CHANCE_SHARE = 0.15; /* by which two runs can differ in what a node holds */

static struct error *check_huge_pages(void)
{
	const char *mode = paging_huge_mode();
	if (!mode)
		return error_new("this kernel has no transparent huge pages");
	if (text_equal(mode, "never"))
		return error_new("huge pages are switched off; as root, write madvise to"
				 " /sys/kernel/mm/transparent_hugepage/enabled");
	/* Other values than 1 leave them to those who ask. */
	if (prctl(PR_GET_THP_DISABLE, 0, 0, 0, 0) == 1)
		return error_new("huge pages are switched off for this process, by a parent's"
				 " PR_SET_THP_DISABLE; run it from elsewhere");
	return NULL;
}

/* Those whose CPUs the command may use, or else any with CPUs. Other memory would slow it down. */
static struct error *choose_nodes(const struct id_set *allowed, struct id_set *nodes)
{
	AUTO(topology_free) struct topology *topology = NULL;
	TRY(topology_read(&topology));
	struct id_set cpus = { 0 }, with_cpus = { 0 };
	sched_getaffinity(0, sizeof(cpus.words), (cpu_set_t *)cpus.words);
	for (int cpu = 0; cpu < ID_SET_LIMIT; cpu++) {
		int node = topology_cpu_node(topology, cpu);
		if (id_set_has(allowed, node))
			id_set_add(&with_cpus, node);
		if (id_set_has(allowed, node) && id_set_has(&cpus, cpu))
			id_set_add(nodes, node);
	}
	if (id_set_count(nodes) < 2)
		*nodes = id_set_count(&with_cpus) < 2 ? *allowed : with_cpus;
	return NULL;
}

static struct error *check_nodes(struct fix *fix)
{
	struct id_set allowed = { 0 };
	if (get_mempolicy(NULL, allowed.words, PLAN_NODE_LIMIT + 1, NULL, MPOL_F_MEMS_ALLOWED))
		return errno == ENOSYS
			       ? error_new("this kernel has no NUMA support, and so one node only")
			       : error_errno(
					 errno,
					 "cannot place memory on nodes (a container needs CAP_SYS_NICE for that)");
	AUTO_FREE char *list = id_set_format(&allowed);
	TRY_ALLOC(list);
	if (id_set_count(&allowed) < 2)
		return error_new(
			"there is only one node here whose memory may be used (node %s); try it on a NUMA machine",
			list);
	ID_SET_FOREACH(node, &fix->nodes)
		if (!id_set_has(&allowed, node))
			return error_new(
				"node %d has no memory that may be used here; nodes %s have", node,
				list);
	return id_set_count(&fix->nodes) ? NULL : choose_nodes(&allowed, &fix->nodes);
}

struct error *fix_check_machine(struct fix *fix)
{
	if (fix->kind == FIX_HUGE_PAGES)
		return check_huge_pages();
	return fix_places_nodes(fix->kind) ? check_nodes(fix) : NULL;
}

/* False if it is no ELF file, as a script is not. */
static bool read_build(const char *path, struct fix_build *build)
{
	int fd = file_open_regular(path);
	AUTO(elf_file_close) struct elf_file *elf = NULL;
	struct error *error = fd < 0 ? NULL : elf_file_open(fd, &elf);
	error_free(error);
	struct stat status;
	if (!elf || fstat(elf_file_fd(elf), &status))
		return false;
	*build = (struct fix_build){ .size = status.st_size,
				     .mtime_ns = clock_ns_of(status.st_mtim) };
	strncpy(build->id, elf_file_build_id(elf) ?: "", FIX_BUILD_ID_DIGITS);
	return true;
}

/* Only a command that names its file is looked at. For the others, the first run tells. */
struct error *fix_check_program(const struct fix_target *target, const char *command)
{
	AUTO_FREE char *path = strchr(command, '/') ? realpath(command, NULL) : NULL;
	struct fix_build build;
	if (!path || !read_build(path, &build))
		return NULL;
	bool has_namesake = false;
	VEC_FOREACH(program, &target->programs) {
		if (fix_build_equal(&program->build, &build))
			return NULL;
		has_namesake |= text_equal(text_basename(program->path), text_basename(path));
	}
	return has_namesake
		       ? error_new("%s is another build than the one in the capture; " RECORD_AGAIN,
				   command)
		       : NULL;
}

struct error *fix_check_found(const struct fix_target *target, const struct fix_outcome *outcome)
{
	if (outcome->was_found)
		return NULL;
	if (!outcome->was_loaded)
		return error_new(
			"nothing was reached, as the command did not load " TRACKER_LIBRARY
			": it must be a dynamically linked glibc program that is not setuid, and no script may reset LD_PRELOAD");
	if (outcome->has_sanitizer)
		return error_new(
			"nothing was reached, as the program is built with a sanitizer; build it without");
	for (size_t i = 0; i < target->modules.count; i++)
		if (!outcome->saw_module[i])
			return error_new(
				"nothing was reached, as the recorded build of %s was not seen. If this is another build or program, " RECORD_AGAIN
				". Otherwise, no script may clear its environment or leave it in the background%s",
				target->modules.items[i].path,
				target->globals.count
					? ", and a global's library must not be opened with dlopen"
					: "");
	if (outcome->has_own_allocator)
		return error_new(
			"nothing was reached, as the program has a malloc of its own, or one without malloc_usable_size");
	if (target->globals.count)
		return error_new(
			"nothing was reached, as it shares all its pages with its neighbours");
	return error_new(
		"nothing was reached, as the command did not allocate it by a call that the capture has; give the recorded arguments, or " RECORD_AGAIN);
}

struct fix_proof fix_read_proof(const struct fix *fix, const struct fix_outcome *outcome)
{
	const struct page_tally *pages =
		outcome->own_pages.resident_bytes < outcome->inherited_pages.resident_bytes / 2
			? &outcome->inherited_pages
			: &outcome->own_pages;
	struct fix_proof proof = { outcome->was_checked, (double)pages->resident_bytes,
				   (double)pages->huge_bytes, pages };
	ID_SET_FOREACH(node, &fix->nodes)
		proof.good_bytes += (double)pages->node_bytes[node];
	return proof;
}

static struct error *check_pages(const struct fix *fix, const struct fix_proof *proof,
				 const struct fix_proof *before)
{
	if (!(proof->resident_bytes > 0))
		return error_new("nothing was reached, as the program did not write to it");
	if (fix->kind == FIX_HUGE_PAGES && !(proof->good_bytes > 0))
		return error_new(
			"nothing was reached: the kernel gave it no huge page. That takes an"
			" aligned 2 MiB of private memory, and as much unbroken free memory. Reading"
			" it before writing, or a fork, can also leave it with small pages");
	if (!(proof->good_bytes > 0))
		return error_new("nothing was reached: the kernel put none of its pages there");
	double share = proof->good_bytes / proof->resident_bytes;
	if (fix->kind == FIX_BIND && share < FIX_NEARLY_ALL && before->resident_bytes > 0 &&
	    share < before->good_bytes / before->resident_bytes + CHANCE_SHARE)
		return error_new(
			"nothing was reached: hardly more of its pages are on that node than without the fix, as when the program places them itself");
	ID_SET_FOREACH(node, &fix->nodes)
		if (fix->kind == FIX_INTERLEAVE &&
		    (double)proof->pages->node_bytes[node] == proof->resident_bytes)
			return error_new(
				"nothing was reached: all its pages are on node %d, as when it has only one, or the other nodes are full",
				node);
	return NULL;
}

struct error *fix_check_effect(const struct fix *fix, const struct fix_outcome *baseline,
			       const struct fix_outcome *outcome)
{
	if (outcome->refusal)
		return error_errno(outcome->refusal, "the kernel refused %s",
				   fix->kind == FIX_HUGE_PAGES ? "madvise(MADV_HUGEPAGE)"
							       : "mbind");
	if (!outcome->blocks)
		return error_new(
			"nothing was reached, as %s",
			fix->kind == FIX_KEEP_FREED
				? "only private, writable mappings at no chosen address can be kept"
				: "memory ran out");
	if (fix->kind == FIX_KEEP_FREED && !outcome->reused_blocks)
		return error_new(
			"nothing was reached, as no block of it was freed whole and then allocated again in a like size");
	struct fix_proof proof = fix_read_proof(fix, outcome),
			 before = fix_read_proof(fix, baseline);
	return proof.is_known ? check_pages(fix, &proof, &before) : NULL;
}
