/* Passive-target synchronization. */
#pragma once
#include "rma/origin.h"

static inline bool target_is_locked(const struct win *win, const struct target *target)
{
    return win->epoch == EPOCH_LOCK_ALL || (win->epoch == EPOCH_LOCKS && target->access == TARGET_OPEN);
}

int passive_flush(struct win *win, int rank, enum completion completion);
