/* What becomes of a window when one of its ranks dies. */
#pragma once
#include "p2p/failure.h"
#include "rma/window.h"

/* 0, or the error class that the rank failed with. */
static inline int window_rank_failure(const struct win *win, int rank)
{
    return unlikely(failures.any) ? process_failure(group_process(win->comm->local, rank)) : MPI_SUCCESS;
}

COLD int fail_for_dead_rank(const struct win *win, int rank);

/* Waits until no living rank will touch this one's part again. */
void window_take_leave(struct win *win);
