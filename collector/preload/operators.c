/*
 * C++'s new and delete. The real operator always does the work, so new handlers, bad_alloc and
 * replacements behave as ever; nothing here needs undoing when it throws. The standard library's
 * operators go through malloc and are seen there. Only an allocator's own are reported from here,
 * or given a fix.
 */
#include "collector/preload/operators.h"

#include "collector/preload/blocks.h"
#include "collector/preload/fix/fixed_blocks.h"
#include "collector/preload/fix/fixer.h"
#include "collector/preload/loaded_symbols.h"

/* The forms differ in their last arguments, which are all words and are simply passed on. */
typedef void *new_operator(size_t size, uintptr_t second, uintptr_t third);
typedef void delete_operator(void *block, uintptr_t second, uintptr_t third);

#define NEW_OPERATORS(X)                                                                           \
	X(_Znwm)                                                                                   \
	X(_Znam)                                                                                   \
	X(_ZnwmRKSt9nothrow_t)                                                                     \
	X(_ZnamRKSt9nothrow_t)                                                                     \
	X(_ZnwmSt11align_val_t)                                                                    \
	X(_ZnamSt11align_val_t)                                                                    \
	X(_ZnwmSt11align_val_tRKSt9nothrow_t)                                                      \
	X(_ZnamSt11align_val_tRKSt9nothrow_t)

#define DELETE_OPERATORS(X)                                                                        \
	X(_ZdlPv)                                                                                  \
	X(_ZdaPv)                                                                                  \
	X(_ZdlPvm)                                                                                 \
	X(_ZdaPvm)                                                                                 \
	X(_ZdlPvRKSt9nothrow_t)                                                                    \
	X(_ZdaPvRKSt9nothrow_t)                                                                    \
	X(_ZdlPvSt11align_val_t)                                                                   \
	X(_ZdaPvSt11align_val_t)                                                                   \
	X(_ZdlPvmSt11align_val_t)                                                                  \
	X(_ZdaPvmSt11align_val_t)                                                                  \
	X(_ZdlPvSt11align_val_tRKSt9nothrow_t)                                                     \
	X(_ZdaPvSt11align_val_tRKSt9nothrow_t)

struct operator_binding {
	const char *name;
	void *function;	   /* NULL if the program started without this operator */
	bool is_allocator; /* its object also has a malloc */
	bool is_fixed;	   /* that is the malloc beneath the fixer, so `free` can end its blocks */
};

#define INDEX(name) INDEX##name,
enum {
	NEW_OPERATORS(INDEX) DELETE_OPERATORS(INDEX) OPERATOR_COUNT
};

#define BINDING(name) { #name },
static struct operator_binding bindings[OPERATOR_COUNT] = { NEW_OPERATORS(BINDING)
								    DELETE_OPERATORS(BINDING) };

void operators_start(void)
{
	for (struct operator_binding *binding = bindings; binding < bindings + OPERATOR_COUNT;
	     binding++) {
		struct link_map *definer =
			symbols_definer(symbols_own_object()->l_next, binding->name);
		if (definer) {
			binding->function = symbols_find_in(definer, binding->name);
			void *its_malloc = symbols_find_in(definer, "malloc");
			binding->is_allocator = its_malloc != NULL;
			binding->is_fixed =
				fixer.has_heap && its_malloc == (void *)fixer.real.malloc;
		} else {
			/* Each plug-in of a C program must get the operator that it brings. */
			symbols_withdraw(binding->name);
		}
	}
}

/* Runs as a callback only for the lock that the loader holds meanwhile. */
static int bind_under_lock(struct dl_phdr_info *info, size_t size, void *context)
{
	(void)info;
	(void)size;
	struct operator_binding *binding = context;
	binding->function = symbols_find_next(binding->name);
	return 1;
}

/* For a reference that was bound to ours though the program started without the real one. */
static COLD void *find_late(const char *name)
{
	struct operator_binding binding = { name };
	dl_iterate_phdr(bind_under_lock, &binding);
	return binding.function;
}

INLINE void *function_of(const struct operator_binding *binding)
{
	return LIKELY(binding->function) ? binding->function : find_late(binding->name);
}

#define DEFINE_NEW(name)                                                                           \
	EXPORT new_operator name;                                                                  \
	void *name(size_t size, uintptr_t second, uintptr_t third)                                 \
	{                                                                                          \
		const struct operator_binding *binding = &bindings[INDEX##name];                   \
		new_operator *real = function_of(binding);                                         \
		void *fixed =                                                                      \
			UNLIKELY(binding->is_fixed)                                                \
				? fixed_blocks_allocate(                                           \
					  ENTRY_FRAME, size,                                       \
					  __builtin_strstr(#name, "align_val_t") ? second : 0)     \
				: NULL;                                                            \
		if (fixed)                                                                         \
			return fixed;                                                              \
		if (!binding->is_allocator || !channel.tracks_blocks)                              \
			return real(size, second, third);                                          \
		struct call call = blocks_enter(ENTRY_FRAME, ALLOCATOR_NEW, size, NULL);           \
		return blocks_leave(&call, NULL, real(size, second, third), size);                 \
	}
NEW_OPERATORS(DEFINE_NEW)

#define DEFINE_DELETE(name)                                                                        \
	EXPORT delete_operator name;                                                               \
	void name(void *block, uintptr_t second, uintptr_t third)                                  \
	{                                                                                          \
		const struct operator_binding *binding = &bindings[INDEX##name];                   \
		delete_operator *real = function_of(binding);                                      \
		if (block && binding->is_allocator && channel.tracks_blocks)                       \
			emit_free(block);                                                          \
		if (UNLIKELY(binding->is_fixed))                                                   \
			next.free(block);                                                          \
		else                                                                               \
			real(block, second, third);                                                \
	}
DELETE_OPERATORS(DEFINE_DELETE)
