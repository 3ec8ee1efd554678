/* Removes the command's one temporary file if the process ends without unwinding. */
#pragma once

/* SIG_BLOCK or SIG_UNBLOCK, for the signals that would end the process. */
void temporary_file_hold_signals(int how);
/* From now on, those signals remove `path` first. */
void temporary_file_guard(const char *path);
void temporary_file_remove(void);
