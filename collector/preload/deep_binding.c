#include "collector/preload/deep_binding.h"

#include <dlfcn.h>

#include "collector/preload/channel.h"
#include "collector/preload/fix/fixer.h"
#include "collector/preload/loaded_symbols.h"
#include "collector/preload/next.h"

static const struct link_map *libc;

void deep_binding_start(void)
{
	libc = symbols_definer(symbols_own_object()->l_next, "gnu_get_libc_version");
	/* Before glibc 2.34, dlopen is in a library that a program may lack. */
	if (!next.dlopen)
		symbols_withdraw("dlopen");
}

/* Where another library stands between the tracker and libc, the symbol stays as it is. */
#define REDIRECT(function) symbols_redirect(libc, #function, (const void *)real->function);

static void redirect_all(const struct next *real)
{
	NEXT_FUNCTIONS(REDIRECT)
	symbols_redirect(libc, "mmap64", (const void *)real->mmap);
}

static COLD void redirect_libc(void)
{
	if (libc && fixer.has_heap) {
		redirect_all(&fixer.real);
	} else if (libc && channel.tracks_blocks && channel_enter()) {
		redirect_all(&next);
		channel_exit();
	}
}

static bool is_libc(const char *path)
{
	for (const char *at = path; at && *at; at++)
		if ((at == path || at[-1] == '/') && after_prefix(at, "libc.so"))
			return true;
	return false;
}

EXPORT void *dlopen(const char *path, int flags)
{
	if ((flags & RTLD_DEEPBIND) || is_libc(path))
		redirect_libc();
	/* A tail call: the loader finds the caller's search path by the return address. */
	return UNTRACKED(dlopen)(path, flags);
}
