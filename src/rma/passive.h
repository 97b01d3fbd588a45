/* Passive-target synchronization. */
#pragma once
#include "rma/origin.h"

static inline bool rank_is_locked(const struct win *win, int rank)
{
    return likely(win->epoch == EPOCH_LOCK_ALL) ||
           (win->epoch == EPOCH_LOCKS && win->targets[rank].access == TARGET_OPEN);
}

int passive_flush(struct win *win, int rank, enum completion completion);
