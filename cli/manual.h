/* Man pages, from the same descriptions as --help. */
#pragma once

#include <stdio.h>

#include "cli/command.h"

/* A command's page in roff, or loadstone(1) for NULL. */
void manual_print(FILE *out, const struct command *command);
