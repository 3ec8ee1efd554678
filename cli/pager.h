/*
 * Sends standard output through a pager, as git does. The pager starts with the first byte of
 * output, so a command that fails or writes to a file never shows one. It may clear the screen, so
 * messages for the terminal wait until it has ended.
 */
#pragma once

#include <stdbool.h>
#include <stdio.h>

/* Call before any output. Does nothing unless stdout is a terminal and a pager is wanted. */
void pager_start(void);
/* The descriptor on which the stream's output ends up. */
int pager_destination(FILE *out);
/* Whether output has failed only because the reader had seen enough. */
bool pager_was_quit(void);
/* Waits for the reader, and gives stdout its terminal back. */
void pager_finish(void);
