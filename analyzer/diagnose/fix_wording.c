#include "analyzer/diagnose/fix_wording.h"

#include "base/arch/cache_line.h"
#include "base/text.h"

#define LINE CACHE_LINE_TEXT

const struct placing_calls *fix_wording_placing(enum language language)
{
	static const struct placing_calls calls[LANGUAGES] = {
		[LANGUAGE_C] = { "numa_alloc_onnode or mbind",
				 "numa_alloc_interleaved_subset or mbind(MPOL_INTERLEAVE)",
				 "pthread_setaffinity_np, numa_run_on_node or OMP_PROC_BIND=true",
				 "pthread_attr_setaffinity_np" },
		[LANGUAGE_RUST] = { "libc::syscall(SYS_mbind) and MPOL_BIND",
				    "libc::syscall(SYS_mbind) and MPOL_INTERLEAVE",
				    "libc::sched_setaffinity",
				    "libc::sched_setaffinity in the thread that spawns it" },
		[LANGUAGE_GO] = { "memory from syscall.Mmap, SYS_MBIND and MPOL_BIND",
				  "memory from syscall.Mmap, SYS_MBIND and MPOL_INTERLEAVE",
				  "runtime.LockOSThread and then unix.SchedSetaffinity",
				  "runtime.LockOSThread and then unix.SchedSetaffinity" },
		[LANGUAGE_FORTRAN] = { "numa_alloc_onnode through bind(c) and c_f_pointer",
				       "numa_alloc_interleaved_subset through bind(c) and c_f_pointer",
				       "OMP_PROC_BIND=true and OMP_PLACES=cores", "OMP_PLACES" },
	};
	return &calls[calls[language].bind ? language : LANGUAGE_C];
}

/* madvise refuses an address inside a page, and that is what malloc returns. */
const char *fix_wording_huge_pages(enum language language)
{
	switch (language) {
	case LANGUAGE_RUST:
		return "libc::madvise((ptr as usize & !4095) as _, bytes, libc::MADV_HUGEPAGE)";
	case LANGUAGE_GO:
		return "syscall.Madvise(its bytes, syscall.MADV_HUGEPAGE)";
	case LANGUAGE_FORTRAN:
		return "C's madvise, through iso_c_binding, with MADV_HUGEPAGE (14) and its address"
		       " rounded down to 4096,";
	default:
		return "madvise((void *)((uintptr_t)start & -4096), bytes, MADV_HUGEPAGE)";
	}
}

const char *fix_wording_keeping(enum language language, bool is_mapped)
{
	static const char *const ways[LANGUAGES] = {
		[LANGUAGE_UNKNOWN] = "allocate it once, outside the loop, and pass it in",
		[LANGUAGE_C] = "allocate it once, outside the loop, and free it after the last use",
		[LANGUAGE_CXX] =
			"allocate it once, outside the loop or as a member; a std::vector keeps its"
			" memory through clear(), resize() and assign()",
		[LANGUAGE_RUST] =
			"create the Vec outside the loop and pass it as &mut; it keeps its memory"
			" through clear() and resize()",
		[LANGUAGE_GO] =
			"make the slice outside the loop and reuse it as s[:0], or use a sync.Pool",
		[LANGUAGE_FORTRAN] =
			"allocate it once in the caller, or declare it `allocatable, save`,"
			" allocate it only if `.not. allocated`, and drop the `deallocate`",
	};
	return is_mapped ? "map it once, outside the loop, and clear what must be zero again"
			 : ways[language];
}

/* An allocator's aligned new shows only as the function that it calls. */
bool fix_wording_is_of_new(enum language language, const char *allocator)
{
	return text_equal(allocator, "new") ||
	       (language == LANGUAGE_CXX && text_equal(allocator, "memalign"));
}

const char *fix_wording_aligning(enum language language, const char *allocator)
{
	if (language == LANGUAGE_RUST)
		return " Box, Vec and Arc honour that alignment.";
	if (fix_wording_is_of_new(language, allocator))
		return " From C++17 on, new, std::vector and make_shared honour that alignment;"
		       " before it, they need -faligned-new.";
	if (text_equal(allocator, "calloc"))
		return " calloc does not align it: use aligned_alloc(" LINE ", size), and then"
		       " memset(block, 0, size) to keep the zeroing.";
	if (text_equal(allocator, "realloc"))
		return " realloc does not keep an alignment: grow it with aligned_alloc(" LINE
		       ", size), memcpy and free.";
	if (allocator)
		return " Allocate it with aligned_alloc(" LINE ", size).";
	return " Allocate it aligned to " LINE " bytes, and still zero it if it is zeroed now.";
}
