/* Decides how a program is made to run on this installation of Ferry. */
#pragma once
#include <stdbool.h>

/* Returns "LD_AUDIT=...", with the module added to `present`, which may be NULL. The caller frees it. Returns NULL if
 * the module is there already, or is not installed. */
char *redirect_assignment(const char *present);

/* Takes a path under the folder of Ferry's libraries. */
bool is_installed(const char *name);

/* Whether the program at `path` finds this installation by itself, as one from its mpicc does. Such a program is
 * spared the time that the module takes to load. */
bool is_linked_here(const char *path);
