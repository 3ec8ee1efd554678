/*
 * Lookups in binaries answer "not found" instead of failing, because binaries are often missing or
 * damaged. When the real cause is a lack of memory or descriptors, or a failing disk, they note it
 * here, so that the command can say that its result may be incomplete. Any thread may call these.
 */
#pragma once

/* Ignores an errno value that describes the file, such as ENOENT, and keeps errno as it is. */
void shortage_note(int code);
/* The errno value of the latest shortage, or 0. */
int shortage_latest(void);
