/* Whether an access stays within a target's memory, which in a dynamic window is the regions that it has attached. */
#pragma once
#include "rma/access.h"
#include "rma/window.h"

enum placement {
    OUT_OF_BOUNDS,
    IN_BOUNDS,
    IN_MAPPED_MEMORY,
    UNKNOWN_TO_ORIGIN, /* the regions are out of this process's sight, so only the target can tell */
};

/* For IN_MAPPED_MEMORY, sets `origin` to the address here of offset 0. It may release the lock, but not for this
 * process's own rank. */
enum placement place_access(struct win *win, int rank, const struct access *access, uintptr_t *origin);

COLD int bad_range(const struct win *win, int rank, const struct access *access);
