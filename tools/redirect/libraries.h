/* The MPI libraries that programs are linked to, by their files' names. */
#pragma once
#include <stdbool.h>

/* Where the module that redirects them lies, under the folder of Ferry's libraries. */
#define REDIRECT_MODULE "ferry/redirect.so"

enum family { FAMILY_STANDARD, FAMILY_MPICH, FAMILY_OPEN_MPI };

struct library {
    const char *name;
    enum family family;
    const char *replacement; /* Ferry's library, or NULL */
};

/* Takes a name or a path, which may go on with minor versions. Returns NULL for any other library. */
const struct library *library_named(const char *path);
