/*
 * What a generated program calls to say where its data is; truth.py reads the result. This code is
 * compiled apart, so the program's compiler must assume that it uses all the memory it is shown.
 */
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

/* Layouts. For a bit field, `object` is all zeros but for that field. */
void truth_size(long record, unsigned long bytes);
void truth_member(long member, unsigned long offset, unsigned long bytes);
void truth_bits(long member, const void *object, unsigned long bytes);

/* A phase calls truth_part for its data, loops while truth_again, and frees nothing until then. */
void truth_part(long part, const void *start, unsigned long bytes);
int truth_again(long phase);

/* Returns its argument, which the compiler then does not know. */
long truth_hide(long number);
/* Calls a function on a thread of its own, and waits for it. */
void truth_on_thread(void (*function)(void));

#ifdef __cplusplus
}
#endif
