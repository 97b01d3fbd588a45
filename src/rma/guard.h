/* The short lock in each rank's struct control. */
#pragma once
#include "rma/window.h"

ALWAYS_INLINE bool guard_take_if_free(const struct win *win, struct control *control)
{
    return atomic_compare_exchange_strong(&control->guard, &(uint32_t){0}, win->rank + 1);
}

ALWAYS_INLINE void guard_release(struct control *control)
{
    store_release(&control->guard, 0);
}

bool guard_contend(struct win *win, int rank);

/* Spins for a moment at most, so a handler may call it. */
static inline bool guard_try(struct win *win, int rank)
{
    return likely(guard_take_if_free(win, win->targets[rank].control)) || guard_contend(win, rank);
}

void guard_await(struct win *win, int rank);

/* May release the lock. */
static inline void guard_take(struct win *win, int rank)
{
    while (unlikely(!guard_try(win, rank)))
        guard_await(win, rank);
}
